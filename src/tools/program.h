#pragma once

#include <span>
#include <string>
#include <string_view>

namespace retry {

// The program that a command executes, after any wrappers.
struct Program {
  // Returns true if the program runs with another user than retry's.
  bool has_other_user() const { return runs_as_other_user || gains_privileges; }

  std::size_t index = 0;                // The index of the program in the command.
  std::string name{};                   // The file name; empty if it is unknown.
  bool runs_as_other_user = false;      // A wrapper selects a user, as `sudo -u` does.
  bool gains_privileges = false;        // sudo or doas runs it, and retry's user is not root.
  bool resets_environment = false;      // A wrapper removes the environment, as `env -i` does.
  bool changes_directory = false;       // A wrapper changes the working directory.
  bool has_unknown_arguments = false;   // xargs adds arguments, and may run it several times.
  std::size_t xargs_command_index = 0;  // The index of the command of the first xargs, or 0.
  std::string xargs_placeholder{};      // The text that xargs -I replaces in its command.
};

// Returns the program of `command`, skipping `python -m` and wrappers such as sudo, env and time.
Program find_program(std::span<const std::string> command);

// Returns true if `name` is `base_name` with an optional version suffix: "pip3.11" matches "pip".
bool matches_program_name(std::string_view name, std::string_view base_name);

}  // namespace retry
