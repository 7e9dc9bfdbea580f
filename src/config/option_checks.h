#pragma once

#include <string>

#include "config/settings.h"

// The ConstraintCheck functions of the option table. Each returns an error message if the condition
// in its name is false, and otherwise an empty string.

namespace retry {

// Prerequisites. The checks on the policy require that `settings.strategy_options.policy` is set.
std::string check_policy_accepts_delays(const Settings& settings);
std::string check_policy_accepts_jitter(const Settings& settings);
std::string check_policy_uses_min_delay(const Settings& settings);
std::string check_policy_uses_max_delay(const Settings& settings);
std::string check_policy_uses_factor(const Settings& settings);
std::string check_policy_uses_base_exponent(const Settings& settings);
std::string check_policy_uses_throttle_delay(const Settings& settings);
std::string check_has_budget(const Settings& settings);
std::string check_has_breaker(const Settings& settings);
std::string check_has_coordination(const Settings& settings);
std::string check_has_retry_after(const Settings& settings);
std::string check_has_throttle_rule(const Settings& settings);
std::string check_has_no_check_command(const Settings& settings);
std::string check_has_info_action(const Settings& settings);

// Conflicts.
std::string check_plan_is_within_limit(const Settings& settings);
std::string check_repeat_condition_has_no_check_command(const Settings& settings);
std::string check_scope_has_gate(const Settings& settings);
std::string check_scope_action_has_scope(const Settings& settings);
std::string check_concurrency_has_scope(const Settings& settings);
std::string check_coordination_has_scope(const Settings& settings);
std::string check_breaker_has_scope(const Settings& settings);

// Exposure of secrets.
std::string check_store_has_no_password(const Settings& settings);

}  // namespace retry
