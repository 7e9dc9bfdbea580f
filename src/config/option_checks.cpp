#include "config/option_checks.h"

#include <algorithm>
#include <cassert>
#include <format>
#include <string_view>

#include "engine/delay_plan.h"

namespace retry {
namespace {

// Returns `message` if `condition` is false, and otherwise an empty string.
std::string check_condition(bool condition, std::string_view message) {
  return std::string{condition ? "" : message};
}

const Policy& get_selected_policy(const Settings& settings) {
  assert(settings.strategy_options.policy != nullptr);
  return *settings.strategy_options.policy;
}

// Like check_condition(), with the name of `policy` as the subject of `message`.
std::string check_policy_condition(const Policy& policy, bool condition, std::string_view message) {
  return condition ? "" : std::format("the {} policy {}", policy.name, message);
}

// A policy uses exactly those parameters for which it has a default.
template <class Value>
std::string check_policy_uses(const Settings& settings,
                              std::optional<Value> PolicyParameters::* parameter) {
  const Policy& policy = get_selected_policy(settings);
  return check_policy_condition(policy, (policy.defaults.*parameter).has_value(),
                                "does not use this option; omit it or change --policy");
}

bool is_scope_action(Action action) {
  return action == Action::scope_status || action == Action::scope_reset;
}

}  // namespace

std::string check_policy_accepts_delays(const Settings& settings) {
  const Policy& policy = get_selected_policy(settings);
  const auto& delays = settings.strategy_options.parameters.delays;
  if (!policy.defaults.delays || !delays) {
    return check_policy_uses(settings, &PolicyParameters::delays);
  }
  return check_policy_condition(policy, delays->size() == 1 || policy.accepts_delay_list,
                                "accepts one delay; for a list use --policy sequence");
}

std::string check_policy_accepts_jitter(const Settings& settings) {
  using enum Jitter::Kind;
  const Policy& policy = get_selected_policy(settings);
  const auto& jitter = settings.strategy_options.parameters.jitter;
  if (!policy.defaults.jitter || !jitter) {
    return check_policy_uses(settings, &PolicyParameters::jitter);
  }
  const Jitter::Kind kind = jitter->kind;
  switch (policy.jitter_forms) {
    case JitterForms::percent:
      return check_policy_condition(policy, kind == none || kind == percent,
                                    "accepts none or a percentage");
    case JitterForms::full_or_equal:
      return check_policy_condition(policy, kind != percent && kind != additive,
                                    "accepts none, full or equal");
    case JitterForms::only_none:
      return check_policy_condition(policy, kind == none, "accepts only none");
    case JitterForms::any:
    case JitterForms::unused:
      break;
  }
  return "";
}

std::string check_policy_uses_min_delay(const Settings& settings) {
  return check_policy_uses(settings, &PolicyParameters::min_delay);
}

std::string check_policy_uses_max_delay(const Settings& settings) {
  return check_policy_uses(settings, &PolicyParameters::max_delay);
}

std::string check_policy_uses_factor(const Settings& settings) {
  return check_policy_uses(settings, &PolicyParameters::factor);
}

std::string check_policy_uses_base_exponent(const Settings& settings) {
  return check_policy_uses(settings, &PolicyParameters::base_exponent);
}

std::string check_policy_uses_throttle_delay(const Settings& settings) {
  return check_policy_uses(settings, &PolicyParameters::throttle_delay);
}

std::string check_has_budget(const Settings& settings) {
  const auto capacity = settings.strategy_options.budget_capacity.value_or(
      get_selected_policy(settings).budget_capacity);
  return check_condition(capacity.has_value(), "requires --budget N");
}

std::string check_has_breaker(const Settings& settings) {
  return check_condition(settings.strategy_options.breaker_threshold.has_value(),
                         "requires --breaker N");
}

std::string check_has_coordination(const Settings& settings) {
  return check_condition(settings.strategy_options.coordinate, "requires --coordinate");
}

std::string check_has_retry_after(const Settings& settings) {
  return check_condition(settings.streams.retry_after, "requires --retry-after");
}

std::string check_has_throttle_rule(const Settings& settings) {
  const bool has_rule =
      std::ranges::contains(settings.rules.list, Verdict::throttle, &Rule::verdict);
  return check_condition(
      has_rule || settings.action != Action::run || settings.strategy_options.adaptive == false,
      "no rule classifies a failure as a throttle; add --throttle-on, --throttle-on-output or a "
      "tool's profile");
}

std::string check_has_no_check_command(const Settings& settings) {
  return check_condition(!settings.hooks.check, "cannot be combined with --check");
}

std::string check_has_info_action(const Settings& settings) {
  return check_condition(settings.action != Action::run, "requires --plan or --scope-status");
}

std::string check_plan_is_within_limit(const Settings& settings) {
  return check_condition(settings.action != Action::plan ||
                             settings.strategy.max_attempts <= kMaxPlannedDelayCount + 1,
                         "--plan covers at most 1000000 delays; lower --attempts or use forever");
}

std::string check_repeat_condition_has_no_check_command(const Settings& settings) {
  return check_condition(
      !settings.hooks.check || !settings.rules.repeat_condition,
      "--check replaces the exit status that --until and --while test; use only one");
}

std::string check_scope_has_gate(const Settings& settings) {
  const GateConfig& gate_config = settings.strategy.gate_config;
  return check_condition(
      !settings.scope || is_scope_action(settings.action) || gate_config.budget ||
          gate_config.can_delay_attempt(),
      "--scope has no state to share; add --rate N/D, --concurrency N, --budget N, "
      "--adaptive, --coordinate or --breaker N");
}

std::string check_scope_action_has_scope(const Settings& settings) {
  return check_condition(settings.scope || !is_scope_action(settings.action),
                         "--scope-status and --scope-reset require --scope NAME");
}

std::string check_concurrency_has_scope(const Settings& settings) {
  return check_condition(settings.scope || !settings.strategy_options.concurrency,
                         "--concurrency applies across runs; add --scope NAME");
}

std::string check_coordination_has_scope(const Settings& settings) {
  return check_condition(settings.scope || !settings.strategy_options.coordinate,
                         "--coordinate applies across runs; add --scope NAME");
}

std::string check_breaker_has_scope(const Settings& settings) {
  return check_condition(settings.scope || !settings.strategy_options.breaker_threshold,
                         "--breaker applies across runs; add --scope NAME");
}

std::string check_store_has_no_password(const Settings& settings) {
  return check_condition(
      !settings.store || !has_password(*settings.store),
      "ps would expose this password; set the address in RETRY_STORE or a profile");
}

}  // namespace retry
