#pragma once

#include <cstdint>
#include <optional>

#include "os/process/signals.h"

// retry's own process and its children.

namespace retry {

Pid get_own_pid();
Pid get_parent_pid();
// Returns a path under which other processes can open retry's descriptor `fd`. Unlike an inherited
// descriptor, it also works after sudo, which closes those.
std::string get_shared_descriptor_path(int fd);
// Returns true if `pid` is in retry's process group.
bool is_in_own_process_group(Pid pid);
// Errors are ignored, because the process may have exited.
void send_signal(Pid pid, const Signal& signal);
// Returns the soft RLIMIT_LOCKS, which Linux does not enforce.
std::uint64_t get_own_rlimit_locks();
// Makes the kernel reparent every orphaned descendant to retry, so that all of them can be found.
void become_subreaper();
bool has_children();
bool is_root_user();

// A state change that waitpid(2) reported.
struct ChildEvent {
  enum class Kind { exited, stopped, continued };

  Pid pid = 0;
  Kind kind = Kind::exited;
  int status = 0;               // the exit status, unless `signal` is set
  std::optional<int> signal{};  // the signal that terminated the process
};

// Returns the next state change of any child without blocking, and reaps a child that has exited.
std::optional<ChildEvent> poll_child_event();

}  // namespace retry
