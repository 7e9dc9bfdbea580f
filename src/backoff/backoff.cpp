#include "backoff/backoff.h"

#include <algorithm>
#include <cassert>

namespace retry {
namespace {

// A general policy's default maximum is raised to at least this multiple of the base delay, so that
// a large base delay can still double three times.
constexpr double kMinDefaultMaxDelayRatio = 8;

// Returns `unused_value` if there is no `default_value`, which means that the policy does not use
// the parameter. Otherwise returns `requested`, or `default_value` if that is std::nullopt.
template <class T>
T resolve_parameter(const std::optional<T>& requested, const std::optional<T>& default_value,
                    T unused_value) {
  return default_value ? requested.value_or(*default_value) : std::move(unused_value);
}

}  // namespace

const Policy* find_policy(std::string_view name) {
  const auto policies = list_policies();
  const auto found = std::ranges::find(policies, name, &Policy::name);
  return found == policies.end() ? nullptr : &*found;
}

const Policy& infer_policy(const PolicyParameters& requested) {
  if (requested.delays && requested.delays->size() > 1) return *find_policy("sequence");
  if (requested.delays && !requested.factor && !requested.max_delay)
    return *find_policy("constant");
  return *find_policy("exponential");
}

Backoff make_backoff(const Policy& policy, const PolicyParameters& requested) {
  assert(!requested.delays || !requested.delays->empty());
  const PolicyParameters& defaults = policy.defaults;
  Backoff backoff{
      .policy = &policy,
      .delays = resolve_parameter(requested.delays, defaults.delays, {Millis{}}),
      .min_delay = resolve_parameter(requested.min_delay, defaults.min_delay, {}),
      .max_delay = resolve_parameter(requested.max_delay, defaults.max_delay, kUnlimited),
      .factor = resolve_parameter(requested.factor, defaults.factor, 1.0),
      .jitter = resolve_parameter(requested.jitter, defaults.jitter, {}),
      .base_exponent = resolve_parameter(requested.base_exponent, defaults.base_exponent, {}),
      .throttle_delay = resolve_parameter(requested.throttle_delay, defaults.throttle_delay, {}),
      .throttle_jitter = resolve_parameter(requested.jitter, policy.throttle_jitter, {}),
  };
  if (!policy.is_sdk_policy && !requested.max_delay) {
    const Millis scaled_delay =
        std::min(kMinDefaultMaxDelayRatio * backoff.delays.front(), kMaxDuration);
    backoff.max_delay = std::max({backoff.max_delay, scaled_delay, backoff.min_delay});
  }
  return backoff;
}

Millis compute_next_delay(const Backoff& backoff, BackoffProgress& progress, Throttled throttled,
                          double random_value) {
  assert(backoff.policy != nullptr);
  assert(random_value >= 0 && random_value <= kMaxRandomValue);
  const DelayContext context{++progress.retry_count, progress.previous_delay,
                             throttled == Throttled::yes, random_value};
  progress.previous_delay = backoff.policy->formula(backoff, context);
  return *progress.previous_delay;
}

Millis compute_first_delay(Backoff backoff) {
  assert(backoff.policy != nullptr);
  backoff.jitter = {};
  return backoff.policy->formula(backoff, DelayContext{});
}

JavaRandom make_jitter_generator(const Policy& policy, std::uint64_t seed) {
  return policy.uses_java_seed ? JavaRandom::create_from_seed(seed)
                               : JavaRandom::create_from_mixed_seed(seed);
}

}  // namespace retry
