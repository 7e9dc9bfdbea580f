#include "tool_oracle/tools.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <optional>
#include <regex>
#include <stdexcept>

#include "tool_oracle/runner.h"
#include "util/strings.h"

namespace retry::tool_oracle {
namespace {

// Indexed by ToolKind.
constexpr std::array<std::string_view, 4> kExecutableNames{"curl", "wget", "wget2", "busybox"};

std::string read_help_text(const Tool& tool) {
  std::vector<std::string> argv{tool.path};
  if (tool.kind == ToolKind::busybox) argv.emplace_back("wget");
  if (tool.kind == ToolKind::curl) argv.emplace_back("--disable");
  argv.emplace_back("--help");
  if (tool.kind == ToolKind::curl) argv.emplace_back("all");
  return capture_output(argv);
}

void parse_help_text(const std::string& help_text, Tool& tool) {
  const std::regex option_pattern(R"(^\s{1,8}(?:-([^-\s,]{1,2}),?\s+)?(?:--([\w.-]+))?)");
  for (const std::string_view line : split_string(help_text, '\n')) {
    std::match_results<std::string_view::const_iterator> match;
    if (!std::regex_search(line.begin(), line.end(), match, option_pattern)) continue;
    const std::string name = match[match[2].matched ? 2 : 1];
    if (!name.empty()) tool.options.emplace(name, match[1]);
  }
}

std::optional<Tool> find_tool(std::string_view directory, std::size_t kind_index) {
  Tool tool;
  tool.kind = static_cast<ToolKind>(kind_index);
  tool.path = std::format("{}/{}", directory, kExecutableNames[kind_index]);
  if (!directory.starts_with('/') || ::access(tool.path.c_str(), X_OK) != 0) return std::nullopt;
  const std::string help_text = read_help_text(tool);
  // Some distributions install wget2 under the name wget.
  if (help_text.starts_with("GNU Wget2")) tool.kind = ToolKind::wget2;
  parse_help_text(help_text, tool);
  return tool;
}

std::vector<std::string_view> split_path_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return {};
  return split_string(value, ':');
}

Tool find_tool_in_path(std::size_t kind_index) {
  for (const std::string_view directory : split_path_variable("PATH")) {
    if (auto tool = find_tool(directory, kind_index)) return *std::move(tool);
  }
  throw std::runtime_error(std::format("{} is not in $PATH", kExecutableNames[kind_index]));
}

std::vector<Tool> find_tools() {
  std::vector<Tool> tools;
  tools.reserve(kExecutableNames.size());
  for (std::size_t index = 0; index < kExecutableNames.size(); ++index) {
    tools.push_back(find_tool_in_path(index));
  }
  for (const std::string_view directory : split_path_variable(kToolDirectoriesVariable)) {
    const std::size_t previous_count = tools.size();
    for (std::size_t index = 0; index < kExecutableNames.size(); ++index) {
      if (auto tool = find_tool(directory, index)) tools.push_back(*std::move(tool));
    }
    if (tools.size() == previous_count) {
      throw std::runtime_error(std::format("${}: '{}' is not an absolute directory with a tool",
                                           kToolDirectoriesVariable, directory));
    }
  }
  return tools;
}

}  // namespace

const std::vector<Tool>& get_tools() {
  static const std::vector<Tool> tools = find_tools();
  return tools;
}

}  // namespace retry::tool_oracle
