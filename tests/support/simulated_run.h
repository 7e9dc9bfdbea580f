#pragma once

#include <cmath>
#include <string>

#include "engine/step.h"
#include "support/settings.h"

namespace retry::test {

// The scope state and the virtual clock that simulated runs share.
struct SimulatedScope {
  ScopeState state{};
  LivenessCheck liveness_check{};
  std::vector<std::uint64_t> notified_runs{};  // The runs that the latest request notified.

  Millis& get_clock() { return state.age; }
};

// Executes the steps of one run on the virtual clock of a SimulatedScope.
class SimulatedRun {
 public:
  SimulatedRun(SimulatedScope& scope, std::string_view options, std::uint64_t run_id = 1)
      : scope_(&scope),
        strategy_(parse_strategy(options)),
        state_(make_initial_state(strategy_, run_id, run_id)),
        start_time_(scope.get_clock()) {}

  Decision decide_next() { return execute_step(std::nullopt); }

  Decision finish_attempt(const AttemptResult& result) {
    scope_->get_clock() += result.duration;
    return execute_step(result);
  }

  // Advances the clock through all waits and executes an attempt with `result`. Returns the
  // decision after that attempt, or Finish if the run ends before it.
  Decision run_attempt(const AttemptResult& result = {}) {
    for (Decision decision = decide_next(); !std::holds_alternative<Start>(decision);
         decision = decide_next()) {
      if (std::holds_alternative<Finish>(decision)) return decision;
      advance_clock(decision);
    }
    return finish_attempt(result);
  }

  void advance_clock(const Decision& wait) {
    scope_->get_clock() = start_time_ + std::get<Wait>(wait).end_time;
  }

  // Submits a request that Scope, rather than the engine, creates in a real run.
  void send_request(const Operation& operation) {
    submit_request({operation, state_.run_id, strategy_.gate_config, state_.gate_state});
  }

 private:
  Response submit_request(const Request& request) {
    Response response = apply_request(scope_->state, request, scope_->liveness_check);
    scope_->notified_runs = response.runs_to_wake;
    return response;
  }

  Decision execute_step(const std::optional<AttemptResult>& result) {
    const Millis elapsed = scope_->get_clock() - start_time_;
    const Request request = make_request(strategy_, state_, result, elapsed);
    return decide_next_step(strategy_, state_, result, elapsed, request, submit_request(request));
  }

  SimulatedScope* scope_;
  Strategy strategy_;
  RunState state_;
  Millis start_time_;
};

inline constexpr AttemptResult kRetryableFailure{Verdict::retry};
inline constexpr AttemptResult kThrottledFailure{Verdict::throttle};
inline constexpr AttemptResult kSuccess{Verdict::success};
inline constexpr AttemptResult kPermanentFailure{Verdict::permanent};

// Returns "attempt", "last attempt", a delay in milliseconds such as "wait 250", or the stop code.
inline std::string describe_decision(const Decision& decision) {
  if (const auto* start = std::get_if<Start>(&decision)) {
    return start->is_last ? "last attempt" : "attempt";
  }
  if (const auto* wait = std::get_if<Wait>(&decision)) {
    return "wait " + std::to_string(std::llround(wait->duration.count()));
  }
  return std::string{to_string(std::get<Finish>(decision).code)};
}

}  // namespace retry::test
