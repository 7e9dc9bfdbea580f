#include <set>

#include "support/random_generator.h"
#include "support/settings.h"
#include "support/testing.h"

namespace retry::test {
namespace {

using DelaySeconds = std::vector<double>;

// Returns the first `count` delays for `options` in seconds, rounded to milliseconds.
DelaySeconds compute_first_delays(std::string_view options, std::size_t count,
                                  double random_value = 0.5) {
  const Backoff backoff = parse_strategy(options).backoff;
  BackoffProgress progress;
  DelaySeconds delays(count);
  for (double& delay : delays) {
    delay = std::round(compute_next_delay(backoff, progress, Throttled::no, random_value).count()) /
            1000;
  }
  return delays;
}

// Returns the minimum and maximum delay before retry `retry_number`, in seconds.
DelaySeconds compute_delay_range(std::string_view options, std::size_t retry_number) {
  return {compute_first_delays(options, retry_number, 0).back(),
          compute_first_delays(options, retry_number, kMaxRandomValue).back()};
}

TEST_CASE("compute_next_delay: follows the formula of each general policy") {
  CHECK(compute_first_delays("-j none", 8) == DelaySeconds{1, 2, 4, 8, 16, 32, 60, 60});
  CHECK(compute_first_delays("-j none -d 100ms --factor 3", 3) == DelaySeconds{0.1, 0.3, 0.9});
  CHECK(compute_first_delays("-p constant", 3) == DelaySeconds{1, 1, 1});
  CHECK(compute_first_delays("-p linear -d 25 --max-delay 60", 4) == DelaySeconds{25, 50, 60, 60});
  CHECK(compute_first_delays("-p fibonacci", 7) == DelaySeconds{1, 1, 2, 3, 5, 8, 13});
  CHECK(compute_first_delays("-d 1,500,2", 4) == DelaySeconds{1, 500, 2, 2});
  CHECK(compute_first_delays("-p decorrelated", 5, kMaxRandomValue) ==
        DelaySeconds{3, 9, 27, 60, 60});
  CHECK(compute_first_delays("-p decorrelated", 2, 0) == DelaySeconds{1, 1});
}

TEST_CASE("option --jitter: samples the interval of each jitter kind") {
  CHECK(compute_delay_range("-d 10 -j full", 1) == DelaySeconds{0, 10});
  CHECK(compute_delay_range("-d 10 -j equal", 1) == DelaySeconds{5, 10});
  CHECK(compute_delay_range("-d 10 -j 20%", 1) == DelaySeconds{8, 12});
  CHECK(compute_delay_range("-d 10 -j 3", 1) == DelaySeconds{10, 13});
  CHECK(compute_delay_range("", 1) == DelaySeconds{0.8, 1.2});
}

TEST_CASE("option --jitter: clamps the interval to --min-delay and --max-delay before sampling") {
  CHECK(compute_delay_range("", 20) == DelaySeconds{48, 60});
  CHECK(compute_delay_range("-j 5s", 20) == DelaySeconds{55, 60});
  CHECK(compute_delay_range("-j 5m --min-delay 2", 20) == DelaySeconds{2, 60});
  CHECK(compute_delay_range("-d 10 -j full --min-delay 4", 1) == DelaySeconds{4, 10});
  CHECK(compute_first_delays("", 20, 0.5).back() == 54);
}

TEST_CASE("make_backoff: raises only a default maximum to 8 times the base delay") {
  CHECK(compute_first_delays("-d 90s --factor 2 -j none", 5) ==
        DelaySeconds{90, 180, 360, 720, 720});
  CHECK(compute_first_delays("-d 5s --factor 4 -j none", 3) == DelaySeconds{5, 20, 60});
  CHECK(compute_first_delays("-p fibonacci -d 10s", 7) == DelaySeconds{10, 10, 20, 30, 50, 80, 80});
  CHECK(parse_strategy("-p decorrelated -d 1m").backoff.max_delay == std::chrono::minutes{8});
  CHECK(parse_strategy("-p linear -d 36500d").backoff.max_delay == kMaxDuration);
  CHECK(parse_strategy("-p grpc -d 1m").backoff.max_delay == std::chrono::minutes{2});
  CHECK(compute_first_delays("-p linear --min-delay 5m", 1) == DelaySeconds{300});
  CHECK(compute_first_delays("-j none -d 5m --max-delay 1m", 1) == DelaySeconds{60});
}

TEST_CASE("infer_policy: selects the policy from the parameters") {
  const auto infer_policy_name = [](std::string_view options) {
    return parse_strategy(options).backoff.policy->name;
  };
  CHECK(infer_policy_name("") == "exponential");
  CHECK(infer_policy_name("-d 5") == "constant");
  CHECK(infer_policy_name("-d 5,6") == "sequence");
  CHECK(infer_policy_name("-d 5 --factor 3") == "exponential");
  CHECK(infer_policy_name("-d 5 --max-delay 1m") == "exponential");
}

// Returns random parameters for `policy`.
PolicyParameters generate_policy_parameters(const Policy& policy, RandomGenerator& generator) {
  const auto generate_duration = [&] {
    return Millis{static_cast<double>(generator.next_log_uniform(3'000'000'000'000))};
  };
  const Millis first_limit = generate_duration();
  const Millis second_limit = generate_duration();
  using enum Jitter::Kind;
  Jitter jitter{generator.pick_one({none, full, equal, percent, additive})};
  if (policy.jitter_forms == JitterForms::percent) jitter.kind = percent;
  if (policy.jitter_forms == JitterForms::only_none) jitter.kind = none;
  if (jitter.kind == percent) jitter.percent = static_cast<double>(generator.next_integer(100));
  if (jitter.kind == additive) jitter.max_increase = generate_duration();
  return {.delays = std::vector{generate_duration(), generate_duration()},
          .min_delay = std::min(first_limit, second_limit),
          .max_delay = std::max(first_limit, second_limit),
          .factor = 1 + static_cast<double>(generator.next_log_uniform(9990)) / 10,
          .jitter = jitter,
          .base_exponent = static_cast<std::uint32_t>(generator.next_log_uniform(UINT32_MAX)),
          .throttle_delay = generate_duration()};
}

// Returns the delay bounds that the manual specifies, computed independently of the formulas.
std::pair<Millis, Millis> compute_documented_delay_range(const Backoff& backoff) {
  const Millis max_delay = std::min(backoff.max_delay, 2 * kMaxDuration);
  if (backoff.policy->jitter_forms != JitterForms::percent ||
      backoff.policy->name == "azure-storage") {
    return {backoff.min_delay, max_delay};
  }
  const double jitter_fraction = backoff.jitter.percent / 100;
  return {backoff.min_delay * (1 - jitter_fraction) - Millis{1},
          max_delay * (1 + jitter_fraction) + Millis{1}};
}

TEST_CASE("compute_next_delay: stays in the documented range for random parameters") {
  RandomGenerator generator(1);
  for (const Policy& policy : list_policies()) {
    for (int iteration = 0; iteration < 300; ++iteration) {
      const Backoff backoff = make_backoff(policy, generate_policy_parameters(policy, generator));
      const auto [min_delay, max_delay] = compute_documented_delay_range(backoff);
      BackoffProgress progress;
      bool is_in_range = true;
      for (int retry_number = 0; retry_number < 40; ++retry_number) {
        if (retry_number > 20) {
          progress.retry_count += generator.next_log_uniform(1'000'000'000'000);
        }
        const auto throttled = generator.next_double() < 0.2 ? Throttled::yes : Throttled::no;
        BackoffProgress min_progress = progress;
        BackoffProgress max_progress = progress;
        const Millis delay =
            compute_next_delay(backoff, progress, throttled, generator.next_double());
        const bool ignores_max_delay = policy.name == "grpc" && progress.retry_count == 1;
        is_in_range =
            is_in_range && delay >= Millis{} && delay >= min_delay &&
            (delay <= max_delay || ignores_max_delay) &&
            delay >= compute_next_delay(backoff, min_progress, throttled, 0) &&
            delay <= compute_next_delay(backoff, max_progress, throttled, kMaxRandomValue);
      }
      CAPTURE(policy.name, iteration);
      REQUIRE(is_in_range);
    }
  }
}

TEST_CASE("compute_next_delay: a million delays stay in range and cover every decile") {
  for (const Policy& policy : list_policies()) {
    const Backoff backoff = make_backoff(policy, {});
    BackoffProgress min_progress;
    BackoffProgress max_progress;
    BackoffProgress random_progress;
    JavaRandom random = make_jitter_generator(policy, 7);
    for (int retry_number = 0; retry_number < 1000; ++retry_number) {
      compute_next_delay(backoff, min_progress, Throttled::no, 0);
      compute_next_delay(backoff, max_progress, Throttled::no, kMaxRandomValue);
      compute_next_delay(backoff, random_progress, Throttled::no, random.next_double());
    }
    const Millis low = min_progress.previous_delay.value();
    const Millis high = max_progress.previous_delay.value();
    unsigned decile_mask = 0;
    bool is_in_range = high > Millis{};
    while (random_progress.retry_count < 1'000'000) {
      const Millis delay =
          compute_next_delay(backoff, random_progress, Throttled::no, random.next_double());
      is_in_range = is_in_range && delay >= low && delay <= high;
      if (is_in_range && high > low) {
        decile_mask |= 1U << static_cast<unsigned>(9.99 * ((delay - low) / (high - low)));
      }
    }
    CAPTURE(policy.name);
    CHECK(is_in_range);
    // If the delay at retry 1000 does not depend on the random value, `low` equals `high` and no
    // decile is recorded.
    CHECK(decile_mask == (high > low ? 0x3FFU : 0U));
  }
}

TEST_CASE("JavaRandom: mixed consecutive seeds produce first values in every decile") {
  std::set<int> deciles;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    deciles.insert(static_cast<int>(10 * JavaRandom::create_from_mixed_seed(seed).next_double()));
  }
  CHECK(deciles.size() == 10);
}

}  // namespace
}  // namespace retry::test
