#pragma once

#include <optional>
#include <unordered_set>
#include <utility>

#include "os/poller.h"
#include "os/process/process.h"
#include "os/process/spawn.h"
#include "process/group_signal.h"
#include "process/process_tree.h"
#include "process/termination_config.h"

namespace retry {

// The process of an attempt or a hook, together with its descendants.
class Subprocess {
 public:
  // Starts `command`. Throws Error if no process can be created; a failure of execve(2) is reported
  // by get_exec_error().
  Subprocess(const Command& command, CommandKind kind, const SignalReader& signals,
             ProcessTree& tree, TerminationConfig termination_config);

  // Starts terminating the processes in `scope`, including the command if it is still running.
  // Processes that already received `group_signal` are sent only SIGCONT, so that they can clean up
  // until SIGKILL. Does nothing if termination has already started.
  void terminate(KillScope scope, std::optional<GroupSignal> group_signal = {});
  // Sends SIGKILL to the command and its descendants without waiting for them to exit. This is used
  // after a fatal error in retry.
  void kill();

  void register_events(Poller& poller) const;
  // Escalates to SIGKILL, or stops waiting after SIGKILL, once the phase's deadline has passed.
  void handle_events();
  // Reaps every exited child of retry, and updates the state of `current`, which may be null.
  // Returns false if no child changed state. That is possible because SIGCHLD is also raised for
  // each read from a replayed pipe.
  static bool reap_children(Subprocess* current);

  // Returns the errno value of a failed execve(2), or 0.
  int get_exec_error() const { return spawn_result_.exec_error; }
  // Returns std::nullopt once the command has exited.
  std::optional<Pid> get_pid() const {
    return is_running() ? std::optional{spawn_result_.pid} : std::nullopt;
  }
  bool is_running() const { return state_.kind != ChildEvent::Kind::exited; }
  bool is_suspended() const { return state_.kind == ChildEvent::Kind::stopped; }
  bool is_terminating() const {
    return phase_ == TerminationPhase::terminating || phase_ == TerminationPhase::killed;
  }
  // Returns true while the caller has to wait for the command or for a termination to finish.
  bool is_active() const { return is_running() ? !has_surviving_processes() : is_terminating(); }
  // Returns true if some process did not exit within the timeout after SIGKILL.
  bool has_surviving_processes() const { return phase_ == TerminationPhase::kill_timed_out; }
  // Returns true if termination has escalated to SIGKILL since the previous call.
  bool consume_kill_flag() { return std::exchange(has_sent_sigkill_, false); }
  // Returns the exit status as a shell reports it, or kExitTimedOut if the command has not exited.
  int get_exit_status() const;
  std::optional<int> get_exit_signal() const { return state_.signal; }

 private:
  enum class TerminationPhase { idle, terminating, killed, kill_timed_out };

  void signal_processes();

  TerminationConfig termination_config_;
  ProcessTree& tree_;
  DescendantSet descendants_;
  SpawnResult spawn_result_;
  ChildEvent state_{.kind = ChildEvent::Kind::continued};
  KillScope kill_scope_ = KillScope::descendants;
  TerminationPhase phase_ = TerminationPhase::idle;
  Instant phase_deadline_;
  bool has_sent_sigkill_ = false;
  std::unordered_set<Pid> signaled_pids_;  // the processes signaled in the current phase
};

}  // namespace retry
