// The formulas of the general policies, which do not reproduce an SDK.
#include <algorithm>
#include <cassert>
#include <utility>

#include "backoff/formulas.h"

namespace retry::formulas {
namespace {

// Returns the lower and upper bound of the jittered value of `delay`, before clamping.
std::pair<Millis, Millis> compute_jitter_interval(const Backoff& backoff, Millis delay) {
  const Jitter& jitter = backoff.jitter;
  switch (jitter.kind) {
    case Jitter::Kind::full:
      return {Millis{}, delay};
    case Jitter::Kind::equal:
      return {delay / 2, delay};
    case Jitter::Kind::percent:
      return {delay * (100 - jitter.percent) / 100, delay * (100 + jitter.percent) / 100};
    case Jitter::Kind::additive:
      return {std::min(delay, backoff.max_delay - jitter.max_increase),
              delay + jitter.max_increase};
    case Jitter::Kind::none:
      return {delay, delay};
  }
  std::unreachable();
}

Millis clamp_delay(const Backoff& backoff, Millis delay) {
  assert(backoff.min_delay <= backoff.max_delay);
  return std::clamp(delay, backoff.min_delay, backoff.max_delay);
}

// Samples the jitter interval of `delay` at `context.random_value`. Clamping the interval instead
// of the sample keeps delays uniformly distributed at `min_delay` and `max_delay`.
Millis apply_jitter(const Backoff& backoff, const DelayContext& context, Millis delay) {
  const auto [interval_min, interval_max] =
      compute_jitter_interval(backoff, clamp_delay(backoff, delay));
  const Millis low = clamp_delay(backoff, interval_min);
  const Millis high = clamp_delay(backoff, interval_max);
  return std::min(high, low + (high - low) * context.random_value);
}

}  // namespace

Millis compute_exponential_delay(const Backoff& backoff, const DelayContext& context) {
  return apply_jitter(backoff, context,
                      backoff.delays.front() * compute_growth_multiplier(backoff.factor, context));
}

Millis compute_linear_delay(const Backoff& backoff, const DelayContext& context) {
  return apply_jitter(backoff, context,
                      backoff.delays.front() * static_cast<double>(context.retry_number));
}

Millis compute_fibonacci_delay(const Backoff& backoff, const DelayContext& context) {
  // Even with a base delay of 1 ns, term 100 exceeds kMaxDuration.
  constexpr std::uint64_t kMaxTermCount = 100;
  const std::uint64_t term_count = std::min(context.retry_number, kMaxTermCount);
  double term = 1;
  double previous_term = 0;
  for (std::uint64_t index = 1; index < term_count; ++index) {
    previous_term = std::exchange(term, term + previous_term);
  }
  return apply_jitter(backoff, context, backoff.delays.front() * term);
}

Millis compute_sequence_delay(const Backoff& backoff, const DelayContext& context) {
  assert(context.retry_number >= 1 && !backoff.delays.empty());
  const auto index = std::min<std::uint64_t>(context.retry_number, backoff.delays.size()) - 1;
  return apply_jitter(backoff, context, backoff.delays[index]);
}

// Samples between the base delay and three times the previous delay.
Millis compute_decorrelated_delay(const Backoff& backoff, const DelayContext& context) {
  const Millis low = std::max(backoff.delays.front(), backoff.min_delay);
  const Millis high = std::max(low, 3 * context.previous_delay.value_or(low));
  return std::min(backoff.max_delay, low + (high - low) * context.random_value);
}

}  // namespace retry::formulas
