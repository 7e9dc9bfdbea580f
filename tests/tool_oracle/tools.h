#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace retry::tool_oracle {

// Names additional directories of tools, separated by colons.
constexpr const char* kToolDirectoriesVariable = "RETRY_TOOL_ORACLE_DIRECTORIES";

enum class ToolKind { curl, wget, wget2, busybox };

// One installed executable.
struct Tool {
  ToolKind kind = ToolKind::curl;
  std::string path;
  // The options in the tool's help text. Maps each long name to its short name, which may be empty.
  // An option that has only a short name maps that name to itself. Names have no leading dashes.
  std::map<std::string, std::string, std::less<>> options;
};

// Returns the first curl, wget, wget2 and busybox in $PATH, followed by those in each directory of
// kToolDirectoriesVariable. Throws std::runtime_error if $PATH lacks one or a directory has none.
const std::vector<Tool>& get_tools();

}  // namespace retry::tool_oracle
