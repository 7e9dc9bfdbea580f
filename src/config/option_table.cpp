// The option table. Each row has an option's names, value kind, value name, help text, setter and
// constraints.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "config/option.h"
#include "config/option_checks.h"
#include "config/settings.h"
#include "config/value_parsers.h"
#include "util/error.h"
#include "util/strings.h"

namespace retry {
namespace {

using Text = std::string_view;

constexpr std::string_view kStdinModes = "auto|inherit";
constexpr std::string_view kStdoutModes = "auto|live|once";
constexpr std::string_view kFailedStdoutModes = "drop|stderr";
constexpr std::string_view kMatchStreams = "stdout|stderr|both";
constexpr std::string_view kAnnotationFormats = "none|github";

// `uncounted_attempt_count` is the number of attempts that the value in `text` excludes: 0 for
// --attempts and 1 for --retries.
ParseResult<void> set_max_attempts(Settings& settings, Text text,
                                   std::uint64_t uncounted_attempt_count) {
  const auto count = parse_attempt_count(text, 1 - uncounted_attempt_count);
  if (!count) return std::unexpected{count.error()};
  settings.strategy_options.max_attempts =
      *count ? **count + uncounted_attempt_count : kUnlimitedAttempts;
  return {};
}

ParseResult<void> set_budget_capacity(Settings& settings, Text text) {
  const auto capacity = parse_count_or_off(text, 0);
  if (!capacity) return std::unexpected{capacity.error()};
  settings.strategy_options.budget_capacity.emplace(*capacity);
  return {};
}

ParseResult<void> add_profile_name(Settings& settings, Text text) {
  auto name = parse_text(trim_whitespace(text));
  if (!name) return std::unexpected{name.error()};
  settings.profile_names.push_back(*std::move(name));
  return {};
}

ParseResult<void> add_status_rule(Settings& settings, Text text, const char* name,
                                  Verdict verdict) {
  const auto statuses = parse_status_set(text);
  if (!statuses) return std::unexpected{statuses.error()};
  settings.rules.list.push_back(
      {.name = name, .kind = Rule::Kind::option, .verdict = verdict, .exit_statuses = *statuses});
  return {};
}

ParseResult<void> add_output_rule(Settings& settings, Text text, const char* name, Verdict verdict,
                                  Rule::Kind kind = Rule::Kind::option) {
  const auto pattern = parse_pattern(text);
  if (!pattern) return std::unexpected{pattern.error()};
  settings.rules.list.push_back(
      {.name = name, .kind = kind, .verdict = verdict, .patterns = {*pattern}});
  settings.streams.has_user_patterns = true;
  return {};
}

ParseResult<void> set_repeat_condition(Settings& settings, Text text, RepeatCondition::Kind kind) {
  const auto statuses = parse_status_set(text);
  if (!statuses) return std::unexpected{statuses.error()};
  settings.rules.repeat_condition = {kind, *statuses};
  return {};
}

// If `text` is "false", restores the normal verbosity only if the current one is `verbosity`.
ParseResult<void> set_verbosity(Settings& settings, Text text, Verbosity verbosity) {
  const auto is_enabled = parse_boolean(text);
  if (!is_enabled) return std::unexpected{is_enabled.error()};
  if (*is_enabled) {
    settings.verbosity = verbosity;
  } else if (settings.verbosity == verbosity) {
    settings.verbosity = Verbosity::normal;
  }
  return {};
}

// Of two different actions, selects the later enumerator. They conflict unless that action ignores
// other options.
ParseResult<void> set_action(Settings& settings, Text text, Action action) {
  const auto is_enabled = parse_boolean(text);
  if (!is_enabled) return std::unexpected{is_enabled.error()};
  if (!*is_enabled) return {};
  const Action selected_action = std::max(settings.action, action);
  if (settings.action != Action::run && settings.action != action &&
      !ignores_other_options(selected_action)) {
    return std::unexpected{"use only one of --plan, --scope-status and --scope-reset"};
  }
  settings.action = selected_action;
  return {};
}

// clang-format off
constexpr std::array kCommandOptions{
  Option{"-a,--auto", ValueKind::none, "",
    "apply the profile of the command's program, if one exists",
    [](Settings& settings, Text text) { return assign(settings.selects_profile_automatically, parse_boolean(text)); },
    {.is_allowed_in_profile = false}},
  Option{"-c,--command", ValueKind::text, "LINE",
    "run the shell line LINE in bash, with errexit and pipefail; the remaining arguments are its positional parameters",
    [](Settings& settings, Text text) { return assign(settings.shell_line, parse_text(text)); },
    {.is_secret = true, .is_allowed_in_profile = false, .ends_options = true}},
};

constexpr std::array kLimitOptions{
  Option{"-n,--attempts,-t,--times", ValueKind::number, "N",
    "maximum number of attempts, or forever (default: the policy's limit, else forever with a deadline, else 5)",
    [](Settings& settings, Text text) { return set_max_attempts(settings, text, 0); }},
  Option{"--retries", ValueKind::number, "N",
    "maximum number of retries; equivalent to --attempts N+1",
    [](Settings& settings, Text text) { return set_max_attempts(settings, text, 1); }},
  Option{"--timeout", ValueKind::number, "D",
    "terminate an attempt after D",
    [](Settings& settings, Text text) { return assign(settings.timeout, parse_timeout(text)); }},
  Option{"--idle-timeout", ValueKind::number, "D",
    "terminate an attempt that writes no output for D",
    [](Settings& settings, Text text) { return assign(settings.streams.idle_timeout, parse_timeout(text)); }},
  Option{"--deadline", ValueKind::number, "D",
    "end the run after D; also terminates a running attempt",
    [](Settings& settings, Text text) { return assign(settings.strategy.deadline, parse_timeout(text)); }},
  Option{"--signal", ValueKind::signal, "SIG",
    "signal that terminates an attempt (default: TERM)",
    [](Settings& settings, Text text) { return assign(settings.termination.signal, parse_signal(text)); }},
  Option{"--kill-after", ValueKind::number, "D",
    "timeout between the termination signal and SIGKILL (default: 5s)",
    [](Settings& settings, Text text) { return assign(settings.termination.kill_after, parse_duration(text)); }},
  Option{"--kill-leftovers", ValueKind::none, "",
    "also terminate the leftover processes of a failed attempt",
    [](Settings& settings, Text text) { return assign(settings.kills_leftovers, parse_boolean(text)); }},
};

constexpr std::array kBackoffOptions{
  Option{"-p,--policy", ValueKind::policy, "NAME",
    "backoff policy (default: exponential; constant if only one --delay is specified; sequence for a list)",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.policy, parse_policy(text)); }},
  Option{"-d,--delay", ValueKind::number_list, "D[,D...]",
    "base delay, or a list of delays",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.parameters.delays, parse_duration_list(text)); },
    {.prerequisite = check_policy_accepts_delays}},
  Option{"--min-delay", ValueKind::number, "D",
    "minimum delay",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.parameters.min_delay, parse_duration(text)); },
    {.prerequisite = check_policy_uses_min_delay}},
  Option{"--max-delay", ValueKind::number, "D",
    "maximum delay",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.parameters.max_delay, parse_duration(text)); },
    {.prerequisite = check_policy_uses_max_delay}},
  Option{"--factor", ValueKind::number, "X",
    "multiplier from one delay to the next",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.parameters.factor, parse_factor(text)); },
    {.prerequisite = check_policy_uses_factor}},
  Option{"-j,--jitter", ValueKind::number, "SPEC",
    "randomise the delays: none, full, equal, a percentage such as 20%, or the maximum duration to add",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.parameters.jitter, parse_jitter(text)); },
    {.prerequisite = check_policy_accepts_jitter}},
  Option{"--base-exponent", ValueKind::number, "N",
    "azure-iot: the first delay is 2^(N+1) ms",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.parameters.base_exponent, parse_count(text, 0, UINT32_MAX)); },
    {.prerequisite = check_policy_uses_base_exponent}},
  Option{"--throttle-delay", ValueKind::number, "D",
    "aws-*: base delay after a throttle",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.parameters.throttle_delay, parse_duration(text)); },
    {.prerequisite = check_policy_uses_throttle_delay}},
  Option{"--seed", ValueKind::number, "N",
    "random seed, for reproducible jitter",
    [](Settings& settings, Text text) { return assign(settings.seed, parse_seed(text)); }},
  Option{"--reset-after", ValueKind::number, "D",
    "reset the backoff after an attempt that ran for at least D",
    [](Settings& settings, Text text) { return assign(settings.strategy.reset_after, parse_timeout(text)); }},
  Option{"--plan", ValueKind::none, "",
    "print the delays and exit",
    [](Settings& settings, Text text) { return set_action(settings, text, Action::plan); },
    {.conflict = check_plan_is_within_limit, .is_allowed_in_profile = false}},
};

