#include "runner/supervised_process.h"

#include <algorithm>
#include <cassert>

#include "os/fs/file.h"
#include "process/signal_queue.h"

namespace retry {

SupervisedProcess::SupervisedProcess(ProcessSpec spec, StreamSet& streams,
                                     const SignalReader& signals, ProcessTree& tree)
    : spec_(std::move(spec)), streams_(streams) {
  // This closes retry's copies of the redirected descriptors at the end of the constructor.
  const Command command = std::exchange(spec_.command, {});
  if (spec_.timeout || spec_.deadline || spec_.idle_timeout) terminal_modes_.emplace();
  start_time_ = Clock::now();
  subprocess_ = std::make_unique<Subprocess>(command, spec_.kind, signals, tree, spec_.termination);
  // ETXTBSY is retryable: the executable is still open for writing.
  const int exec_error = subprocess_->get_exec_error();
  outcome_.started = exec_error == 0 || exec_error == ETXTBSY;
  streams_.record_activity();
}

void SupervisedProcess::register_events(Poller& poller) {
  iteration_start_time_ = Clock::now();
  if (const auto limit = find_next_time_limit()) poller.add_deadline(limit->expiry_time);
  subprocess_->register_events(poller);
  if (is_output_paused_) return;
  for (const Pump& pump : spec_.pumps) pump.register_events(poller);
}

void SupervisedProcess::handle_events(const Poller& poller) {
  subprocess_->handle_events();
  for (Pump& pump : spec_.pumps) {
    if (!is_output_paused_ && pump.handle_events(poller)) streams_.record_activity();
  }
  if (!subprocess_->is_active()) record_exit_time();

  // A limit expires only in an iteration that started after its expiry time. If retry was
  // suspended, that iteration first handles the output, the exit or the SIGCONT that arrived
  // meanwhile.
  if (const auto limit = find_next_time_limit();
      limit && iteration_start_time_ >= limit->expiry_time) {
    outcome_.timeout = limit->kind;
    if (terminal_modes_) terminal_modes_->discard_unechoed_input();
    subprocess_->terminate(KillScope::descendants);
  }
}

void SupervisedProcess::drain_output() {
  assert(!subprocess_->is_active());
  for (Pump& pump : spec_.pumps) pump.drain_pipe(get_match_requirement());
  streams_.poll_stdout_reader();
}

void SupervisedProcess::finalize_outcome() {
  assert(state_ != State::finalized);
  record_exit_time();
  state_ = State::finalized;
  outcome_.duration = exit_time_ - start_time_;
  outcome_.command_status = subprocess_->get_exit_status();
  outcome_.signal = subprocess_->get_exit_signal();

  // A process that timed out could not restore the terminal, as after a password prompt. If stdout
  // is a pipe, the current modes may be those of a pager.
  if (outcome_.timeout && terminal_modes_) {
    using enum TerminalModes::RestorePolicy;
    terminal_modes_->restore(streams_.get_plan().stops_on_reader_close ? unless_noncanonical
                                                                       : always);
  }
}

void SupervisedProcess::detach_output() {
  for (Pump& pump : spec_.pumps) pump.detach();
}

void SupervisedProcess::record_cancellation() {
  if (state_ != State::finalized) outcome_.cancelled = true;
}

std::optional<int> SupervisedProcess::find_exit_causing_signal() const {
  assert(state_ != State::running);
  if (!last_signal_) return std::nullopt;
  const Instant grace_end_time =
      add_duration(last_signal_->time, spec_.termination.kill_after + 2 * kSignalForwardingDelay);
  if (exit_time_ > grace_end_time && subprocess_->get_exit_signal() != last_signal_->number) {
    return std::nullopt;
  }
  return last_signal_->number;
}

bool SupervisedProcess::is_unfinished_attempt() const {
  return spec_.kind == CommandKind::attempt && state_ != State::finalized;
}

bool SupervisedProcess::has_written_to_stdout_pipe() const {
  return std::ranges::any_of(spec_.pumps, &Pump::has_transferred_stdout);
}

MatchRequirement SupervisedProcess::get_match_requirement() const {
  const bool is_success = !outcome_.timeout && subprocess_->get_exit_status() == 0;
  return is_success ? spec_.match_on_success : MatchRequirement::required;
}

std::optional<SupervisedProcess::TimeLimit> SupervisedProcess::find_next_time_limit() const {
  if (!subprocess_->is_running() || outcome_.timeout) return std::nullopt;
  std::optional<TimeLimit> next_limit;
  const auto add_limit = [&next_limit](Instant expiry_time, TimeoutKind kind) {
    if (!next_limit || expiry_time < next_limit->expiry_time) next_limit = {expiry_time, kind};
  };

  if (spec_.deadline) add_limit(*spec_.deadline, TimeoutKind::deadline);
  if (spec_.timeout) add_limit(add_duration(start_time_, *spec_.timeout), TimeoutKind::attempt);
  // A command that a slow reader blocks is not idle.
  if (spec_.idle_timeout && !streams_.has_pending_output()) {
    Instant activity_time = streams_.get_last_activity_time();
    OutputSink* const sink = streams_.get_data_sink();
    if (const auto fd = sink != nullptr ? sink->get_buffer_fd() : std::nullopt) {
      activity_time =
          std::max(activity_time, Clock::now() - value_or_throw(get_time_since_write(*fd)));
    }
    add_limit(add_duration(activity_time, *spec_.idle_timeout), TimeoutKind::idle);
  }
  return next_limit;
}

void SupervisedProcess::record_exit_time() {
  if (state_ != State::running) return;
  state_ = State::exited;
  exit_time_ = Clock::now();
}

}  // namespace retry
