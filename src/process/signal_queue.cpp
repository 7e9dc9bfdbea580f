#include "process/signal_queue.h"

#include <algorithm>
#include <cassert>
#include <csignal>

namespace retry {
namespace {

// An older report is for a signal that was sent only to the detector, and must not be matched with
// a new signal.
constexpr std::chrono::milliseconds kMaxReportAge{200};

}  // namespace

void SignalQueue::add_signal(const Signal& signal, Instant now) {
  assert(signal.number > 0);
  // As in the kernel, SIGCONT discards pending stop signals, and a stop signal discards SIGCONT.
  std::erase_if(pending_signals_, [&](const Entry& entry) {
    return signal.number == SIGCONT
               ? is_stop_signal(entry.signal.number)
               : entry.signal.number == SIGCONT && is_stop_signal(signal.number);
  });
  pending_signals_.push_back({signal, now});
}

void SignalQueue::add_detector_report(const Signal& signal, Instant now) {
  assert(signal.number > 0);
  detector_reports_.push_back({signal, now});
}

std::optional<Instant> SignalQueue::get_due_time() const {
  if (pending_signals_.empty()) return std::nullopt;
  return pending_signals_.front().received_time + kSignalForwardingDelay;
}

std::vector<ClassifiedSignal> SignalQueue::pop_due_signals(Instant sync_time) {
  std::vector<ClassifiedSignal> due_signals;
  while (!pending_signals_.empty() &&
         pending_signals_.front().received_time <= sync_time - kSignalForwardingDelay) {
    const Entry first = pending_signals_.front();
    pending_signals_.pop_front();
    std::erase_if(detector_reports_, [&](const Entry& entry) {
      return entry.received_time < first.received_time - kMaxReportAge;
    });
    const auto is_same_signal = [&first](const Entry& entry) {
      return entry.signal.number == first.signal.number &&
             entry.signal.sender == first.signal.sender;
    };
    const auto report = std::ranges::find_if(detector_reports_, is_same_signal);
    due_signals.push_back({first.signal, report != detector_reports_.end()});
    if (report == detector_reports_.end()) continue;
    detector_reports_.erase(report);

    // timeout(1) signals its child and then its process group. For the bare command the kernel
    // would coalesce the two, unless they are real-time signals.
    if (first.signal.number > SIGSYS) continue;
    const auto is_duplicate = [&](const Entry& entry) {
      return is_same_signal(entry) &&
             entry.received_time <= first.received_time + kSignalForwardingDelay;
    };
    if (std::ranges::none_of(detector_reports_, is_same_signal)) {
      std::erase_if(pending_signals_, is_duplicate);
    }
  }
  return due_signals;
}

}  // namespace retry
