#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <variant>

#include "util/duration.h"

namespace retry {

// The reason why a run ended.
enum class StopCode {
  success,
  attempts,       // The attempt limit was reached.
  deadline,       // The deadline expired or leaves no time for another attempt.
  permanent,      // The last verdict was Verdict::permanent.
  budget,         // The retry budget is exhausted.
  breaker,        // The circuit breaker is open.
  retry_after,    // A server hint exceeds --max-retry-after or the deadline.
  committed,      // Input or output of the last attempt cannot be replayed or discarded.
  hook,           // --on-retry exited with kAbortExitStatus.
  cannot_start,   // The command could not be executed.
  cannot_stop,    // A process of the command could not be terminated.
  reader_closed,  // The reader of stdout closed its end.
  cancelled,      // A signal cancelled the run.
  error,          // An internal error occurred.
};

// Returns the name of `stop_code` as it appears in reports and events.
inline std::string_view to_string(StopCode stop_code) {
  constexpr std::array<std::string_view, 14> kNames{
      "success",     "attempts",    "deadline",  "permanent", "budget",
      "breaker",     "retry_after", "committed", "hook",      "cannot_start",
      "cannot_stop", "reader_gone", "cancelled", "error"};
  return kNames.at(static_cast<std::size_t>(stop_code));
}

// The decision to start an attempt immediately.
struct Start {
  bool is_last = false;  // No further attempt can follow, regardless of the outcome.
};

// The notifications with which a scope wakes a waiting run: an outage or pause has ended, or a slot
// is available for the run's queue entry.
enum class Topic { recovery, queue_slot };

// The decision to call decide_next_step() again after `duration`.
struct Wait {
  enum class Cause {
    backoff,      // The delay that the policy computed.
    retry_after,  // A server hint that exceeds the policy's delay.
    shortened,    // The policy's delay, reduced to fit the deadline.
    skipped,      // A scheduled attempt was skipped during an outage.
    limiter,      // The adaptive rate limiter has no token.
    recovery,     // Jitter after the end of an outage or pause.
    scope_hint,   // A server hint paused the whole scope.
    rate,         // --rate delays the start.
    queue,        // The run is queued; `duration` is only the time until its next request.
    resumed,      // The remainder of an earlier wait.
  };
  Millis duration{};
  Millis end_time{};  // Relative to the start of the run.
  Cause cause = Cause::backoff;
  std::optional<Topic> wake_topic{};  // A notification on this topic ends the wait early.
  // The estimated total time in the queue, if it can be computed from --rate.
  std::optional<Millis> estimated_queue_time{};
};

// The decision to end the run.
struct Finish {
  StopCode code = StopCode::success;
  // The wait that a gate required, if the run ends because that wait exceeds its limits.
  std::optional<Wait> rejected_wait{};
};

using Decision = std::variant<Start, Wait, Finish>;

}  // namespace retry
