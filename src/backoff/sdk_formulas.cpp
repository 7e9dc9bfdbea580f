// The delay formulas of published SDKs, including their rounding behavior.
#include <algorithm>
#include <limits>

#include "backoff/formulas.h"

namespace retry::formulas {

// Implements RetryExponential of the Azure Storage Client 1.7, without its integer overflow at high
// retry counts.
Millis compute_azure_storage_delay(const Backoff& backoff, const DelayContext& context) {
  double increment = backoff.delays.front().count();
  if (const double percent = backoff.jitter.percent; percent > 0) {
    increment = scale_to_integer_range(std::floor(increment * ((100 - percent) / 100)),
                                       std::floor(increment * ((100 + percent) / 100)) - 1,
                                       context.random_value);
  }
  return std::min(
      backoff.min_delay + Millis{(compute_growth_multiplier(2, context) - 1) * increment},
      backoff.max_delay);
}

// Implements ExponentialBackoffRetryPolicy of the Azure IoT Operations SDK for .NET.
Millis compute_azure_iot_delay(const Backoff& backoff, const DelayContext& context) {
  constexpr double kMaxExponent = 32;
  constexpr Millis kMinJitteredDelay{50};
  constexpr double kTicksPerMillisecond = 10'000;  // A .NET TimeSpan truncates to ticks.

  const double exponent = backoff.base_exponent + static_cast<double>(context.retry_number);
  const Millis delay =
      std::min(Millis{std::exp2(std::min(exponent, kMaxExponent))}, backoff.max_delay);
  const double percent = backoff.jitter.percent;
  if (percent == 0 || delay < kMinJitteredDelay) return delay;

  const double scale = scale_to_integer_range(100 - percent, 100 + percent, context.random_value);
  return Millis{std::floor(delay.count() * scale / 100 * kTicksPerMillisecond) /
                kTicksPerMillisecond};
}

// Implements the exponential backoff of Camunda's Zeebe client, which multiplies the previous
// delay, including its jitter, by `factor`.
Millis compute_zeebe_delay(const Backoff& backoff, const DelayContext& context) {
  const Millis scaled_delay =
      context.previous_delay.value_or(backoff.delays.front()) * backoff.factor;
  const double delay =
      std::max(std::min(backoff.max_delay, scaled_delay), backoff.min_delay).count();
  const double max_jitter = delay * (backoff.jitter.percent / 100);
  return Millis{std::round(delay + (context.random_value * (2 * max_jitter) - max_jitter))};
}

// Implements gRPC's connection backoff. Returns the interval between the start times of two
// attempts; the engine subtracts the duration of the failed attempt.
Millis compute_grpc_delay(const Backoff& backoff, const DelayContext& context) {
  const Millis interval =
      std::min(backoff.delays.front() * compute_growth_multiplier(backoff.factor, context),
               backoff.max_delay);
  if (context.retry_number == 1) return backoff.delays.front();
  return interval * (1 + (2 * context.random_value - 1) * backoff.jitter.percent / 100);
}

// Implements the backoff of the AWS SDK for Java 2. The result is an integer number of milliseconds
// in the range of a Java int.
Millis compute_aws_delay(const Backoff& backoff, const DelayContext& context) {
  constexpr double kMaxGrowthMultiplier = 0x1p28;
  constexpr Millis kMaxJavaIntDelay{std::numeric_limits<std::int32_t>::max()};

  const Millis base_delay = context.throttled ? backoff.throttle_delay : backoff.delays.front();
  const Millis scaled_delay =
      base_delay * std::min(compute_growth_multiplier(2, context), kMaxGrowthMultiplier);
  const double ceiling =
      std::floor(std::min({scaled_delay, backoff.max_delay, kMaxJavaIntDelay}).count());
  const double half_ceiling = std::floor(ceiling / 2);
  switch ((context.throttled ? backoff.throttle_jitter : backoff.jitter).kind) {
    case Jitter::Kind::full:
      return Millis{scale_to_integer_range(0, ceiling - 1, context.random_value)};
    case Jitter::Kind::equal:
      return Millis{half_ceiling + scale_to_integer_range(0, half_ceiling, context.random_value)};
    default:
      return Millis{ceiling};
  }
}

}  // namespace retry::formulas