constexpr std::array kRuleOptions{
  Option{"--success-on", ValueKind::status_set, "CODES",
    "classify these exit statuses as success, in addition to 0",
    [](Settings& settings, Text text) { return add_status_rule(settings, text, "success-on", Verdict::success); },
    {.prerequisite = check_has_no_check_command}},
  Option{"--success-on-output", ValueKind::pattern, "REGEX",
    "classify a failure as success if its output matches REGEX",
    [](Settings& settings, Text text) { return add_output_rule(settings, text, "success-on-output", Verdict::success); },
    {.prerequisite = check_has_no_check_command}},
  Option{"--until-output", ValueKind::pattern, "REGEX",
    "success requires an output line that matches REGEX",
    [](Settings& settings, Text text) { return add_output_rule(settings, text, "until-output", Verdict::retry, Rule::Kind::required); }},
  Option{"--fail-on-output", ValueKind::pattern, "REGEX",
    "success requires that no output line matches REGEX",
    [](Settings& settings, Text text) { return add_output_rule(settings, text, "fail-on-output", Verdict::retry, Rule::Kind::forbidden); }},
  Option{"--stop-on", ValueKind::status_set, "CODES",
    "classify these exit statuses as permanent failures, which end the run",
    [](Settings& settings, Text text) { return add_status_rule(settings, text, "stop-on", Verdict::permanent); }},
  Option{"--stop-on-output", ValueKind::pattern, "REGEX",
    "classify a failure as permanent if its output matches REGEX",
    [](Settings& settings, Text text) { return add_output_rule(settings, text, "stop-on-output", Verdict::permanent); }},
  Option{"--throttle-on", ValueKind::status_set, "CODES",
    "classify these exit statuses as throttles",
    [](Settings& settings, Text text) { return add_status_rule(settings, text, "throttle-on", Verdict::throttle); }},
  Option{"--throttle-on-output", ValueKind::pattern, "REGEX",
    "classify a failure as a throttle if its output matches REGEX",
    [](Settings& settings, Text text) { return add_output_rule(settings, text, "throttle-on-output", Verdict::throttle); }},
  Option{"--retry-on", ValueKind::status_set, "CODES",
    "retry only these exit statuses, and timeouts",
    [](Settings& settings, Text text) { return add_status_rule(settings, text, "retry-on", Verdict::retry); },
    {.prerequisite = check_has_no_check_command}},
  Option{"--retry-on-output", ValueKind::pattern, "REGEX",
    "retry only failures whose output matches REGEX, and timeouts; for exit status 0, see --fail-on-output",
    [](Settings& settings, Text text) { return add_output_rule(settings, text, "retry-on-output", Verdict::retry); },
    {.prerequisite = check_has_no_check_command}},
  Option{"-u,--until", ValueKind::number_list, "CODES",
    "repeat until the exit status is in CODES",
    [](Settings& settings, Text text) { return set_repeat_condition(settings, text, RepeatCondition::Kind::until_status); }},
  Option{"-w,--while", ValueKind::number_list, "CODES",
    "repeat while the exit status is in CODES",
    [](Settings& settings, Text text) { return set_repeat_condition(settings, text, RepeatCondition::Kind::while_status); }},
  Option{"--check", ValueKind::text, "CMD",
    "classify each attempt by the exit status of the shell line CMD: 0 is success, 255 is permanent, any other is retried",
    [](Settings& settings, Text text) { return assign(settings.hooks.check, parse_text(text)); },
    {.conflict = check_repeat_condition_has_no_check_command}},
  Option{"--match", ValueKind::choice, kMatchStreams,
    "streams that the patterns and --retry-after are matched against (default: both)",
    [](Settings& settings, Text text) { return assign(settings.streams.match, parse_enum<Stream>(text, kMatchStreams)); }},
  Option{"--consecutive", ValueKind::number, "N",
    "require N consecutive successful attempts",
    [](Settings& settings, Text text) { return assign(settings.strategy.required_success_count, parse_count(text, 1)); }},
  Option{"--retry-after", ValueKind::none, "",
    "apply server hints in the output: Retry-After and the rate-limit headers",
    [](Settings& settings, Text text) { return assign(settings.streams.retry_after, parse_boolean(text)); }},
  Option{"--max-retry-after", ValueKind::number, "D",
    "end the run if a server hint exceeds D (default: 15m)",
    [](Settings& settings, Text text) { return assign(settings.strategy.max_retry_after, parse_duration(text)); },
    {.prerequisite = check_has_retry_after}},
};

