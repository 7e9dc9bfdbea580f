#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/file_descriptor.h"
#include "os/process/procfs.h"
#include "os/process/signals.h"

namespace retry {

// A program to execute.
struct Command {
  std::vector<std::string> argv{};
  std::vector<std::string> environment{};  // NAME=value entries that override inherited variables
  Redirects redirects{};
  std::string working_directory{};     // empty for retry's own
  std::vector<int> blocked_signals{};  // in addition to those that retry's parent has blocked
};

struct SpawnResult {
  Pid pid = 0;
  // The errno value of a failed execve(2), or 0. After a failure the process exits with status 126
  // or 127, as in a shell.
  int exec_error = 0;
};

// Starts `command` as execvp(3) does, in retry's process group. `mark` becomes the soft
// RLIMIT_LOCKS of the new process.
OsResult<SpawnResult> spawn(const Command& command, const SignalReader& signals,
                            std::optional<std::uint64_t> mark);

// Replaces this process with `argv`, as execvp(3) does. Returns only if that fails.
OsError replace_process(const std::vector<std::string>& argv);

// Returns the path that execvp(3) would execute for `name`.
std::optional<std::string> find_executable(const std::string& name);

// Runs `argv` with stderr closed, and returns true if it exits with status 0. This blocks, so use
// it only for a short command while no attempt is running.
bool run_command_without_stderr(const std::vector<std::string>& argv);

}  // namespace retry
