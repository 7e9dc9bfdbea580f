#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>

#include "os/process/group_signal_detector.h"
#include "process/group_signal.h"
#include "process/signal_queue.h"

namespace retry {

// Forwards the signals that retry receives to the command, except those that the command also
// received directly, so that each signal is delivered exactly once.
class SignalForwarder {
 public:
  // Sets the recipient when a command starts. `command_pid` is std::nullopt when it has exited. The
  // GroupSignalDetector costs a fork(2), so it is started only after a short delay.
  void set_target(std::optional<Pid> command_pid);
  // Forwards or queues `signal`. `predates_command` is true if the signal may have been sent before
  // the command's process existed.
  void add_signal(const Signal& signal, bool predates_command);

  void register_events(Poller& poller) const;
  // Reads the detector's reports and forwards the signals that are due.
  void handle_events(const Poller& poller);
  bool has_pending_signals() const { return queue_.get_due_time().has_value(); }

  // Returns the latest signal `number`, or std::nullopt if there was none or it was sent only to
  // retry.
  std::optional<GroupSignal> find_group_signal(int number) const;

 private:
  struct ReceivedSignal {
    std::uint64_t received_ticks = 0;  // in clock ticks since boot
    bool is_group_signal = false;
  };

  bool is_detector_alive() const { return detector_ && detector_->is_alive(); }
  void update_detector_process_group();
  void forward_due_signals(Instant sync_time);
  void forward_signal(const ClassifiedSignal& classified);

  std::optional<Pid> command_pid_;
  std::optional<GroupSignalDetector> detector_;
  std::optional<Instant> next_group_check_time_;
  std::chrono::milliseconds group_check_interval_{};
  SignalQueue queue_;
  std::optional<Instant> sync_request_time_;      // set while a sync request is outstanding
  std::map<int, ReceivedSignal> latest_signals_;  // keyed by signal number
};

}  // namespace retry
