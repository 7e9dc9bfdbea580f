#include "backoff/adaptive_limiter.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace retry {
namespace {

constexpr double kRateSmoothingFactor = 0.8;
constexpr double kCubicBeta = 0.7;
constexpr double kCubicScale = 0.4;
constexpr double kMinFillRate = 0.5;
constexpr double kMinCapacity = 1;
constexpr double kWindowsPerSecond = 2;

double to_seconds(Millis time) { return time.count() / 1000; }

// Counts one response. If a new measurement window has started by `now`, adds the rate of the
// previous window to the moving average.
void update_measured_rate(AdaptiveLimiter& limiter, double now) {
  limiter.response_count += 1;
  const double window_start = std::floor(now * kWindowsPerSecond) / kWindowsPerSecond;
  if (window_start <= limiter.window_start_time) return;
  const double rate = limiter.response_count / (window_start - limiter.window_start_time);
  limiter.measured_rate =
      kRateSmoothingFactor * rate + (1 - kRateSmoothingFactor) * limiter.measured_rate;
  limiter.response_count = 0;
  limiter.window_start_time = window_start;
}

void refill_tokens(AdaptiveLimiter& limiter, double now) {
  const double added_tokens = limiter.fill_rate * (now - limiter.last_refill_time);
  limiter.tokens = std::min(limiter.capacity, limiter.tokens + added_tokens);
  limiter.last_refill_time = now;
}

// Sets the fill rate and the capacity to `requested_rate`, capped at twice the measured rate.
void set_fill_rate(AdaptiveLimiter& limiter, double requested_rate, double now) {
  const double rate = std::min(requested_rate, 2 * limiter.measured_rate);
  refill_tokens(limiter, now);
  limiter.fill_rate = std::max(rate, kMinFillRate);
  limiter.capacity = std::max(rate, kMinCapacity);
  limiter.tokens = std::min(limiter.tokens, limiter.capacity);
}

void reduce_rate(AdaptiveLimiter& limiter, double now) {
  limiter.peak_rate =
      limiter.enabled ? std::min(limiter.measured_rate, limiter.fill_rate) : limiter.measured_rate;
  limiter.last_throttle_time = now;
  limiter.enabled = true;
  set_fill_rate(limiter, compute_throttled_rate(limiter.peak_rate), now);
}

}  // namespace

double compute_throttled_rate(double peak_rate) { return kCubicBeta * peak_rate; }

double compute_cubic_rate(double peak_rate, double seconds_since_throttle) {
  const double seconds_after_peak =
      seconds_since_throttle - std::cbrt(peak_rate * (1 - kCubicBeta) / kCubicScale);
  return kCubicScale * seconds_after_peak * seconds_after_peak * seconds_after_peak + peak_rate;
}

AdaptiveLimiter update_limiter_on_success(AdaptiveLimiter limiter, Millis now) {
  const double time = to_seconds(now);
  update_measured_rate(limiter, time);
  set_fill_rate(limiter, compute_cubic_rate(limiter.peak_rate, time - limiter.last_throttle_time),
                time);
  return limiter;
}

AdaptiveLimiter update_limiter_on_throttle(AdaptiveLimiter limiter, Millis now) {
  update_measured_rate(limiter, to_seconds(now));
  reduce_rate(limiter, to_seconds(now));
  return limiter;
}

AdaptiveLimiter update_limiter_on_shared_throttle(AdaptiveLimiter limiter, Millis now,
                                                  Millis attempt_duration) {
  update_measured_rate(limiter, to_seconds(now));
  // The responses in the current, incomplete window give a lower bound on the rate.
  limiter.measured_rate =
      std::max(limiter.measured_rate, kWindowsPerSecond * std::max(1.0, limiter.response_count));
  const bool started_before_last_reduction =
      to_seconds(now - attempt_duration) < limiter.last_throttle_time;
  if (!limiter.enabled || !started_before_last_reduction) reduce_rate(limiter, to_seconds(now));
  return limiter;
}

AcquireResult try_acquire_token(const AdaptiveLimiter& limiter, Millis now) {
  if (!limiter.enabled) return {limiter};
  assert(limiter.fill_rate > 0);
  AdaptiveLimiter refilled = limiter;
  refill_tokens(refilled, to_seconds(now));
  if (refilled.tokens < 1) {
    return {limiter, Millis{std::ceil(1000 * (1 - refilled.tokens) / refilled.fill_rate)}};
  }
  refilled.tokens -= 1;
  return {refilled};
}

}  // namespace retry
