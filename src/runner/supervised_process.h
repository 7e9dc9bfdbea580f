#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "io/output/pump.h"
#include "io/stream_set.h"
#include "os/process/terminal.h"
#include "process/subprocess.h"

namespace retry {

// What to execute, and within which limits.
struct ProcessSpec {
  CommandKind kind = CommandKind::attempt;
  Command command{};
  std::vector<Pump> pumps{};  // for the pipes in `command.redirects`
  TerminationConfig termination{};
  std::optional<Millis> timeout{};
  std::optional<Instant> deadline{};
  std::optional<Millis> idle_timeout{};
  // Whether the output must be matched even if the process exits with status 0.
  MatchRequirement match_on_success = MatchRequirement::required;
};

// A Subprocess with its time limits and the pumps for its output. The event loop continues to
// handle its events after it has exited, because leftover processes may still write to its pipes.
class SupervisedProcess {
 public:
  enum class State {
    running,    // The process is running, or its descendants are being terminated.
    exited,     // Its remaining output is being processed.
    finalized,  // get_outcome() is complete.
  };

  // Starts the process.
  SupervisedProcess(ProcessSpec spec, StreamSet& streams, const SignalReader& signals,
                    ProcessTree& tree);

  void register_events(Poller& poller);
  void handle_events(const Poller& poller);

  // Transfers the output that has been written so far. Call it whenever the subprocess has become
  // inactive.
  void drain_output();
  // Records the exit status and restores the terminal. Call it once, after drain_output().
  void finalize_outcome();

  // Stops reading the output of leftover processes, so that the writers' queues can become empty.
  void pause_output() { is_output_paused_ = true; }
  // Passes the pipes that leftover processes hold open to relays.
  void detach_output();

  // Marks the outcome as cancelled, unless it is finalized.
  void record_cancellation();
  // Records a terminating signal that the command may handle, such as SIGHUP for a reload.
  void record_signal(int signal) { last_signal_ = {signal, Clock::now()}; }
  // Returns the signal of record_signal if it appears to have caused the exit.
  std::optional<int> find_exit_causing_signal() const;

  // Returns true for an attempt that is not finalized.
  bool is_unfinished_attempt() const;
  bool has_written_to_stdout_pipe() const;
  MatchRequirement get_match_requirement() const;
  Subprocess& get_subprocess() { return *subprocess_; }
  const Outcome& get_outcome() const { return outcome_; }

 private:
  struct TimeLimit {
    Instant expiry_time;
    TimeoutKind kind;
  };

  struct ReceivedSignal {
    int number;
    Instant time;
  };

  std::optional<TimeLimit> find_next_time_limit() const;
  void record_exit_time();

  ProcessSpec spec_;  // `spec_.command` is empty once the process has started
  StreamSet& streams_;
  std::unique_ptr<Subprocess> subprocess_;
  std::optional<TerminalModes> terminal_modes_;  // saved only if there is a time limit
  State state_ = State::running;
  bool is_output_paused_ = false;
  std::optional<ReceivedSignal> last_signal_;
  Instant start_time_;
  Instant exit_time_;  // valid unless `state_` is State::running
  Instant iteration_start_time_;
  Outcome outcome_;
};

}  // namespace retry
