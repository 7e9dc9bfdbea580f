#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/shell/shell_line.h"

namespace retry {

// The shell that executes a line. Outside POSIX mode, bash also accepts a function that is named
// `exec` or whose name is a path.
enum class ShellDialect { posix, bash };

// How the tool calls of a shell line reach the adapter process.
struct PreludePlan {
  // The tools and wrappers to define as functions, without duplicates. A wrapper's function also
  // receives the calls in which it wraps another program.
  std::vector<std::string> function_names{};
  bool replaces_exec = false;  // `exec` is defined as a function that executes the adapter.
  // The tool calls that no function receives, without `time`, `command`, `builtin` and `exec`.
  std::vector<ShellCall> unadaptable_calls{};
};

// Plans the prelude for those of `calls` whose program satisfies `is_adapted_tool`. A program that
// is not installed gets no function, so its calls are unadaptable.
PreludePlan plan_prelude(std::span<const ShellCall> calls,
                         const std::function<bool(std::string_view program_name)>& is_adapted_tool,
                         ShellDialect dialect = ShellDialect::posix);

// Returns the shell text to put directly before the line that `calls` were parsed from. It defines
// each function NAME of `plan` to execute `adapter_argv... NAME "$@"`. The text has no newline and
// ends in "; ", or is empty if `plan` has no function. `adapter_argv[0]` must be an absolute path,
// because the line may change PATH and the working directory.
//
// `command`, `type` and `hash` do not report the functions. They cannot report a tool as hashed,
// because the shell never executes it.
std::string make_prelude(const PreludePlan& plan, std::span<const ShellCall> calls,
                         std::span<const std::string> adapter_argv);

}  // namespace retry
