#include "process/signal_forwarder.h"

#include <cassert>
#include <utility>

#include "os/process/process.h"

namespace retry {
namespace {

constexpr std::chrono::milliseconds kDetectorStartDelay{2};
constexpr std::chrono::seconds kMaxGroupCheckInterval{10};
// A detector that is stopped by SIGSTOP never responds to a sync request.
constexpr std::chrono::seconds kDetectorSyncTimeout{1};

}  // namespace

void SignalForwarder::set_target(std::optional<Pid> command_pid) {
  // Signals that are still queued were intended for the previous command.
  if (command_pid) queue_ = {};
  if (!command_pid && !command_pid_) return;
  command_pid_ = command_pid;
  group_check_interval_ = kDetectorStartDelay;
  // The leftover processes of an exited command can still receive a group signal.
  const bool needs_detector = command_pid || (!detector_ && has_children());
  next_group_check_time_ =
      needs_detector ? std::optional{Clock::now() + group_check_interval_} : std::nullopt;
}

void SignalForwarder::add_signal(const Signal& signal, bool predates_command) {
  assert(signal.number > 0);
  latest_signals_[signal.number].received_ticks = proc::get_ticks_since_boot();
  if (is_detector_alive() && !predates_command) {
    queue_.add_signal(signal, Clock::now());
  } else {
    forward_signal(
        {.signal = signal, .is_group_signal = signal.from_terminal && !predates_command});
  }
}

void SignalForwarder::register_events(Poller& poller) const {
  poller.add_deadline(next_group_check_time_);
  poller.add_deadline(sync_request_time_ ? *sync_request_time_ + kDetectorSyncTimeout
                                         : queue_.get_due_time());
  if (is_detector_alive()) poller.add_descriptor(detector_->get_fd(), PollEvent::readable);
}

void SignalForwarder::handle_events(const Poller& poller) {
  const Instant now = Clock::now();
  if (next_group_check_time_ && now >= *next_group_check_time_) {
    // A command that changes its process group does so early but not immediately, so the check is
    // repeated at exponentially increasing intervals.
    group_check_interval_ *= 2;
    next_group_check_time_ = command_pid_ && group_check_interval_ < kMaxGroupCheckInterval
                                 ? std::optional{now + group_check_interval_}
                                 : std::nullopt;
    if (!detector_) detector_.emplace();
    update_detector_process_group();
  }
  if (!detector_) return;

  bool is_sync_finished = sync_request_time_ && now >= *sync_request_time_ + kDetectorSyncTimeout;
  if (is_detector_alive() && poller.get_readiness(detector_->get_fd())) {
    for (const Signal& report : detector_->read_reports()) {
      if (report.number == 0) {
        is_sync_finished = true;
      } else {
        queue_.add_detector_report(report, now);
      }
    }
  }
  if (const auto due_time = queue_.get_due_time();
      !sync_request_time_ && due_time && now >= *due_time) {
    sync_request_time_ = now;
    is_sync_finished = false;
    detector_->request_sync();
  }
  if (sync_request_time_ && (is_sync_finished || !is_detector_alive())) {
    forward_due_signals(*std::exchange(sync_request_time_, std::nullopt));
  }
}

std::optional<GroupSignal> SignalForwarder::find_group_signal(int number) const {
  const auto entry = latest_signals_.find(number);
  if (entry == latest_signals_.end() || !entry->second.is_group_signal) return std::nullopt;
  return GroupSignal{number, entry->second.received_ticks};
}

// A command outside retry's process group does not receive that group's signals, so the detector
// must not receive them either.
void SignalForwarder::update_detector_process_group() {
  if (!command_pid_ || !detector_) return;
  using enum GroupSignalDetector::ProcessGroup;
  detector_->set_process_group(is_in_own_process_group(*command_pid_) ? same_as_retry : separate);
}

void SignalForwarder::forward_due_signals(Instant sync_time) {
  for (const ClassifiedSignal& classified : queue_.pop_due_signals(sync_time)) {
    forward_signal(classified);
  }
  update_detector_process_group();
}

void SignalForwarder::forward_signal(const ClassifiedSignal& classified) {
  const auto& [signal, is_group_signal] = classified;
  latest_signals_[signal.number].is_group_signal = is_group_signal;
  if (!command_pid_) return;
  const bool was_sent_to_all_processes =
      is_detector_alive() &&
      detector_->get_process_group() == GroupSignalDetector::ProcessGroup::separate;
  const bool was_delivered =
      is_group_signal && (was_sent_to_all_processes || is_in_own_process_group(*command_pid_));
  if (!was_delivered) send_signal(*command_pid_, signal);
}

}  // namespace retry
