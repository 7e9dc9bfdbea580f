#include "cli/command_line.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "cli/argument_parser.h"
#include "cli/profile_selection.h"
#include "config/profile.h"
#include "config/resolve.h"
#include "tools/shell/shell_command.h"
#include "util/error.h"

namespace retry {
namespace {

// Applies `options` to `settings`. Their rules take priority over the existing ones.
void apply_command_line_options(const std::vector<Assignment>& options, Settings& settings) {
  const std::size_t first_index = settings.rules.list.size();
  for (const Assignment& assignment : options) {
    apply_assignment(assignment, settings);
    const std::string message = run_check(assignment.option->constraints.exposure, settings);
    if (!message.empty()) throw Error{assignment.source + ": " + message};
  }
  prioritize_rules(settings.rules, first_index, "");
}

// The command line selects the profiles but must also override them, so its options are applied a
// second time, on top of the profiles. `command_line_settings` is the result of the first pass.
Settings make_settings_with_profiles(const Settings& command_line_settings,
                                     const ParsedArguments& arguments) {
  Settings settings;
  const std::vector<Profile> profiles =
      apply_selected_profiles(command_line_settings, arguments.command, settings);
  apply_command_line_options(arguments.options, settings);
  select_tool_adapters(profiles, settings);
  settings.profile_names.clear();
  for (const Profile& profile : profiles) {
    if (!std::ranges::contains(settings.profile_names, profile.name)) {
      settings.profile_names.push_back(profile.name);
    }
  }
  return settings;
}

// Returns the argv that executes `line`. Throws Error if `arguments` starts with an option of retry
// although `line` cannot reference its positional parameters.
std::vector<std::string> make_shell_line_command(const std::string& line,
                                                 const std::vector<std::string>& arguments) {
  if (!arguments.empty() && !line.contains('$') &&
      find_option(arguments[0].substr(0, arguments[0].find('='))) != nullptr) {
    throw Error{"arguments after -c LINE are passed to LINE; put retry's options before -c"};
  }
  return make_shell_command(line, arguments);
}

}  // namespace

Settings parse_command_line(std::span<const std::string_view> argv) {
  auto arguments = parse_arguments(argv);
  if (!arguments) throw Error{arguments.error()};
  Settings settings;
  apply_command_line_options(arguments->options, settings);
  if (ignores_other_options(settings.action)) return settings;

  if (!settings.profile_names.empty() || settings.config_path ||
      settings.selects_profile_automatically) {
    settings = make_settings_with_profiles(settings, *arguments);
  }
  settings.command = settings.shell_line
                         ? make_shell_line_command(*settings.shell_line, arguments->command)
                         : std::move(arguments->command);
  resolve_settings(settings, arguments->options);
  if (settings.action == Action::run && settings.command.empty()) {
    throw Error{"missing command; use retry [OPTIONS] [--] COMMAND [ARG...], or see retry -h"};
  }
  // A check with a syntax error would fail every attempt, and so rerun a command that succeeded.
  if (settings.hooks.check && has_syntax_error(*settings.hooks.check)) {
    throw Error{"the shell line of --check has a syntax error; see bash -n -c LINE"};
  }
  return settings;
}

}  // namespace retry
