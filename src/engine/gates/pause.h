#pragma once

#include <algorithm>

#include "engine/gates/gate.h"

namespace retry {

// Postpones the attempts of all runs for the duration of a server hint that one run has received.
class PauseGate : public Gate {
 public:
  std::optional<Denial> check_admission(const GateContext& context,
                                        const operation::Admit&) const override {
    return check_pause(context);
  }

  std::optional<Denial> check_confirmation(const GateContext& context) const override {
    return check_pause(context);
  }

  // A success ends the pause only if the attempt started after the server hint was received.
  void handle_success(const GateContext& context,
                      const operation::Success& success) const override {
    Pause& pause = context.scope_state.pause;
    if (context.scope_state.age - success.duration >= pause.hint_time) pause = {};
  }

  void handle_failure(const GateContext& context,
                      const operation::Failure& failure) const override {
    const auto server_hint = failure.retry_after;
    if (!context.config.probe_interval || !server_hint) return;
    Pause& pause = context.scope_state.pause;
    pause = {context.scope_state.age,
             std::max(pause.end_time, context.scope_state.age + *server_hint)};
  }

 private:
  // Postpones the attempt until the pause ends. If the pause exceeds the run's limits, ends the run
  // instead, unless the attempt is its first: every run makes at least one attempt.
  static std::optional<Denial> check_pause(const GateContext& context) {
    const Millis remaining = get_remaining_pause(context.scope_state);
    if (!context.config.probe_interval || remaining < Millis{1}) return std::nullopt;
    const WaitLimits& limits = context.request.wait_limits;
    if (remaining <= limits.max_retry_after &&
        remaining < limits.time_to_deadline.value_or(kUnlimited)) {
      return Postpone{remaining, Wait::Cause::scope_hint};
    }
    if (limits.is_first_attempt) return std::nullopt;
    return Finish{StopCode::retry_after,
                  Wait{.duration = remaining, .cause = Wait::Cause::scope_hint}};
  }
};

}  // namespace retry
