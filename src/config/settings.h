#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "config/hook_config.h"
#include "engine/classification.h"
#include "engine/strategy.h"
#include "io/stream_options.h"
#include "process/termination_config.h"
#include "report/events.h"
#include "scope/address.h"
#include "tools/shell/shell_line.h"

namespace retry {

// What an invocation of retry does. If the command line requests several actions, the later
// enumerator takes precedence.
enum class Action {
  run,
  plan,
  scope_status,
  scope_reset,
  list_profiles,
  short_help,
  full_help,
  version
};

// Returns true if `action` can be combined with any other option, because profiles and constraints
// are not evaluated for it.
inline bool ignores_other_options(Action action) { return action >= Action::list_profiles; }

inline constexpr std::uint64_t kUnlimitedAttempts = std::numeric_limits<std::uint64_t>::max();

// The options whose defaults depend on other options. resolve_settings() combines them into
// Settings::strategy.
struct StrategyOptions {
  const Policy* policy = nullptr;
  PolicyParameters parameters{};
  std::optional<std::uint64_t> max_attempts{};
  // The inner optional is empty for "--budget off".
  std::optional<std::optional<std::int64_t>> budget_capacity{};
  std::optional<std::int64_t> retry_cost{};
  std::optional<std::int64_t> throttle_cost{};
  std::optional<bool> adaptive{};
  bool coordinate = false;
  std::optional<Millis> probe_interval{};
  std::optional<std::uint64_t> breaker_threshold{};
  Millis breaker_cooldown = std::chrono::seconds{60};
  std::optional<Millis> start_interval{};  // The reciprocal of --rate.
  std::optional<std::uint64_t> concurrency{};
};

// The configuration of one invocation, from the command line, its profiles and the environment.
struct Settings {
  Action action = Action::run;
  std::vector<std::string> command{};  // With -c, the argv of the shell.
  std::optional<std::string> shell_line{};
  // These three are set only with -a, --profile or --config.
  std::optional<std::size_t> shell_line_index{};  // The index of LINE if `command` is `sh -c LINE`.
  std::vector<ShellCall> calls{};  // The simple commands of the shell line, or else `command`.
  std::vector<std::string> adapter_names{};  // The tool adapters that the profiles select.

  bool selects_profile_automatically = false;  // -a is specified.
  bool has_unrecognized_shell_line = false;    // -a found no profile for the shell line.
  std::vector<std::string> profile_names{};    // Profile names, in ascending priority.
  std::optional<std::string> config_path{};    // The path of --config.

  StrategyOptions strategy_options{};
  Strategy strategy{};
  Rules rules{};
  std::optional<std::uint64_t> seed{};

  std::optional<Millis> timeout{};
  TerminationConfig termination{};
  bool kills_leftovers = false;
  HookConfig hooks{};
  StreamOptions streams{};

  std::optional<std::string> scope{};
  std::optional<StoreAddress> store{};

  Verbosity verbosity = Verbosity::normal;
  std::optional<std::string> message{};
  std::optional<std::string> report_path{};
  std::optional<std::string> events_path{};
  bool emits_github_annotations = false;
  bool prints_json = false;
};

// Returns true if `outcome` is a success that ends the run. It does not consider --check, which may
// still change the verdict.
inline bool is_final_success(const Settings& settings, const Outcome& outcome) {
  return settings.strategy.required_success_count == 1 &&
         classify_outcome(settings.rules, outcome).verdict == Verdict::success;
}

}  // namespace retry
