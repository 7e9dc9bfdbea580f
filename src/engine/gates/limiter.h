#pragma once

#include "engine/gates/gate.h"

namespace retry {

// Requires each attempt to acquire a token from the adaptive rate limiter.
class LimiterGate : public Gate {
 public:
  std::optional<Denial> check_admission(const GateContext& context,
                                        const operation::Admit&) const override {
    if (!context.config.is_adaptive) return std::nullopt;
    const Millis delay =
        try_acquire_token(context.scope_state.limiter, context.scope_state.age).delay;
    if (delay > Millis{}) return Postpone{delay, Wait::Cause::limiter};
    return std::nullopt;
  }

  void handle_start(const GateContext& context) const override {
    AdaptiveLimiter& limiter = context.scope_state.limiter;
    if (context.config.is_adaptive)
      limiter = try_acquire_token(limiter, context.scope_state.age).limiter;
  }

  void handle_success(const GateContext& context, const operation::Success&) const override {
    AdaptiveLimiter& limiter = context.scope_state.limiter;
    if (context.config.is_adaptive)
      limiter = update_limiter_on_success(limiter, context.scope_state.age);
  }

  void handle_failure(const GateContext& context,
                      const operation::Failure& failure) const override {
    if (!context.config.is_adaptive || !failure.is_throttled) return;
    AdaptiveLimiter& limiter = context.scope_state.limiter;
    limiter =
        context.config.is_shared
            ? update_limiter_on_shared_throttle(limiter, context.scope_state.age, failure.duration)
            : update_limiter_on_throttle(limiter, context.scope_state.age);
  }
};

}  // namespace retry
