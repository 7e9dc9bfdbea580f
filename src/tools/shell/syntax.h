#pragma once

#include <span>
#include <string>
#include <string_view>

namespace retry {

// Returns the longest prefix of `text` that is a valid name of a shell variable or function.
std::string_view get_leading_identifier(std::string_view text);

// Returns true if `text` starts with NAME= or NAME+=.
bool is_shell_assignment(std::string_view text);

// A simple command without its leading `time`, `command`, `builtin` and `exec` and their options.
struct UnprefixedCommand {
  std::span<const std::string> argv{};  // May be empty. `command -v` and `command -V` are kept.
  bool bypasses_functions = false;      // A prefix other than `time` was removed.
};

UnprefixedCommand remove_command_prefixes(std::span<const std::string> argv);

}  // namespace retry
