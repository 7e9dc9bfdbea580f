#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/run_journal.h"
#include "tools/tool_adapter.h"

namespace retry {

// A shell line or xargs reaches a tool adapter by starting retry with this first argument. That
// process adapts one call, and reports to the run through its journal.
inline constexpr std::string_view kShellCallArgument = "--internal-shell-call";

// What the process of a shell call must know about the run.
struct ShellCallContext {
  std::string executable_path{};
  std::string journal_path{};
  std::vector<std::string> adapter_names{};
  bool has_only_substituted_calls = false;  // Every tool call of the line is inside $(...).
};

// Returns the argv that starts the process of a shell call. The call's own argv must be appended.
std::vector<std::string> make_shell_call_argv(const ShellCallContext& context);

// Returns the argv of `call` with the process of a shell call inserted after xargs, so that each of
// its invocations is adapted. Returns std::nullopt if `call` has no xargs or that is impossible.
std::optional<std::vector<std::string>> insert_after_xargs(const ToolCall& call,
                                                           const ShellCallContext& context);

// Records an argument that only tool calls inside $(...) have, by which such a call is recognized.
void record_substitution_argument(RunJournal& journal, const std::string& argument);

// Executes a call through its adapter, or else unchanged, and returns its exit status. `arguments`
// follow kShellCallArgument, and `executable_path` precedes it.
int run_shell_call(std::string_view executable_path, std::span<const std::string_view> arguments);

// Removes the records of an attempt's calls from `journal`, and returns their results in order.
std::vector<ToolResult> collect_shell_call_results(RunJournal& journal);

}  // namespace retry
