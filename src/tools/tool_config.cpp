#include "tools/tool_config.h"

#include <algorithm>
#include <span>

#include "os/environment.h"
#include "os/file_descriptor.h"
#include "os/fs/path.h"
#include "util/strings.h"

namespace retry {

std::optional<std::string> get_tool_variable(const ToolCall& call, const char* name) {
  const std::string_view variable = name;
  // Without HOME, a tool reads the home directory from the user database. That is assumed to be
  // retry's HOME, unless the user differs.
  const bool changes_user = call.program.has_other_user();
  std::optional<std::string> value;
  if (variable == "HOME" ? !changes_user : !call.program.resets_environment) {
    value = get_environment_variable(name);
  }
  const std::span wrapper_arguments = std::span{call.argv}.first(call.program.index);
  std::string_view previous_argument;
  for (const std::string_view argument : wrapper_arguments) {
    if (argument.starts_with(variable) && argument.substr(variable.size()).starts_with('=')) {
      value = argument.substr(variable.size() + 1);
    } else if (variable != "HOME" && argument.ends_with(variable) &&
               (previous_argument == "-u" || previous_argument == "--unset" ||
                argument.starts_with("-u") || argument.starts_with("--unset="))) {
      value.reset();
    }
    previous_argument = argument;
  }
  return value == "" ? std::nullopt : value;
}

bool is_independent_of_working_directory(const ToolCall& call) {
  const auto may_name_relative_file = [](const std::string& argument) {
    const bool has_file_operand =
        is_listed_name(get_file_name(argument), " doas flock sshpass sudo time ");
    return has_file_operand || (argument.contains('/') && !argument.starts_with('/'));
  };
  return std::ranges::none_of(std::span{call.argv}.first(call.program.index + 1),
                              may_name_relative_file);
}

std::optional<std::string> read_tool_file(const ToolCall& call, const std::string& path) {
  constexpr std::size_t kMaxFileBytes = std::size_t{64} << 20U;
  if (path == "/dev/null") return "";
  const bool is_unresolvable = call.program.changes_directory && !path.starts_with('/');
  if (path == "-" || is_unresolvable || !is_regular_file(path)) return std::nullopt;
  auto text = read_file(path, kMaxFileBytes + 1);
  if (!text || text->size() > kMaxFileBytes) return std::nullopt;
  return *std::move(text);
}

}  // namespace retry
