#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace retry {

// The placeholder, within an argument, for an expansion whose value only the shell can compute.
inline constexpr char kUnknownText = '\x01';

// One simple command of a shell line, without its assignments and redirections.
struct ShellCall {
  enum class Stdout { inherited, piped, redirected };

  std::vector<std::string> argv{};  // Never empty.
  bool is_in_substitution = false;  // The call is inside $(...), <(...) or >(...).
  Stdout stdout_destination = Stdout::inherited;
};

// Returns the simple commands of `line`; those of a substitution precede the call that contains it.
// `arguments` are the positional parameters, starting with $1. They are expanded, as are literal
// assignments and the variables of retry's environment; pathname patterns are not.
//
// Returns std::nullopt if `line` is a script, whose control flow could depend on a call's exit
// status other than through &&, or if its syntax or the name of a command cannot be determined.
std::optional<std::vector<ShellCall>> parse_shell_line(const std::string& line,
                                                       std::span<const std::string> arguments);

// A command of the form `sh -c LINE [NAME [ARGUMENT...]]`.
struct ShellInvocation {
  std::size_t line_index = 0;            // The index of LINE in the command.
  std::vector<std::string> arguments{};  // The positional parameters, starting with $1.
};

// Returns std::nullopt unless `argv[program_index]` is sh, bash, dash or ash with -c, and all its
// other options are known to be compatible with a prelude.
std::optional<ShellInvocation> find_shell_invocation(std::span<const std::string> argv,
                                                     std::size_t program_index);

}  // namespace retry
