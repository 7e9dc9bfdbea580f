#pragma once

#include "engine/classification.h"
#include "engine/request.h"
#include "engine/strategy.h"

namespace retry {

// Whether an attempt is the one that the schedule calls for, or one that was skipped during an
// outage and is executed later.
enum class AttemptKind { scheduled, deferred };

// The states of a run between two steps. Times are relative to the start of the run.
namespace phase {
// The run waits for its next scheduled attempt.
struct Waiting {};
// The run has a deferred attempt. It waits for the end of the outage, `deferred_start_time` or its
// next scheduled attempt, whichever is first.
struct AwaitingRecovery {
  std::optional<Millis> deferred_start_time{};
  bool has_recovered = false;  // If false, `deferred_start_time` is a reserved probe.
};
// An attempt is due, but a gate has postponed it.
struct Postponed {
  AttemptKind attempt_kind;
  Millis pause_end_time{};  // Set while a server hint pauses the scope.
};
// An attempt has been admitted and starts at `start_time`.
struct Reserved {
  AttemptKind attempt_kind;
  Millis start_time;
};
// An attempt is executing.
struct Running {
  AttemptKind attempt_kind;
};
}  // namespace phase

using Phase = std::variant<phase::Waiting, phase::AwaitingRecovery, phase::Postponed,
                           phase::Reserved, phase::Running>;

// The position of a run in its sequence of scheduled attempts.
struct Schedule {
  JavaRandom jitter_generator{};
  // Distinct from `jitter_generator`, so that coordination does not change the planned delays.
  JavaRandom recovery_generator{};
  BackoffProgress backoff_progress{};
  std::uint64_t used_attempt_count = 0;      // Failed or skipped attempts; --attempts limits this.
  std::uint64_t deferred_attempt_count = 0;  // Skipped attempts that have not been executed.
  // The time at which `deferred_attempt_count` last became nonzero.
  Millis first_skip_time{};
  Millis next_attempt_time{};
  bool is_next_attempt_final = false;  // The delay was shortened to fit the deadline.
};

// The result of an attempt that has just ended.
struct AttemptResult {
  Verdict verdict = Verdict::retry;
  Millis duration{};
  std::optional<Millis> retry_after{};
  std::optional<StopCode> forced_stop{};  // Set if a retry blocker rules out another attempt.
  std::optional<Millis> amazon_retry_after{};
};

// The state of a run that persists between steps.
struct RunState {
  std::uint64_t run_id = 0;
  Phase phase{};
  std::uint64_t attempt_count = 0;  // The number of attempts started so far.
  std::uint64_t consecutive_success_count = 0;
  AttemptResult last_result{};
  Schedule schedule{};
  RunGateState gate_state{};
};

// Returns the state before the first step. `seed` determines the backoff jitter, and `run_id` the
// jitter after a recovery.
RunState make_initial_state(const Strategy& strategy, std::uint64_t seed, std::uint64_t run_id);

// The first half of a step: returns the request to submit to the scope. `result` is set if an
// attempt has just ended, and std::nullopt at the start of the run and after a wait. `elapsed` is
// the time since the start of the run.
Request make_request(const Strategy& strategy, const RunState& state,
                     const std::optional<AttemptResult>& result, Millis elapsed);

// The second half of a step: updates `state` and returns the decision. `request` is the result of
// make_request(), and `response` is the scope's response to it.
Decision decide_next_step(const Strategy& strategy, RunState& state,
                          const std::optional<AttemptResult>& result, Millis elapsed,
                          const Request& request, const Response& response);

// Executes both halves of a step, applying the request directly to `scope_state`.
Decision decide_next_step(const Strategy& strategy, RunState& state,
                          const std::optional<AttemptResult>& result, Millis elapsed,
                          ScopeState& scope_state);

}  // namespace retry
