#include "cli/profile_selection.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "config/profile_catalog.h"
#include "tools/program.h"
#include "tools/registry.h"
#include "tools/shell/syntax.h"
#include "util/error.h"

namespace retry {

namespace {

Program find_called_program(const ShellCall& call) {
  return find_program(remove_command_prefixes(call.argv).argv);
}

// Sets `settings.calls` to the simple commands of the shell line, or else to `command` itself.
void find_calls(const std::optional<std::string>& shell_line,
                const std::vector<std::string>& command, const ProfileCatalog& catalog,
                Settings& settings) {
  if (shell_line) {
    settings.calls = parse_shell_line(*shell_line, command).value_or(std::vector<ShellCall>{});
    return;
  }
  // A shell that has its own profile is a tool like any other.
  const Program program = find_program(command);
  const auto invocation =
      program.name.empty() ? std::nullopt : find_shell_invocation(command, program.index);
  if (!invocation || !catalog.find_program_profiles(program.name).empty()) {
    settings.calls.push_back({command});
    return;
  }
  settings.shell_line_index = invocation->line_index;
  settings.calls = parse_shell_line(command[invocation->line_index], invocation->arguments)
                       .value_or(std::vector<ShellCall>{});
}

// Returns the calls that determine the profile. Those inside $(...) count only if no other call has
// a profile.
std::vector<ShellCall> list_main_calls(const std::vector<ShellCall>& calls,
                                       const ProfileCatalog& catalog) {
  std::vector<ShellCall> outer_calls = calls;
  if (std::erase_if(outer_calls, [](const ShellCall& call) { return call.is_in_substitution; }) ==
      0) {
    return calls;
  }
  const auto has_profile = [&catalog](const ShellCall& call) {
    return !catalog.find_program_profiles(find_called_program(call).name).empty();
  };
  return std::ranges::any_of(outer_calls, has_profile) ? outer_calls : calls;
}

// Returns the profiles that -a selects for `calls`. Returns none if the calls have different
// profiles, because one tool's rules would misclassify another tool's errors.
std::vector<Profile> find_automatic_profiles(const std::vector<ShellCall>& calls,
                                             const ProfileCatalog& catalog) {
  std::vector<Profile> selected;
  for (const ShellCall& call : calls) {
    std::vector<Profile> profiles = catalog.find_program_profiles(find_called_program(call).name);
    if (profiles.empty()) continue;
    if (!selected.empty() && selected.back().name != profiles.back().name) return {};
    selected = std::move(profiles);
  }
  return selected;
}

// Appends the profiles in `names` to `profiles`, so that they override the profiles of -a. An
// earlier occurrence of the same profile is removed.
void add_named_profiles(const std::vector<std::string>& names, const ProfileCatalog& catalog,
                        std::vector<Profile>& profiles) {
  for (const std::string& name : names) {
    Profile named_profile = catalog.get_profile(name);
    std::erase_if(profiles, [&named_profile](const Profile& profile) {
      return profile.name == named_profile.name && profile.origin == named_profile.origin;
    });
    profiles.push_back(std::move(named_profile));
  }
}

// Returns true if `rule` is unreliable for a command with several calls. There, the exit status
// may belong to another program, and one call's success does not imply that of the whole command.
bool requires_single_call(const Rule& rule) {
  if (rule.kind != Rule::Kind::profile_rule && rule.kind != Rule::Kind::option) return false;
  return rule.verdict == Verdict::success ||
         (rule.verdict == Verdict::permanent && rule.patterns.empty() && !rule.needs_response());
}

// Returns the adapter that provides the response headers if no profile has a "headers" key, or an
// empty string if no rule requires them.
std::string infer_header_adapter(const Settings& settings) {
  const auto rule = std::ranges::find_if(settings.rules.list, &Rule::needs_response);
  if (rule == settings.rules.list.end() || settings.action != Action::run) return {};
  for (const ShellCall& call : settings.calls) {
    const std::string_view name = find_adapter_name(find_called_program(call).name);
    if (is_header_adapter(name)) return std::string{name};
  }
  if (settings.streams.retry_after) return {};
  throw Error{"rule '" + rule->name + "' of profile " + rule->profile +
              " requires response headers; if the command prints them, add "
              R"("headers": "output" or "stderr" to the profile)"};
}

}  // namespace

std::vector<Profile> apply_selected_profiles(const Settings& command_line_settings,
                                             const std::vector<std::string>& command,
                                             Settings& settings) {
  assert(settings.calls.empty() && settings.rules.list.empty());
  const auto& shell_line = command_line_settings.shell_line;
  const std::vector<std::string>& names = command_line_settings.profile_names;
  const ProfileCatalog catalog(command_line_settings.config_path);
  find_calls(shell_line, command, catalog, settings);
  const std::vector<ShellCall> main_calls = list_main_calls(settings.calls, catalog);

  std::vector<Profile> profiles;
  if (command_line_settings.selects_profile_automatically) {
    profiles = find_automatic_profiles(main_calls, catalog);
    settings.has_unrecognized_shell_line =
        (shell_line || settings.shell_line_index) && profiles.empty();
  }
  add_named_profiles(names, catalog, profiles);
  for (const Profile& profile : profiles) apply_profile(profile, settings);
  if (main_calls.size() > 1 ||
      (!main_calls.empty() && find_called_program(main_calls.front()).has_unknown_arguments)) {
    // A profile that --profile names keeps all its rules.
    std::erase_if(settings.rules.list, [&names](const Rule& rule) {
      return requires_single_call(rule) && !std::ranges::contains(names, rule.profile);
    });
  }
  return profiles;
}

void select_tool_adapters(const std::vector<Profile>& profiles, Settings& settings) {
  std::optional<std::string> header_source;
  for (const Profile& profile : profiles) {
    if (profile.header_source) {
      header_source = profile.header_source;
    } else if (profile.origin == ProfileOrigin::built_in &&
               find_adapter_name(profile.name) == profile.name) {
      settings.adapter_names.push_back(profile.name);
    }
  }
  const std::string source = header_source ? *header_source : infer_header_adapter(settings);
  if (is_header_adapter(source)) settings.adapter_names.push_back(source);
  // With an adapter, stderr may still have headers, as after `curl -D /dev/stderr`.
  if (source == "stderr" || is_header_adapter(source))
    settings.streams.headers = HeaderSource::on_stderr;
}

}  // namespace retry
