#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "os/poller.h"
#include "os/process/signals.h"

namespace retry {

// How long forwarding is delayed, so that a sender can finish signaling the other processes.
inline constexpr std::chrono::milliseconds kSignalForwardingDelay{20};

struct ClassifiedSignal {
  Signal signal;
  bool is_group_signal = false;  // retry was not its only recipient
};

// Buffers the signals that retry received, in order, until it is known which of them the
// GroupSignalDetector also received.
class SignalQueue {
 public:
  // Records that retry received `signal` at `now`.
  void add_signal(const Signal& signal, Instant now);
  // Records that the detector reported `signal` at `now`.
  void add_detector_report(const Signal& signal, Instant now);

  // Returns the time at which the oldest signal is due for classification, or std::nullopt if the
  // queue is empty.
  std::optional<Instant> get_due_time() const;
  // Removes and classifies the signals that were due at `sync_time`. Every signal that the detector
  // had received by then must have been passed to add_detector_report().
  std::vector<ClassifiedSignal> pop_due_signals(Instant sync_time);

 private:
  struct Entry {
    Signal signal;
    Instant received_time;
  };

  std::deque<Entry> pending_signals_;
  std::deque<Entry> detector_reports_;
};

}  // namespace retry
