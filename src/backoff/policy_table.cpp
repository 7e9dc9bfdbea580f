// The table of built-in policies and their default parameters.
#include <array>

#include "backoff/formulas.h"

namespace retry {
namespace {

using namespace std::chrono_literals;
using Delays = std::vector<Millis>;

constexpr Jitter kNoJitter{};
constexpr Jitter kFullJitter{Jitter::Kind::full};
constexpr Jitter kEqualJitter{Jitter::Kind::equal};

constexpr Jitter make_percent_jitter(double percent) { return {Jitter::Kind::percent, percent}; }

// Returns the defaults of a general policy. std::nullopt for `jitter` or `factor` means that the
// policy does not use that parameter.
PolicyParameters make_general_defaults(Millis max_delay, std::optional<Jitter> jitter = kNoJitter,
                                       std::optional<double> factor = {}) {
  return {.delays = Delays{1s},
          .min_delay = 0s,
          .max_delay = max_delay,
          .factor = factor,
          .jitter = jitter};
}

// Returns `policy` with the settings that all AWS retry modes share. `delay` and `throttle_delay`
// are the base delays after a failed and after a throttled attempt.
Policy make_aws_policy(Policy policy, Millis delay, Millis throttle_delay) {
  policy.formula = formulas::compute_aws_delay;
  policy.defaults = {.delays = Delays{delay},
                     .max_delay = 20s,
                     .jitter = kFullJitter,
                     .throttle_delay = throttle_delay};
  policy.jitter_forms = JitterForms::full_or_equal;
  policy.is_sdk_policy = true;
  policy.honors_amazon_retry_after = true;
  policy.budget_capacity = 500;
  return policy;
}

}  // namespace

std::span<const Policy> list_policies() {
  static const std::array policies{
      Policy{.name = "exponential",
             .summary = "each delay is a multiple of the previous one",
             .formula = formulas::compute_exponential_delay,
             .defaults = make_general_defaults(60s, make_percent_jitter(20), 2)},
      Policy{.name = "constant",
             .summary = "the same delay before every retry",
             .formula = formulas::compute_sequence_delay,
             .defaults = make_general_defaults(kUnlimited)},
      Policy{.name = "linear",
             .summary = "1, 2, 3, 4, ... times the base delay",
             .formula = formulas::compute_linear_delay,
             .defaults = make_general_defaults(60s)},
      Policy{.name = "fibonacci",
             .summary = "1, 1, 2, 3, 5, ... times the base delay",
             .formula = formulas::compute_fibonacci_delay,
             .defaults = make_general_defaults(60s)},
      Policy{.name = "sequence",
             .summary = "the delays listed in --delay; the last repeats",
             .formula = formulas::compute_sequence_delay,
             .defaults = make_general_defaults(kUnlimited),
             .accepts_delay_list = true},
      Policy{.name = "decorrelated",
             .summary = "random, up to three times the previous delay",
             .formula = formulas::compute_decorrelated_delay,
             .defaults = make_general_defaults(60s, std::nullopt),
             .jitter_forms = JitterForms::unused},
      Policy{.name = "azure-storage",
             .summary = "RetryExponential of the Azure Storage Client 1.7",
             .formula = formulas::compute_azure_storage_delay,
             .defaults = {.delays = Delays{30s},
                          .min_delay = 3s,
                          .max_delay = 90s,
                          .jitter = make_percent_jitter(20)},
             .jitter_forms = JitterForms::percent,
             .is_sdk_policy = true,
             .max_attempts = 4},
      Policy{.name = "azure-iot",
             .summary = "the backoff of the Azure IoT Operations SDK",
             .formula = formulas::compute_azure_iot_delay,
             .defaults = {.max_delay = 60s, .jitter = make_percent_jitter(5), .base_exponent = 6},
             .jitter_forms = JitterForms::percent,
             .is_sdk_policy = true},
      Policy{.name = "rabbitmq",
             .summary = "the recovery delays of the RabbitMQ Java client",
             .formula = formulas::compute_sequence_delay,
             .defaults = {.delays = Delays{2s, 3s, 5s, 8s, 13s, 21s, 34s}, .jitter = kNoJitter},
             .jitter_forms = JitterForms::only_none,
             .is_sdk_policy = true,
             .accepts_delay_list = true},
      Policy{.name = "zeebe",
             .summary = "the backoff of the Camunda Zeebe client",
             .formula = formulas::compute_zeebe_delay,
             .defaults = {.delays = Delays{0s},
                          .min_delay = 50ms,
                          .max_delay = 5s,
                          .factor = 1.6,
                          .jitter = make_percent_jitter(10)},
             .jitter_forms = JitterForms::percent,
             .is_sdk_policy = true,
             .uses_java_seed = true},
      Policy{.name = "grpc",
             .summary = "gRPC connection backoff",
             .formula = formulas::compute_grpc_delay,
             .defaults = {.delays = Delays{1s},
                          .max_delay = 120s,
                          .factor = 1.6,
                          .jitter = make_percent_jitter(20)},
             .jitter_forms = JitterForms::percent,
             .is_sdk_policy = true,
             .includes_attempt_duration = true},
      make_aws_policy({.name = "aws-standard",
                       .summary = "AWS SDK standard mode, with its retry budget",
                       .throttle_jitter = kFullJitter,
                       .max_attempts = 3,
                       .retry_cost = 14},
                      50ms, 1s),
      make_aws_policy({.name = "aws-legacy",
                       .summary = "AWS SDK legacy mode, where throttles cost no tokens",
                       .throttle_jitter = kEqualJitter,
                       .max_attempts = 4,
                       .throttle_cost = 0},
                      100ms, 500ms),
      make_aws_policy({.name = "aws-adaptive",
                       .summary = "AWS SDK adaptive mode, with its rate limiter",
                       .is_adaptive = true,
                       .throttle_jitter = kFullJitter,
                       .max_attempts = 3,
                       .retry_cost = 14},
                      50ms, 1s),
  };
  return policies;
}

}  // namespace retry