constexpr std::array kStreamOptions{
  Option{"--stdin", ValueKind::choice, kStdinModes,
    "auto replays the same input to every attempt; inherit disables replay",
    [](Settings& settings, Text text) { return assign(settings.streams.stdin_mode, parse_enum<StdinMode>(text, kStdinModes)); }},
  Option{"--stdout", ValueKind::choice, kStdoutModes,
    "live writes every attempt's stdout, once only the last attempt's; auto is live for a terminal, a job log or a stdout shared with stderr",
    [](Settings& settings, Text text) { return assign(settings.streams.stdout_mode, parse_enum<StdoutMode>(text, kStdoutModes)); }},
  Option{"-o,--output", ValueKind::path, "FILE",
    "write stdout to FILE, only on success",
    [](Settings& settings, Text text) { return assign(settings.streams.output_file, parse_output_path(text)); }},
  Option{"--failed-stdout", ValueKind::choice, kFailedStdoutModes,
    "discard an earlier attempt's buffered stdout, or write it to stderr (default: drop; stderr for a container's own stdout)",
    [](Settings& settings, Text text) { return assign(settings.streams.show_failed_stdout, parse_enum<bool>(text, kFailedStdoutModes)); }},
  Option{"--max-spool", ValueKind::number, "SIZE",
    "maximum size of buffered input or output; an attempt that exceeds it is not retried (default: 4GiB, less if free space is low)",
    [](Settings& settings, Text text) { return assign(settings.streams.max_spool, parse_size(text)); }},
};

