#pragma once

#include "util/duration.h"

namespace retry {

// The state of the AWS SDK's adaptive client-side rate limiter: a token bucket whose fill rate
// follows the CUBIC congestion control function. As in the SDK, rates are per second and timestamps
// are seconds since the state was created.
struct AdaptiveLimiter {
  bool enabled = false;  // False until the first throttled response.
  double fill_rate = 0;
  double capacity = 0;
  double tokens = 0;
  double last_refill_time = 0;
  double measured_rate = 0;       // Exponential moving average of the response rate.
  double window_start_time = 0;   // Start time of the current measurement window.
  double response_count = 0;      // Number of responses in the current measurement window.
  double peak_rate = 0;           // Rate before the last reduction (W_max in CUBIC).
  double last_throttle_time = 0;  // Time of the last rate reduction.

  bool operator==(const AdaptiveLimiter&) const = default;
};

// Returns `limiter` updated for a successful response at time `now`.
AdaptiveLimiter update_limiter_on_success(AdaptiveLimiter limiter, Millis now);

// Returns `limiter` enabled and with its rate reduced for a throttled response at time `now`.
AdaptiveLimiter update_limiter_on_throttle(AdaptiveLimiter limiter, Millis now);

// The variant of update_limiter_on_throttle() for a limiter that concurrent runs share. Their
// attempts overlap and may be throttled before any rate has been measured. Does not reduce the rate
// again if the attempt started, at `now - attempt_duration`, before the last reduction.
AdaptiveLimiter update_limiter_on_shared_throttle(AdaptiveLimiter limiter, Millis now,
                                                  Millis attempt_duration);

// The new limiter state after a request for a token, and the time until a token is available.
struct AcquireResult {
  AdaptiveLimiter limiter;
  Millis delay{};  // Zero if the attempt may start.
};

// Consumes one token if `limiter` is enabled. If no token is available at time `now`, returns
// `limiter` unchanged and the positive delay after which the caller should try again.
AcquireResult try_acquire_token(const AdaptiveLimiter& limiter, Millis now);

// Returns the rate after CUBIC's multiplicative decrease from `peak_rate`.
double compute_throttled_rate(double peak_rate);

// Returns the value of the CUBIC growth function at `seconds_since_throttle`. It starts at
// compute_throttled_rate(peak_rate) and has its inflection point at `peak_rate`.
double compute_cubic_rate(double peak_rate, double seconds_since_throttle);

}  // namespace retry
