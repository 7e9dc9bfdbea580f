#pragma once

#include <utility>

#include "engine/gates/gate.h"

namespace retry {

// A circuit breaker for whole runs. While it is open, it rejects new runs, except for one trial run
// after each cooldown.
class BreakerGate : public Gate {
 public:
  std::optional<Denial> check_admission(const GateContext& context,
                                        const operation::Admit&) const override {
    auto& admission = context.gate_state.admission;
    if (!context.config.breaker || admission) return std::nullopt;
    Breaker& breaker = context.scope_state.breaker;
    if (breaker.open_until && context.scope_state.age < *breaker.open_until)
      return Finish{StopCode::breaker};
    admission = {.close_count = breaker.close_count, .is_trial = breaker.open_until.has_value()};
    if (admission->is_trial)
      open_breaker(breaker, *context.config.breaker, context.scope_state.age);
    return std::nullopt;
  }

  void handle_success(const GateContext& context, const operation::Success&) const override {
    Breaker& breaker = context.scope_state.breaker;
    breaker = {.close_count = breaker.close_count + (breaker.open_until ? 1 : 0)};
  }

  // A run that fails for unrelated reasons must not block other runs. Therefore only a trial run
  // extends a cooldown, and the failures of a run that was admitted before the breaker last closed
  // are not counted.
  void handle_failure(const GateContext& context, const operation::Failure&) const override {
    Breaker& breaker = context.scope_state.breaker;
    const auto& config = context.config.breaker;
    auto& admission = context.gate_state.admission;
    if (!config || !admission || admission->close_count < breaker.close_count) return;
    const bool was_trial = std::exchange(admission->is_trial, false);
    if (breaker.open_until ? was_trial : ++breaker.failure_count >= config->threshold) {
      open_breaker(breaker, *config, context.scope_state.age);
    }
  }

 private:
  static void open_breaker(Breaker& breaker, const BreakerConfig& config, Millis age) {
    breaker.open_until = age + config.cooldown;
    breaker.cooldown = config.cooldown;
  }
};

}  // namespace retry
