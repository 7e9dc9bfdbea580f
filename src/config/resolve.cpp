#include "config/resolve.h"

#include <algorithm>
#include <cassert>
#include <format>

#include "config/option_checks.h"
#include "config/settings.h"
#include "os/environment.h"
#include "util/error.h"
#include "util/format.h"

namespace retry {
namespace {

constexpr std::uint64_t kDefaultMaxAttempts = 5;

Backoff resolve_backoff(const Policy& policy, const Settings& settings) {
  PolicyParameters parameters = settings.strategy_options.parameters;
  // A profile may set a delay list or a jitter form that `policy` does not accept. It is ignored.
  if (parameters.delays && !check_policy_accepts_delays(settings).empty()) {
    parameters.delays.reset();
  }
  if (parameters.jitter && !check_policy_accepts_jitter(settings).empty()) {
    parameters.jitter.reset();
  }
  Backoff backoff = make_backoff(policy, parameters);
  if (backoff.min_delay > backoff.max_delay) {
    throw Error{
        std::format("--min-delay {} exceeds --max-delay {}; lower the minimum or raise the maximum",
                    format_duration(backoff.min_delay), format_duration(backoff.max_delay))};
  }
  return backoff;
}

void resolve_strategy(const Policy& policy, Settings& settings) {
  const StrategyOptions& options = settings.strategy_options;
  Strategy& strategy = settings.strategy;
  strategy.backoff = resolve_backoff(policy, settings);

  const std::uint64_t max_attempts = options.max_attempts.value_or(
      policy.max_attempts.value_or(strategy.deadline ? kUnlimitedAttempts : kDefaultMaxAttempts));
  if (max_attempts != kUnlimitedAttempts) strategy.max_attempts = max_attempts;
}

GateConfig resolve_gate_config(const Policy& policy, const Settings& settings) {
  const StrategyOptions& options = settings.strategy_options;
  GateConfig gate_config{.is_shared = settings.scope.has_value(),
                         .is_adaptive = options.adaptive.value_or(policy.is_adaptive),
                         .start_interval = options.start_interval,
                         .concurrency = options.concurrency};
  if (const auto capacity = options.budget_capacity.value_or(policy.budget_capacity)) {
    BudgetConfig& budget = gate_config.budget.emplace(BudgetConfig{*capacity});
    budget.retry_cost = options.retry_cost.value_or(policy.retry_cost.value_or(budget.retry_cost));
    budget.throttle_cost =
        options.throttle_cost.value_or(policy.throttle_cost.value_or(budget.throttle_cost));
  }
  if (options.coordinate) {
    gate_config.probe_interval =
        options.probe_interval.value_or(compute_first_delay(settings.strategy.backoff));
  }
  if (options.breaker_threshold) {
    gate_config.breaker = {*options.breaker_threshold, options.breaker_cooldown};
  }
  return gate_config;
}

// Raises a --max-delay that comes from a profile to at least the --delay and --min-delay of the
// command line. A policy's default maximum is raised in the same way.
void raise_profile_max_delay(PolicyParameters& parameters,
                             std::span<const Assignment> command_line_options) {
  const auto is_on_command_line = [&](std::string_view name) {
    return std::ranges::any_of(command_line_options, [name](const Assignment& assignment) {
      return assignment.option->get_primary_name() == name;
    });
  };
  if (!parameters.max_delay || is_on_command_line("--max-delay")) return;
  if (parameters.delays && is_on_command_line("--delay")) {
    assert(!parameters.delays->empty());
    parameters.max_delay = std::max(*parameters.max_delay, std::ranges::max(*parameters.delays));
  }
  if (is_on_command_line("--min-delay")) {
    parameters.max_delay = std::max(parameters.max_delay, parameters.min_delay);
  }
}

// Iterates in reverse, so that an error quotes the last value of a repeated option, which is the
// effective one.
void enforce_prerequisites(const Settings& settings,
                           std::span<const Assignment> command_line_options) {
  for (std::size_t index = command_line_options.size(); index-- > 0;) {
    const auto& [option, source, value] = command_line_options[index];
    const std::string message = run_check(option->constraints.prerequisite, settings);
    if (message.empty()) continue;
    throw Error{option->is_flag() ? std::format("{}: {}", source, message)
                                  : format_value_error(source, value, message)};
  }
}

void reject_conflicts(const Settings& settings) {
  for (const Option* option : list_options()) {
    const std::string message = run_check(option->constraints.conflict, settings);
    if (!message.empty()) throw Error{message};
  }
}

}  // namespace

void resolve_settings(Settings& settings, std::span<const Assignment> command_line_options) {
  StrategyOptions& options = settings.strategy_options;
  if (options.policy == nullptr) options.policy = &infer_policy(options.parameters);
  enforce_prerequisites(settings, command_line_options);
  raise_profile_max_delay(options.parameters, command_line_options);
  resolve_strategy(*options.policy, settings);
  settings.strategy.gate_config = resolve_gate_config(*options.policy, settings);

  settings.streams.captures_stdout = settings.hooks.uses_variable(kStdoutVariable);
  settings.streams.captures_stderr = settings.hooks.uses_variable(kStderrVariable);

  reject_conflicts(settings);
  if (const auto address = get_environment_variable("RETRY_STORE");
      address && settings.scope && !settings.store) {
    apply_assignment({find_option("--store"), "RETRY_STORE", *address}, settings);
  }
}

}  // namespace retry
