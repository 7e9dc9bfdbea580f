#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/os_error.h"

namespace retry {

using Pid = int;

}  // namespace retry

// Queries of /proc. A process can exit or deny access at any time, so a query that fails returns
// "unknown", such as std::nullopt or an empty list, and not an error.

namespace retry::proc {

// Returns false if /proc is not mounted or belongs to another PID namespace, whose PIDs differ.
bool is_usable();
// Returns true outside the initial PID namespace. Costs one system call.
bool is_in_nested_pid_namespace();
// Returns "/proc/`pid`/`entry`".
std::string get_path(Pid pid, std::string_view entry);

// Fields of /proc/PID/stat, which is readable for the processes of all users.
struct ProcessInfo {
  Pid pid = 0;
  Pid parent = 0;  // 0 if the parent is outside the PID namespace
  Pid session = 0;
  std::uint64_t start_ticks = 0;  // the start time, in clock ticks since boot
  bool is_exiting = false;
  std::string name{};
};

std::optional<ProcessInfo> read_process_info(Pid pid);
// Returns the current time in the unit of ProcessInfo::start_ticks.
std::uint64_t get_ticks_since_boot();

// Returns this process, its parent and so on. The result is empty if any of them cannot be read.
std::vector<ProcessInfo> read_ancestry();
std::vector<Pid> list_processes();
std::vector<Pid> list_children(Pid pid);
// Finds the children by reading the parent of every process. list_children uses this on kernels
// without CONFIG_PROC_CHILDREN.
std::vector<Pid> scan_for_children(Pid pid);

// Returns the ID of the first mount in mountinfo, which is equal for processes with the same root.
std::optional<std::string> read_root_mount_id(Pid pid);
// Returns the arguments, separated by NUL characters.
std::string read_command_line(Pid pid);
bool is_ignoring_signal(Pid pid, int signal);
// Returns the soft RLIMIT_LOCKS, or std::nullopt if it is unlimited or unreadable.
std::optional<std::uint64_t> read_lock_limit(Pid pid);

// Returns whether the initial environment has the variable `name`. Returns std::nullopt if it is
// unreadable or lacks PATH too, which means that it was cleared or overwritten by a process title.
std::optional<bool> had_variable_at_start(Pid pid, const std::string& name);
// Returns true if the initial environment is readable and has every NAME=value in `assignments`.
bool had_assignments_at_start(Pid pid, const std::vector<std::string>& assignments);

std::vector<int> list_own_descriptors();
// Returns the link target of the descriptor, such as "pipe:[123]".
OsResult<std::string> read_descriptor_target(Pid pid, int fd);
// Returns false if the descriptor has been closed, because its access mode is then unknown.
bool is_write_only(Pid pid, int fd);
// Returns whether the process has a readable descriptor with the link target `target`, or
// std::nullopt if its descriptors are unreadable.
std::optional<bool> has_open_for_reading(Pid pid, const std::string& target);
// Returns the process that created the other end of the Unix domain socket `socket`.
std::optional<Pid> get_peer_pid(int socket);

}  // namespace retry::proc
