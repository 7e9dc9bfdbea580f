#include "runner/process_supervisor.h"

namespace retry {

ProcessSupervisor::ProcessSupervisor(const RunIdentity& identity, EventLoop& loop,
                                     SignalRouter& signals, StreamSet& streams,
                                     StreamWatchdog& watchdog)
    : loop_(loop),
      signals_(signals),
      streams_(streams),
      watchdog_(watchdog),
      tree_(make_run_id_assignment(identity), identity.number) {
  become_subreaper();
}

std::unique_ptr<SupervisedProcess> ProcessSupervisor::start_process(ProcessSpec spec) {
  auto process =
      std::make_unique<SupervisedProcess>(std::move(spec), streams_, signals_.get_reader(), tree_);
  processes_.push_back(process.get());
  signals_.set_current_process(process.get());
  signals_.start_forwarding();
  return process;
}

void ProcessSupervisor::wait_for_exit(SupervisedProcess& process,
                                      const std::function<bool()>& process_output_chunk) try {
  signals_.set_current_process(&process);
  watchdog_.check_retry_blockers();
  loop_.run_until([&process] { return !process.get_subprocess().is_active(); });
  while (process_output_chunk && process_output_chunk()) loop_.poll_once();
  signals_.set_current_process(nullptr);
  process.drain_output();
  watchdog_.check_retry_blockers();
} catch (...) {
  signals_.set_current_process(nullptr);
  process.get_subprocess().kill();
  throw;
}

void ProcessSupervisor::terminate_leftovers(SupervisedProcess& process, KillScope scope) {
  // A process that received the cancel signal with its group must not be sent a second signal, so
  // wait until the recipients of each signal are known.
  loop_.run_until([this] { return !signals_.has_pending_signals() || !has_children(); });
  process.get_subprocess().terminate(scope, signals_.find_group_cancel_signal());
  wait_for_exit(process);
}

void ProcessSupervisor::pause_output() {
  for (SupervisedProcess* process : processes_) process->pause_output();
}

void ProcessSupervisor::detach_processes() {
  for (SupervisedProcess* process : processes_) process->detach_output();
  processes_.clear();
}

void ProcessSupervisor::register_events(Poller& poller) {
  for (SupervisedProcess* process : processes_) process->register_events(poller);
}

void ProcessSupervisor::handle_events(const Poller& poller) {
  for (SupervisedProcess* process : processes_) process->handle_events(poller);
}

}  // namespace retry
