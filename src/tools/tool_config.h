#pragma once

#include <optional>
#include <string>

#include "tools/tool_adapter.h"

namespace retry {

// Returns the value of the variable `name` in the environment of the tool, after the wrappers of
// `call`. Returns std::nullopt if it is unset or empty.
std::optional<std::string> get_tool_variable(const ToolCall& call, const char* name);

// Returns true if neither the path of the tool nor its wrappers depend on the working directory.
bool is_independent_of_working_directory(const ToolCall& call);

// Returns the contents of a file that the tool of `call` is going to read. Returns std::nullopt if
// the file is unreadable or too large, or is a pipe, whose data only one process can read.
std::optional<std::string> read_tool_file(const ToolCall& call, const std::string& path);

}  // namespace retry