constexpr std::array kReportingOptions{
  Option{"-q,--quiet", ValueKind::none, "",
    "print only retry's own errors",
    [](Settings& settings, Text text) { return set_verbosity(settings, text, Verbosity::quiet); }},
  Option{"-v,--verbose", ValueKind::none, "",
    "print every decision with its rule",
    [](Settings& settings, Text text) { return set_verbosity(settings, text, Verbosity::verbose); }},
  Option{"-m,--message", ValueKind::text, "TEXT",
    "name of the run in messages, reports and events",
    [](Settings& settings, Text text) { return assign(settings.message, parse_text(text)); }},
  Option{"--silent-success", ValueKind::none, "",
    "write stderr and logs only if the run fails",
    [](Settings& settings, Text text) { return assign(settings.streams.silent_success, parse_boolean(text)); }},
  Option{"--report", ValueKind::path, "FILE",
    "write a JSON summary of the run to FILE",
    [](Settings& settings, Text text) { return assign(settings.report_path, parse_output_path(text)); }},
  Option{"--events", ValueKind::path, "FILE",
    "append one line of JSON to FILE for each event",
    [](Settings& settings, Text text) { return assign(settings.events_path, parse_output_path(text)); }},
  Option{"--annotate", ValueKind::choice, kAnnotationFormats,
    "also report failed attempts as workflow warnings",
    [](Settings& settings, Text text) { return assign(settings.emits_github_annotations, parse_enum<bool>(text, kAnnotationFormats)); }},
  Option{"--on-retry", ValueKind::text, "CMD",
    "run the shell line CMD after a failure that will be retried; its exit status 255 ends the run",
    [](Settings& settings, Text text) { return assign(settings.hooks.on_retry, parse_text(text)); }},
  Option{"--on-give-up", ValueKind::text, "CMD",
    "run the shell line CMD if the run gives up",
    [](Settings& settings, Text text) { return assign(settings.hooks.on_give_up, parse_text(text)); }},
  Option{"--hook-timeout", ValueKind::number, "D",
    "terminate a hook or a check after D (default: 5m)",
    [](Settings& settings, Text text) { return assign(settings.hooks.timeout, parse_timeout(text)); }},
};

