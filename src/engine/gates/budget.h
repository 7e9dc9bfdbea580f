#pragma once

#include <algorithm>
#include <utility>

#include "engine/gates/gate.h"

namespace retry {

// The AWS SDK's retry quota. A retry costs tokens, and a success refunds the cost of the run's last
// retry, or at least 1 token.
class BudgetGate : public Gate {
 public:
  void handle_success(const GateContext& context, const operation::Success&) const override {
    const auto& config = context.config.budget;
    if (!config) return;
    const auto refund =
        std::max<std::int64_t>(1, std::exchange(context.gate_state.last_retry_cost, 0));
    Budget& budget = context.scope_state.budget;
    budget = {config->capacity, std::max<std::int64_t>(0, budget.spent_tokens - refund)};
  }

  std::optional<Denial> check_retry(const GateContext& context,
                                    const operation::Failure& failure) const override {
    const auto& config = context.config.budget;
    if (!config) return std::nullopt;
    const auto cost = failure.is_throttled ? config->throttle_cost : config->retry_cost;
    Budget& budget = context.scope_state.budget;
    if (cost > 0 && config->capacity - budget.spent_tokens < cost) return Finish{StopCode::budget};
    budget = {config->capacity, budget.spent_tokens + cost};
    context.gate_state.last_retry_cost = cost;
    return std::nullopt;
  }
};

}  // namespace retry
