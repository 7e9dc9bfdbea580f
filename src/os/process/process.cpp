#include "os/process/process.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "os/process/helper_process.h"

namespace retry {

Pid get_own_pid() { return ::getpid(); }

std::string get_shared_descriptor_path(int fd) {
  return proc::get_path(get_own_pid(), "fd/" + std::to_string(fd));
}

Pid get_parent_pid() { return ::getppid(); }

bool is_root_user() { return ::geteuid() == 0; }

bool is_in_own_process_group(Pid pid) { return ::getpgid(pid) == ::getpgrp(); }

void send_signal(Pid pid, const Signal& signal) {
  if (signal.value) {
    sigval value{};
    std::memcpy(&value, &*signal.value, sizeof value);
    ::sigqueue(pid, signal.number, value);
  } else {
    ::kill(pid, signal.number);
  }
}

std::uint64_t get_own_rlimit_locks() {
  rlimit limit{};
  ::getrlimit(RLIMIT_LOCKS, &limit);
  return limit.rlim_cur;
}

void become_subreaper() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

bool has_children() {
  siginfo_t info{};
  return ::waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::optional<ChildEvent> poll_child_event() {
  using enum ChildEvent::Kind;
  int status = 0;
  const Pid pid = ::waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED);
  if (pid <= 0) return std::nullopt;
  if (WIFSTOPPED(status)) return ChildEvent{pid, stopped};
  if (WIFCONTINUED(status)) return ChildEvent{pid, continued};
  std::erase(get_helper_pids(), pid);
  if (WIFSIGNALED(status)) return ChildEvent{.pid = pid, .signal = WTERMSIG(status)};
  return ChildEvent{pid, exited, WEXITSTATUS(status)};
}

}  // namespace retry
