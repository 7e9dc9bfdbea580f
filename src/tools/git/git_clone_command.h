#pragma once

#include <optional>
#include <span>
#include <string>

namespace retry {

// The directory that a `git clone` command writes to.
struct GitCloneCommand {
  // The result of all -C options, with a trailing slash. It is empty if there is none.
  std::string working_directory{};
  // Absolute, or relative to `working_directory`. It is not empty and has no trailing slash.
  std::string destination{};
  bool is_destination_implicit = false;  // `destination` is derived from the repository's name.
};

// Parses `arguments`, which follow the program name `git`. Returns std::nullopt if:
// - the subcommand is not `clone`, or the command is malformed;
// - an option is unknown or abbreviated, or moves a part of the clone out of the destination;
// - the destination is implicit, and the repository is not a plain URL or the path of a directory.
std::optional<GitCloneCommand> parse_git_clone_command(std::span<const std::string> arguments);

}  // namespace retry
