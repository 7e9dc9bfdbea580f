#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backoff/random.h"
#include "util/duration.h"

namespace retry {

// The randomization of a delay, as set by --jitter.
struct Jitter {
  // The interval from which the jittered value of a delay D is sampled.
  enum class Kind {
    none,      // Exactly D.
    full,      // [0, D].
    equal,     // [D/2, D].
    percent,   // D plus or minus a percentage of D.
    additive,  // D plus up to a fixed duration.
  };
  Kind kind = Kind::none;
  double percent = 0;     // Maximum deviation of percentage jitter.
  Millis max_increase{};  // Maximum increase of additive jitter.
};

// The parameters that the user requested, or a policy's defaults. A policy uses exactly those
// parameters for which it has a default.
struct PolicyParameters {
  std::optional<std::vector<Millis>> delays{};
  std::optional<Millis> min_delay{};
  std::optional<Millis> max_delay{};
  std::optional<double> factor{};
  std::optional<Jitter> jitter{};
  std::optional<std::uint32_t> base_exponent{};
  std::optional<Millis> throttle_delay{};
};

struct Backoff;

// The inputs of a delay formula that vary between retries.
struct DelayContext {
  std::uint64_t retry_number = 1;          // 1 for the first retry.
  std::optional<Millis> previous_delay{};  // std::nullopt for the first retry.
  bool throttled = false;                  // Whether the last verdict was Verdict::throttle.
  double random_value = 0;                 // In [0, kMaxRandomValue].
};

// Computes one delay. A formula must be non-decreasing in `random_value` and `previous_delay`, so
// that the random values 0 and kMaxRandomValue yield the minimum and the maximum delay.
using DelayFormula = Millis (*)(const Backoff&, const DelayContext&);

// The forms of --jitter that a policy accepts.
enum class JitterForms { any, percent, full_or_equal, only_none, unused };

// A named delay formula with its default parameters.
struct Policy {
  std::string_view name;
  std::string_view summary;
  DelayFormula formula = nullptr;
  PolicyParameters defaults{};
  JitterForms jitter_forms = JitterForms::any;
  bool is_sdk_policy = false;  // Reproduces the formula and defaults of a published SDK.
  bool honors_amazon_retry_after = false;  // Honors the x-amz-retry-after header.
  bool accepts_delay_list = false;         // Accepts more than one value for --delay.
  bool includes_attempt_duration =
      false;                    // The delay is measured from the start of the previous attempt.
  bool uses_java_seed = false;  // --seed is applied unmixed, as in java.util.Random.
  bool is_adaptive = false;     // Enables the adaptive rate limiter by default.
  std::optional<Jitter> throttle_jitter{};  // The default jitter after a throttled attempt.

  // Defaults for the attempt limit and the retry budget; std::nullopt selects the global default.
  std::optional<std::uint64_t> max_attempts{};
  std::optional<std::int64_t> budget_capacity{};
  std::optional<std::int64_t> retry_cost{};
  std::optional<std::int64_t> throttle_cost{};
};

// Returns all built-in policies. They have static storage duration.
std::span<const Policy> list_policies();

// Returns nullptr if no policy is called `name`.
const Policy* find_policy(std::string_view name);

// Returns the policy that `requested` implies when --policy is not specified.
const Policy& infer_policy(const PolicyParameters& requested);

// A policy with all of its parameters resolved.
struct Backoff {
  const Policy* policy = nullptr;
  std::vector<Millis> delays;  // Never empty. The first element is the base delay.
  Millis min_delay{};
  Millis max_delay{};
  double factor = 1;
  Jitter jitter;
  std::uint32_t base_exponent = 0;
  Millis throttle_delay{};
  Jitter throttle_jitter;
};

// Merges `requested` with the defaults of `policy`, ignoring parameters that `policy` does not use.
// The caller must check that `min_delay` does not exceed `max_delay` in the result.
Backoff make_backoff(const Policy& policy, const PolicyParameters& requested);

// A run's position in the sequence of delays.
struct BackoffProgress {
  std::uint64_t retry_count = 0;
  std::optional<Millis> previous_delay{};
};

// Whether the attempt before a delay had Verdict::throttle.
enum class Throttled { no, yes };

// Returns the delay before the next retry and advances `progress`. `random_value`, in
// [0, kMaxRandomValue], determines the jitter.
Millis compute_next_delay(const Backoff& backoff, BackoffProgress& progress, Throttled throttled,
                          double random_value);

// Returns the delay before the first retry, without jitter.
Millis compute_first_delay(Backoff backoff);

// Returns the generator of random values for compute_next_delay(). `seed` is mixed unless
// `policy.uses_java_seed` is set.
JavaRandom make_jitter_generator(const Policy& policy, std::uint64_t seed);

}  // namespace retry
