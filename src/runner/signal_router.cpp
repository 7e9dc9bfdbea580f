#include "runner/signal_router.h"

#include <cassert>
#include <csignal>
#include <utility>

namespace retry {

namespace {

// A command that has not stopped this long after a stop signal is assumed to have handled it.
constexpr std::chrono::seconds kSuspendTimeout{1};

}  // namespace

void SignalRouter::start_forwarding() {
  assert(current_process_ != nullptr);
  forwarder_.set_target(current_process_->get_subprocess().get_pid());
  read_signals(SignalTiming::possibly_before_spawn);
}

void SignalRouter::register_events(Poller& poller) {
  suspend_if_requested();
  poller.add_descriptor(reader_.get_fd(), PollEvent::readable);
  forwarder_.register_events(poller);
}

void SignalRouter::handle_events(const Poller& poller) {
  if (poller.get_readiness(reader_.get_fd())) read_signals(SignalTiming::after_spawn);
  forwarder_.handle_events(poller);
}

std::optional<GroupSignal> SignalRouter::find_group_cancel_signal() const {
  return is_cancelled() ? forwarder_.find_group_signal(cancel_signals_.front()) : std::nullopt;
}

bool SignalRouter::is_process_running() const {
  return current_process_ != nullptr && current_process_->get_subprocess().is_running();
}

// retry stops only after the command has, so that a command which handles SIGTSTP can clean up.
void SignalRouter::suspend_if_requested() {
  if (!suspend_request_) return;
  if (is_process_running() && !current_process_->get_subprocess().is_suspended()) return;
  const SuspendRequest request = *suspend_request_;
  suspend_request_.reset();
  // After Ctrl-Z the shell waits until retry stops, so kSuspendTimeout does not apply.
  const bool is_shell_waiting = request.signal.from_terminal && is_process_running();
  if (is_shell_waiting || Clock::now() < request.time + kSuspendTimeout) {
    raise_with_default_action(request.signal.number);
  }
}

// Reads again after reaping a child, so that a SIGINT which killed the command is seen together
// with its exit.
void SignalRouter::read_signals(SignalTiming timing) {
  for (bool has_child_event = true; std::exchange(has_child_event, false);) {
    reader_.read_pending([&](const Signal& signal) {
      if (signal.number == SIGCHLD) {
        has_child_event |= Subprocess::reap_children(
            current_process_ != nullptr ? &current_process_->get_subprocess() : nullptr);
        if (!is_process_running()) forwarder_.set_target(std::nullopt);
      } else if (signal.sender != get_own_pid()) {
        // The kernel attributes SIGPIPE and SIGXFSZ from retry's own writes to retry itself.
        route_signal(signal, timing);
      }
    });
  }
}

void SignalRouter::route_signal(const Signal& signal, SignalTiming timing) {
  const int number = signal.number;
  // A signal that retry inherited as ignored, as under nohup, is forwarded but has no other effect.
  const bool is_ignored = is_signal_ignored(number);
  if (is_stop_signal(number) && !is_ignored) suspend_request_ = {signal, Clock::now()};
  if (number == SIGCONT) {
    suspend_request_.reset();
    on_resume_();
  }

  const bool is_in_attempt =
      current_process_ != nullptr && current_process_->is_unfinished_attempt();
  const bool is_fatal =
      !is_ignored && is_terminating_signal(number) && number != SIGUSR1 && number != SIGUSR2;
  const bool is_cancel =
      is_fatal && (!is_in_attempt || number == SIGINT || number == SIGTERM || number == SIGQUIT);
  if (is_cancel) {
    cancel_run(number);
    if (current_process_ != nullptr) current_process_->record_cancellation();
  } else if (is_fatal) {
    current_process_->record_signal(number);
  }

  // Outside an attempt, other signals are dropped: a reload signal for the command would kill a
  // hook.
  const bool is_job_control = is_stop_signal(number) || number == SIGCONT;
  if (!is_in_attempt && !is_cancel && !is_job_control) return;

  const bool predates_process = timing == SignalTiming::possibly_before_spawn;
  forwarder_.add_signal(signal, predates_process);
  if (is_cancel && is_process_running() && current_process_->get_subprocess().is_suspended()) {
    forwarder_.add_signal({SIGCONT}, predates_process);
  }
}

}  // namespace retry
