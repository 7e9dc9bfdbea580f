#pragma once

#include <optional>
#include <string>

#include "config/settings.h"
#include "engine/step.h"
#include "runner/event_dispatcher.h"
#include "runner/event_loop.h"
#include "runner/run_identity.h"
#include "runner/signal_router.h"
#include "scope/scope.h"

namespace retry {

// Connects the pure decisions of engine/ to real time and to the run's scope: it obtains each
// decision and performs the waits between attempts.
class Scheduler {
 public:
  // The run starts when this is constructed.
  Scheduler(const Settings& settings, const RunIdentity& identity, EventLoop& loop,
            const SignalRouter& signals, EventDispatcher& events);

  void register_events(Poller& poller) const { scope_.register_events(poller); }
  void handle_events(const Poller& poller) { scope_.handle_events(poller); }

  // Decides the next step. `result` is that of the attempt that has just ended, or std::nullopt at
  // the start of the run and after a wait.
  Decision request_decision(const std::optional<AttemptResult>& result);

  // Performs `wait` and returns the next step. The run finishes early if it is cancelled or if
  // `find_forced_stop` returns a code.
  Decision perform_wait(const Wait& wait,
                        const std::function<std::optional<StopCode>()>& find_forced_stop);

  // Removes the run from the scope's queue and lists, and waits for the store's response.
  void leave_scope();

  // Returns the number of attempts that have been started.
  std::uint64_t get_attempt_count() const { return state_.attempt_count; }
  Millis get_elapsed_time() const { return Clock::now() - start_time_; }
  std::optional<Instant> get_deadline() const { return deadline_; }
  Millis get_limiter_wait() const { return limiter_wait_; }
  Millis get_queue_wait() const { return queue_wait_; }
  const std::optional<std::string>& get_last_store_error() const { return last_store_error_; }

 private:
  void report_wait(const Wait& wait, const std::optional<AttemptResult>& result);

  const Strategy& strategy_;
  EventLoop& loop_;
  const SignalRouter& signals_;
  EventDispatcher& events_;
  Scope scope_;
  const Instant start_time_ = Clock::now();
  std::optional<Instant> deadline_;
  RunState state_;
  Wait last_wait_;  // excluding those with Wait::Cause::resumed
  Millis limiter_wait_{};
  Millis queue_wait_{};
  std::optional<std::string> last_store_error_;
};

}  // namespace retry