constexpr std::array kScopeOptions{
  Option{"--budget", ValueKind::number, "N",
    "retry budget of N tokens, which retries consume and successes refill; or off (default: 500 for aws-*, else off)",
    set_budget_capacity},
  Option{"--retry-cost", ValueKind::number, "N",
    "tokens that a retry consumes (default: 5; 14 for aws-standard and aws-adaptive)",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.retry_cost, parse_token_count(text)); },
    {.prerequisite = check_has_budget}},
  Option{"--throttle-cost", ValueKind::number, "N",
    "tokens that a retry after a throttle consumes (default: 5; 0 for aws-legacy)",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.throttle_cost, parse_token_count(text)); },
    {.prerequisite = check_has_budget}},
  Option{"--adaptive", ValueKind::none, "",
    "limit the rate of attempts after a throttle",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.adaptive, parse_boolean(text)); },
    {.prerequisite = check_has_throttle_rule}},
  Option{"--rate", ValueKind::text, "N/D",
    "start at most N attempts per D, at even intervals, as in 50/s or 1/2m; or off",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.start_interval, parse_rate(text)); }},
  Option{"--concurrency", ValueKind::number, "N",
    "run at most N of the scope's attempts concurrently, and queue the others; or off",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.concurrency, parse_count_or_off(text, 1, kMaxConcurrency)); },
    {.conflict = check_concurrency_has_scope}},
  Option{"--scope", ValueKind::text, "NAME",
    "share these limits, the outage state and the breaker with every run in scope NAME",
    [](Settings& settings, Text text) { return assign(settings.scope, parse_text(text)); },
    {.conflict = check_scope_has_gate, .rejects_option_as_value = true}},
  Option{"--store", ValueKind::path, "ADDRESS",
    "store for scope state: a directory, redis://HOST, rediss://HOST or unix://PATH (default: $RETRY_STORE, else ~/.local/state/retry)",
    [](Settings& settings, Text text) { return assign(settings.store, parse_store_option(text)); },
    {.exposure = check_store_has_no_password, .is_secret = true, .rejects_option_as_value = true}},
  Option{"--coordinate", ValueKind::none, "",
    "during an outage, skip retries while another run probes the service",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.coordinate, parse_boolean(text)); },
    {.conflict = check_coordination_has_scope}},
  Option{"--probe-interval", ValueKind::number, "D",
    "interval between probes (default: the first delay)",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.probe_interval, parse_duration(text)); },
    {.prerequisite = check_has_coordination}},
  Option{"--breaker", ValueKind::number, "N",
    "after N consecutive failures, reject new runs with exit status 75; or off",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.breaker_threshold, parse_count_or_off(text, 1)); },
    {.conflict = check_breaker_has_scope}},
  Option{"--breaker-cooldown", ValueKind::number, "D",
    "keep the breaker open for D, then admit one run (default: 60s)",
    [](Settings& settings, Text text) { return assign(settings.strategy_options.breaker_cooldown, parse_duration(text)); },
    {.prerequisite = check_has_breaker}},
  Option{"--scope-status", ValueKind::none, "",
    "print the scope state and exit",
    [](Settings& settings, Text text) { return set_action(settings, text, Action::scope_status); },
    {.conflict = check_scope_action_has_scope, .is_allowed_in_profile = false}},
  Option{"--scope-reset", ValueKind::none, "",
    "reset the scope state and exit",
    [](Settings& settings, Text text) { return set_action(settings, text, Action::scope_reset); },
    {.conflict = check_scope_action_has_scope, .is_allowed_in_profile = false}},
};

constexpr std::array kGeneralOptions{
  Option{"--profile", ValueKind::profile, "NAME",
    "apply the options and rules of a profile: ci, cron, service, a tool's or a user-defined one; repeatable",
    add_profile_name,
    {.is_allowed_in_profile = false}},
  Option{"--config", ValueKind::path, "FILE",
    "config file with user-defined profiles (default: $RETRY_CONFIG, else ~/.config/retry/config.json)",
    [](Settings& settings, Text text) { return assign(settings.config_path, parse_path(text)); },
    {.is_allowed_in_profile = false}},
  Option{"--list-profiles", ValueKind::none, "",
    "print the name of every profile",
    [](Settings& settings, Text text) { return set_action(settings, text, Action::list_profiles); },
    {.is_allowed_in_profile = false}},
  Option{"--json", ValueKind::none, "",
    "print --plan or --scope-status as JSON",
    [](Settings& settings, Text text) { return assign(settings.prints_json, parse_boolean(text)); },
    {.prerequisite = check_has_info_action, .is_allowed_in_profile = false}},
  Option{"-h", ValueKind::none, "",
    "print the most common options",
    [](Settings& settings, Text text) { return set_action(settings, text, Action::short_help); },
    {.is_allowed_in_profile = false}},
  Option{"--help", ValueKind::none, "",
    "print all options",
    [](Settings& settings, Text text) { return set_action(settings, text, Action::full_help); },
    {.is_allowed_in_profile = false}},
  Option{"-V,--version", ValueKind::none, "",
    "print the version",
    [](Settings& settings, Text text) { return set_action(settings, text, Action::version); },
    {.is_allowed_in_profile = false}},
};
// clang-format on

constexpr std::array kOptionGroups{
    OptionGroup{"Command", kCommandOptions},
    OptionGroup{"Attempt limits and timeouts", kLimitOptions},
    OptionGroup{"Backoff", kBackoffOptions},
    OptionGroup{"Classification of attempts", kRuleOptions},
    OptionGroup{"Input and output", kStreamOptions},
    OptionGroup{"Messages, reports and hooks", kReportingOptions},
    OptionGroup{"Load limits and scopes", kScopeOptions},
    OptionGroup{"Profiles and help", kGeneralOptions},
};

}  // namespace

std::span<const OptionGroup> list_option_groups() { return kOptionGroups; }

}  // namespace retry
