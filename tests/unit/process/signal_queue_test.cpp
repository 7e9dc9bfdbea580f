#include "process/signal_queue.h"

#include "support/testing.h"

namespace retry::test {
namespace {

enum class SignalRecipient { retry_process, detector };

struct SignalEvent {
  SignalRecipient recipient;
  int time_ms;
  int signal = SIGTERM;
  Pid sender = 7;
};

// Adds `events` to a SignalQueue, and returns the signals that are not classified as group signals.
std::vector<int> get_forwarded_signals(const std::vector<SignalEvent>& events) {
  SignalQueue queue;
  for (const auto& [recipient, time_ms, signal, sender] : events) {
    const Instant now = Instant{} + std::chrono::milliseconds{time_ms};
    if (recipient == SignalRecipient::retry_process) {
      queue.add_signal({signal, sender}, now);
    } else {
      queue.add_detector_report({signal, sender}, now);
    }
  }
  std::vector<int> forwarded;
  for (const auto& [signal, is_group_signal] :
       queue.pop_due_signals(Instant{} + std::chrono::hours{1})) {
    if (!is_group_signal) forwarded.push_back(signal.number);
  }
  return forwarded;
}

TEST_CASE("SignalQueue: forwards a signal unless the detector also received it") {
  using enum SignalRecipient;
  const std::vector<std::tuple<std::string, std::vector<SignalEvent>, std::vector<int>>> cases{
      {"only to retry", {{retry_process, 0}}, {SIGTERM}},
      {"twice, in order",
       {{retry_process, 0}, {retry_process, 1, SIGHUP}, {retry_process, 2}},
       {SIGTERM, SIGHUP, SIGTERM}},
      {"to the group", {{detector, 0}, {retry_process, 0}}, {}},
      {"to all processes, retry first", {{retry_process, 0}, {detector, 5}}, {}},
      {"to retry and then to the group",
       {{retry_process, 0}, {retry_process, 1}, {detector, 1}},
       {}},
      {"real-time signals are not coalesced",
       {{retry_process, 0, SIGRTMIN}, {retry_process, 1, SIGRTMIN}, {detector, 1, SIGRTMIN}},
       {SIGRTMIN}},
      {"to the group, and later to retry",
       {{detector, 0}, {retry_process, 0}, {retry_process, 90}},
       {SIGTERM}},
      {"from another sender", {{detector, 0, SIGTERM, 8}, {retry_process, 0}}, {SIGTERM}},
      {"after an expired detector report", {{detector, 0}, {retry_process, 900}}, {SIGTERM}},
      {"SIGCONT discards a pending SIGTSTP",
       {{retry_process, 0, SIGTSTP}, {retry_process, 1, SIGCONT}},
       {SIGCONT}},
  };
  for (const auto& [name, events, expected] : cases) {
    CAPTURE(name);
    CHECK(get_forwarded_signals(events) == expected);
  }
}

TEST_CASE("SignalQueue: buffers a signal for kSignalForwardingDelay") {
  SignalQueue queue;
  queue.add_signal({SIGTERM}, Instant{});
  CHECK(queue.pop_due_signals(Instant{} + kSignalForwardingDelay / 2).empty());
  CHECK(queue.pop_due_signals(queue.get_due_time().value()).size() == 1);
  CHECK_FALSE(queue.get_due_time());
}

}  // namespace
}  // namespace retry::test
