#include "runner/event_loop.h"

#include "os/ipc/event_fd.h"
#include "support/testing.h"

namespace retry::test {

namespace {

// An event source that is always ready and counts the iterations.
struct IterationCounter {
  IterationCounter() { event.notify(); }

  void register_events(Poller& poller) const {
    poller.add_descriptor(event.get_fd(), PollEvent::readable);
  }
  void handle_events(const Poller& poller) {
    if (poller.get_readiness(event.get_fd())) ++iteration_count;
  }

  EventFd event;
  int iteration_count = 0;
};

TEST_CASE("EventLoop: run_until iterates only while the predicate is false") {
  const int expected_count = GENERATE(0, 1, 3);
  IterationCounter counter;
  EventLoop loop;
  loop.add_source(counter);
  CHECK(loop.run_until([&] { return counter.iteration_count == expected_count; }));
  CHECK(counter.iteration_count == expected_count);
}

TEST_CASE("EventLoop: run_until returns false at the deadline") {
  EventLoop loop;
  const Instant deadline = Clock::now() + std::chrono::milliseconds{1};
  CHECK_FALSE(loop.run_until([] { return false; }, deadline));
  CHECK(has_expired(deadline));
}

TEST_CASE("EventLoop: run_until recomputes a dynamic deadline in each iteration") {
  IterationCounter counter;
  EventLoop loop;
  loop.add_source(counter);
  const auto get_deadline = [&counter] {
    return counter.iteration_count < 2 ? std::nullopt : std::optional{Instant{}};
  };
  CHECK_FALSE(loop.run_until([] { return false; }, get_deadline));
  CHECK(counter.iteration_count == 2);
}

}  // namespace

}  // namespace retry::test
