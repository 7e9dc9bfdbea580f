#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "os/os_error.h"
#include "os/process/procfs.h"

// Helper processes that retry forks. They inherit its blocked signal mask, so that a signal to the
// process group does not truncate the output that they forward.

namespace retry {

// Runs `body` in a forked process that may outlive retry. The process closes every descriptor
// except `kept_fds`, and exits with status 1 if `body` throws.
OsResult<> start_relay(std::vector<int> kept_fds, const std::function<void()>& body);

// Starts a relay that copies `pipe` to `target_fd`, or discards the data if that is std::nullopt,
// until the last writer closes the pipe. This keeps SIGPIPE from killing a leftover process.
OsResult<> relay_pipe(int pipe, std::optional<int> target_fd);

// Prepares a newly forked helper: sets its process name and argv to `name`, and closes every
// descriptor except `kept_fds` and leaves the working directory, so that it keeps no pipeline, lock
// or mount busy. Sorts `kept_fds`, and does not allocate.
void init_helper_process(const char* name, std::vector<int>& kept_fds);

// Returns the helpers that have not been reaped.
std::vector<Pid>& get_helper_pids();

}  // namespace retry
