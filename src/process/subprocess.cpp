#include "process/subprocess.h"

#include <cassert>

#include "engine/outcome.h"

namespace retry {
namespace {

// How long to wait after SIGKILL. A process that remains is either one that retry lacks permission
// to signal, or is in uninterruptible sleep.
constexpr std::chrono::seconds kKillTimeout{3};

}  // namespace

Subprocess::Subprocess(const Command& command, CommandKind kind, const SignalReader& signals,
                       ProcessTree& tree, TerminationConfig termination_config)
    : termination_config_(termination_config),
      tree_(tree),
      descendants_(tree.create_descendant_set(command.environment, kind)),
      spawn_result_(value_or_throw(spawn(command, signals, descendants_.mark), "cannot start",
                                   "a process")) {}

void Subprocess::kill() {
  if (has_surviving_processes() || !(is_running() || is_terminating())) return;
  phase_ = TerminationPhase::killed;
  signaled_pids_.clear();
  // Repeat until a traversal finds no new process, because a process can fork during one.
  for (std::size_t previous_count = SIZE_MAX; signaled_pids_.size() != previous_count;) {
    previous_count = signaled_pids_.size();
    signal_processes();
  }
  phase_ = TerminationPhase::idle;
  if (is_running()) state_ = {.signal = SIGKILL};
}

void Subprocess::terminate(KillScope scope, std::optional<GroupSignal> group_signal) {
  if (phase_ != TerminationPhase::idle) return;
  phase_ = TerminationPhase::terminating;
  phase_deadline_ = add_duration(Clock::now(), termination_config_.kill_after);
  kill_scope_ = scope;
  signaled_pids_.clear();
  if (group_signal) {
    for (const Pid pid : tree_.list_processes(descendants_, kill_scope_, get_pid())) {
      if (!group_signal->was_delivered_to(pid)) continue;
      signaled_pids_.insert(pid);
      send_signal(pid, {SIGCONT});
    }
  }
  signal_processes();
}

void Subprocess::register_events(Poller& poller) const {
  if (is_terminating()) poller.add_deadline(phase_deadline_);
}

void Subprocess::handle_events() {
  if (!is_terminating() || Clock::now() < phase_deadline_) return;
  if (phase_ == TerminationPhase::killed) {
    phase_ = TerminationPhase::kill_timed_out;
    return;
  }
  phase_ = TerminationPhase::killed;
  signaled_pids_.clear();
  signal_processes();
  has_sent_sigkill_ = !signaled_pids_.empty();
  phase_deadline_ = add_duration(Clock::now(), kKillTimeout);
}

bool Subprocess::reap_children(Subprocess* current) {
  bool has_event = false;
  bool has_child_exited = false;
  while (const auto event = poll_child_event()) {
    has_event = true;
    if (current == nullptr) continue;
    if (current->get_pid() == event->pid) current->state_ = *event;
    if (event->kind != ChildEvent::Kind::exited) continue;
    current->signaled_pids_.erase(event->pid);
    has_child_exited = true;
  }
  if (has_child_exited && current->is_terminating()) current->signal_processes();
  return has_event;
}

int Subprocess::get_exit_status() const {
  if (is_running()) return kExitTimedOut;
  return state_.signal ? signal_to_exit_status(*state_.signal) : state_.status;
}

// Sends the current phase's signal to each process that has not received it. This is called again
// whenever a child exits, because a traversal misses a process that is forked during it, which
// later becomes an orphan. The children of a signaled process may be performing its cleanup, so
// they are skipped until SIGKILL.
void Subprocess::signal_processes() {
  assert(is_terminating());
  if (!is_running() && !tree_.has_leftover_processes(descendants_, kill_scope_)) {
    phase_ = TerminationPhase::idle;
    return;
  }
  for (const Pid pid : tree_.list_processes(descendants_, kill_scope_, get_pid(), signaled_pids_)) {
    if (!signaled_pids_.insert(pid).second) continue;
    send_signal(pid, {phase_ == TerminationPhase::killed ? SIGKILL : termination_config_.signal});
    if (phase_ == TerminationPhase::terminating) send_signal(pid, {SIGCONT});
  }
}

}  // namespace retry
