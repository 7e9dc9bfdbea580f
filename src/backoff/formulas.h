// The implementations of DelayFormula to which the policy table refers.
#pragma once

#include <cassert>
#include <cmath>

#include "backoff/backoff.h"

namespace retry::formulas {

// General formulas. `min_delay` and `max_delay` are hard limits that include the jitter.
Millis compute_exponential_delay(const Backoff& backoff, const DelayContext& context);
Millis compute_linear_delay(const Backoff& backoff, const DelayContext& context);
Millis compute_fibonacci_delay(const Backoff& backoff, const DelayContext& context);
Millis compute_sequence_delay(const Backoff& backoff, const DelayContext& context);
Millis compute_decorrelated_delay(const Backoff& backoff, const DelayContext& context);

// SDK formulas. Each applies its limits, jitter and rounding as its SDK does.
Millis compute_azure_storage_delay(const Backoff& backoff, const DelayContext& context);
Millis compute_azure_iot_delay(const Backoff& backoff, const DelayContext& context);
Millis compute_zeebe_delay(const Backoff& backoff, const DelayContext& context);
Millis compute_grpc_delay(const Backoff& backoff, const DelayContext& context);
Millis compute_aws_delay(const Backoff& backoff, const DelayContext& context);

// Returns `factor` to the power of `context.retry_number - 1`. The result is capped at a finite
// value, so that multiplying it by a zero delay yields zero instead of NaN.
inline double compute_growth_multiplier(double factor, const DelayContext& context) {
  constexpr double kMaxMultiplier = 1e100;
  assert(context.retry_number >= 1);
  return std::fmin(std::pow(factor, static_cast<double>(context.retry_number - 1)), kMaxMultiplier);
}

}  // namespace retry::formulas
