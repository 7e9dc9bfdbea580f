#include "engine/delay_plan.h"

#include <algorithm>

#include "engine/step.h"

namespace retry {
namespace {

DelayPlan::EndReason to_plan_end_reason(StopCode stop_code) {
  if (stop_code == StopCode::deadline) return DelayPlan::EndReason::deadline;
  return stop_code == StopCode::budget ? DelayPlan::EndReason::budget
                                       : DelayPlan::EndReason::attempts;
}

}  // namespace

DelayPlan make_delay_plan(Strategy strategy, std::uint64_t seed) {
  strategy.gate_config.is_shared = false;
  RunState state = make_initial_state(strategy, seed, 0);
  ScopeState scope_state;
  Millis& elapsed = scope_state.age;
  // Advances the virtual clock past each Wait, and returns the first Start or Finish.
  const auto skip_waits = [&](Decision decision) {
    while (const auto* wait = std::get_if<Wait>(&decision)) {
      elapsed = wait->end_time;
      decision = decide_next_step(strategy, state, std::nullopt, elapsed, scope_state);
    }
    return decision;
  };
  const Millis deadline = strategy.deadline.value_or(kUnlimited);
  const Millis start_interval = strategy.gate_config.start_interval.value_or(Millis{});

  DelayPlan plan;
  BackoffProgress min_progress;
  BackoffProgress max_progress;
  skip_waits(Wait{});
  while (true) {
    const Decision failure_decision =
        decide_next_step(strategy, state, AttemptResult{}, elapsed, scope_state);
    const Decision next_decision = skip_waits(failure_decision);
    if (const auto* finish = std::get_if<Finish>(&next_decision)) {
      plan.end_reason = to_plan_end_reason(finish->code);
      return plan;
    }
    if (!strategy.max_attempts && plan.delays.size() == kUnboundedPlanDelayCount) return plan;

    PlannedDelay planned{
        .min = compute_next_delay(strategy.backoff, min_progress, Throttled::no, 0),
        .max = compute_next_delay(strategy.backoff, max_progress, Throttled::no, kMaxRandomValue),
        .sample = std::get<Wait>(failure_decision).duration};
    if (plan.total_max + planned.max >= deadline) {
      // For some random values, this delay is shortened to fit the deadline.
      planned.min = std::min(planned.min, compute_first_delay(strategy.backoff));
      planned.max = std::min(planned.max, deadline - plan.total_min);
    }
    for (Millis* delay : {&planned.min, &planned.max, &planned.sample}) {
      *delay = std::max(*delay, start_interval);
    }
    plan.delays.push_back(planned);
    plan.total_min += planned.min;
    plan.total_max = std::min(plan.total_max + planned.max, deadline);
  }
}

}  // namespace retry
