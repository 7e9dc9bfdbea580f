#include "tools/shell/prelude.h"

#include <algorithm>
#include <cassert>
#include <cctype>

#include "os/process/spawn.h"
#include "tools/program.h"
#include "tools/shell/syntax.h"
#include "util/strings.h"

namespace retry {
namespace {

// Returns `text` as one shell word. A newline requires kNewlineAssignment.
std::string quote_shell_word(std::string_view text) {
  std::string word = "'";
  for (const char character : text) {
    if (character == '\'') {
      word += R"('\'')";
    } else if (character == '\n') {
      word += R"('"${retry_newline%.}"')";
    } else {
      word += character;
    }
  }
  return word + "'";
}

constexpr std::string_view kNewlineAssignment = R"(retry_newline=$(printf '\n.'); )";

// Returns the definition of a function that executes `commands` and then `name "$@"`. Its body is a
// subshell, so that disabling xtrace and allexport does not affect the line.
std::string make_function_definition(const std::string& name, const std::string& commands) {
  const std::string definition =
      name + "() ( { set +ax; } 2>/dev/null; " + commands + name + R"( "$@" ))";
  if (name != "time") return definition + "; ";
  // In bash, `time` is a keyword, which calls functions and can be defined only with `function`. It
  // is a program after "|" or an assignment, before an option in POSIX mode, and in other shells.
  return "if command -v shopt >/dev/null; then eval " + quote_shell_word("function " + definition) +
         "; else eval " + quote_shell_word(definition) + "; fi; ";
}

bool is_plain_path(std::string_view name) {
  return name.contains('/') && std::ranges::all_of(name, [](char character) {
           return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
                  std::string_view{"/._-+"}.contains(character);
         });
}

// Returns true if `calls` may look up one of `names` with `builtin`: command, type or hash.
bool needs_lookup_function(std::string_view builtin, std::span<const ShellCall> calls,
                           std::span<const std::string> names) {
  bool has_lookup = false;
  for (const ShellCall& call : calls) {
    const auto argv = remove_command_prefixes(call.argv).argv;
    if (argv.empty() || argv[0] != builtin) continue;
    // `hash -r` would have no effect in the subshell of a function.
    if (builtin == "hash" && std::ranges::contains(argv, "-r")) return false;
    has_lookup |= std::ranges::any_of(argv.subspan(1), [names](const std::string& argument) {
      return argument.contains(kUnknownText) || std::ranges::contains(names, argument);
    });
  }
  return has_lookup;
}

}  // namespace

PreludePlan plan_prelude(std::span<const ShellCall> calls,
                         const std::function<bool(std::string_view program_name)>& is_adapted_tool,
                         ShellDialect dialect) {
  PreludePlan plan;
  // Returns false if `name` cannot be defined as a function.
  const auto add_function = [&plan, dialect](const std::string& name) {
    if (std::ranges::contains(plan.function_names, name)) return true;
    const bool is_valid_name = get_leading_identifier(name) == name ||
                               (dialect == ShellDialect::bash && is_plain_path(name));
    if (!is_valid_name || !find_executable(name)) return false;
    plan.function_names.push_back(name);
    return true;
  };
  // A function would undo the redirections of an `exec` without a command.
  const auto is_incompatible_exec = [](const ShellCall& call) {
    return call.argv[0] == "exec" && (call.argv.size() == 1 || call.argv[1].starts_with('-'));
  };
  const bool can_replace_exec =
      dialect == ShellDialect::bash && std::ranges::none_of(calls, is_incompatible_exec);
  for (const ShellCall& call : calls) {
    const auto [argv, bypasses_functions] = remove_command_prefixes(call.argv);
    if (argv.empty() || !is_adapted_tool(find_program(argv).name)) continue;
    const bool uses_exec =
        can_replace_exec && call.argv[0] == "exec" && argv.size() + 1 == call.argv.size();
    if ((bypasses_functions && !uses_exec) || !add_function(argv[0])) {
      plan.unadaptable_calls.push_back({{argv.begin(), argv.end()}, call.is_in_substitution});
    } else if (uses_exec) {
      plan.replaces_exec = true;
    } else if (call.argv[0] == "time") {
      add_function("time");  // If it is not installed, only the keyword can execute the tool.
    }
  }
  return plan;
}

std::string make_prelude(const PreludePlan& plan, std::span<const ShellCall> calls,
                         std::span<const std::string> adapter_argv) {
  assert(!adapter_argv.empty());
  if (plan.function_names.empty()) return {};
  std::string adapter_command = plan.replaces_exec ? "builtin exec " : "exec ";
  for (const std::string& argument : adapter_argv) {
    if (argument.contains('\n')) adapter_command.insert(0, kNewlineAssignment);
    adapter_command += quote_shell_word(argument) + " ";
  }
  std::string definitions;
  for (const std::string& name : plan.function_names) {
    definitions += make_function_definition(name, adapter_command);
  }

  if (plan.replaces_exec) {
    definitions += "exec() { { set +ax; } 2>/dev/null; case $1 in " +
                   join_strings(plan.function_names, "|") + ") " + adapter_command +
                   R"("$@";; esac; builtin exec "$@"; }; )";
  }

  std::vector<std::string> lookup_names;
  for (const char* builtin : {"command", "type", "hash"}) {
    if (needs_lookup_function(builtin, calls, plan.function_names))
      lookup_names.emplace_back(builtin);
  }
  std::string all_names = join_strings(plan.function_names, " ");
  if (plan.replaces_exec) all_names += " exec";
  for (const std::string& name : lookup_names) all_names += " " + name;
  for (const std::string& name : lookup_names) {
    definitions += make_function_definition(name, "unset -f " + all_names + "; ");
  }

  // Under allexport, bash exports functions. Other shells do not, and `export -f` terminates them,
  // so it is tested in a subshell. The redirection also discards the output of xtrace.
  const std::string unexport_command = "export -fn " + all_names;
  return "{ " + definitions + "case $- in *a*) if (" + unexport_command + "); then " +
         unexport_command + "; fi;; esac; } 2>/dev/null; ";
}

}  // namespace retry
