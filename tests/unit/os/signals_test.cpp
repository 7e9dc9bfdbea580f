#include "os/process/signals.h"

#include <vector>

#include "support/testing.h"

namespace retry::test {
namespace {

TEST_CASE("SignalReader: a recurring signal starves neither other signals nor the caller") {
  const SignalReader signals;
  constexpr std::size_t kQueuedCount = 40;
  std::raise(SIGCHLD);
  for (std::size_t count = 0; count < kQueuedCount; ++count) std::raise(SIGRTMAX);

  std::vector<int> received;
  signals.read_pending([&received](const Signal& signal) {
    received.push_back(signal.number);
    if (signal.number == SIGCHLD && received.size() < 10 * kQueuedCount) std::raise(SIGCHLD);
  });
  signals.restore_in_child();
  CHECK(std::ranges::count(received, SIGRTMAX) == kQueuedCount);
  CHECK(received.size() < 2 * kQueuedCount);
}

}  // namespace
}  // namespace retry::test
