#include "os/process/helper_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tuple>

#include "os/file_descriptor.h"

namespace retry {

namespace {

void close_descriptor_range(int first_fd, int last_fd) {
  if (first_fd > last_fd || ::syscall(SYS_close_range, first_fd, last_fd, 0) == 0) return;
  // close_range(2) requires Linux 5.9.
  const long end_fd = std::min<long>(last_fd, ::sysconf(_SC_OPEN_MAX));
  for (int fd = first_fd; fd <= end_fd; ++fd) ::close(fd);
}

// Overwrites the memory of argv, which ps and pkill -f read through /proc/PID/cmdline.
void set_process_title(std::string_view title) {
  const FileDescriptor command_line{::open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC)};
  std::size_t size = 0;
  while (const auto bytes = read_some(command_line.get(), SIZE_MAX)) size += bytes->size();
  if (size == 0) return;
  std::memset(program_invocation_name, 0, size);
  title.copy(program_invocation_name, size - 1);
}

}  // namespace

OsResult<> start_relay(std::vector<int> kept_fds, const std::function<void()>& body) {
  const Pid pid = ::fork();
  if (pid < 0) return make_os_error("fork", errno);
  if (pid > 0) {
    get_helper_pids().push_back(pid);
    return {};
  }

  init_helper_process("retry-relay", kept_fds);
  try {
    body();
  } catch (const std::exception&) {
    ::_exit(1);  // stderr is closed, so the error cannot be reported
  }
  ::_exit(0);
}

OsResult<> relay_pipe(int pipe, std::optional<int> target_fd) {
  return start_relay({pipe, target_fd.value_or(pipe)}, [pipe, target_fd] {
    while (const auto bytes = read_some(pipe, SIZE_MAX)) {
      if (target_fd && !write_all(*target_fd, *bytes)) return;
    }
  });
}

void init_helper_process(const char* name, std::vector<int>& kept_fds) {
  std::ranges::sort(kept_fds);
  int next_fd = 0;
  for (const int fd : kept_fds) {
    close_descriptor_range(next_fd, fd - 1);
    next_fd = fd + 1;
  }
  close_descriptor_range(next_fd, INT32_MAX - 1);
  std::ignore = ::chdir("/");
  set_process_title(name);
  ::prctl(PR_SET_NAME, name);
}

std::vector<Pid>& get_helper_pids() {
  static std::vector<Pid> pids;
  return pids;
}

}  // namespace retry
