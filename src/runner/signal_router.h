#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "process/signal_forwarder.h"
#include "runner/supervised_process.h"

namespace retry {

// Reads retry's signals and decides the effect of each: it may be forwarded to the current process,
// and may cancel or suspend the run. It also reaps children on SIGCHLD.
class SignalRouter {
 public:
  // `on_resume` is called for each SIGCONT.
  explicit SignalRouter(std::function<void()> on_resume) : on_resume_(std::move(on_resume)) {}

  const SignalReader& get_reader() const { return reader_; }

  // Sets the attempt or hook that the run is waiting for, or null if there is none.
  void set_current_process(SupervisedProcess* process) { current_process_ = process; }
  // Starts forwarding to the current process. Call it immediately after that process was spawned.
  void start_forwarding();

  void register_events(Poller& poller);
  void handle_events(const Poller& poller);

  void cancel_run(int signal) { cancel_signals_.push_back(signal); }
  bool is_cancelled() const { return !cancel_signals_.empty(); }
  // Returns the signals that cancelled the run, in order of receipt.
  const std::vector<int>& get_cancel_signals() const { return cancel_signals_; }

  // Returns true while it is unknown whether some signal was sent to the whole process group.
  bool has_pending_signals() const { return forwarder_.has_pending_signals(); }
  // Returns the first cancel signal if it was sent to the whole process group.
  std::optional<GroupSignal> find_group_cancel_signal() const;

 private:
  // Whether a signal may have arrived before the current process existed to receive it.
  enum class SignalTiming { possibly_before_spawn, after_spawn };

  struct SuspendRequest {
    Signal signal;
    Instant time;
  };

  bool is_process_running() const;
  void suspend_if_requested();
  void read_signals(SignalTiming timing);
  void route_signal(const Signal& signal, SignalTiming timing);

  std::function<void()> on_resume_;
  SignalReader reader_;
  SignalForwarder forwarder_;
  SupervisedProcess* current_process_ = nullptr;
  std::vector<int> cancel_signals_;
  std::optional<SuspendRequest> suspend_request_;
};

}  // namespace retry
