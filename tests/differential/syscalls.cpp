#include "differential/syscalls.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <format>
#include <sstream>

namespace retry::differential {

FdPair create_pipe() {
  std::array<int, 2> fds{};
  check_syscall(::pipe2(fds.data(), O_CLOEXEC), "pipe2");
  return {Fd{fds[0]}, Fd{fds[1]}};
}

FdPair create_socket_pair() {
  std::array<int, 2> fds{};
  check_syscall(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds.data()), "socketpair");
  return {Fd{fds[0]}, Fd{fds[1]}};
}

Fd open_file(const std::string& path, int flags) {
  const std::string operation = "open " + path;
  return Fd{check_syscall(::open(path.c_str(), flags | O_CLOEXEC, 0600), operation.c_str())};
}

Fd duplicate_fd(const Fd& fd) {
  return Fd{check_syscall(::fcntl(fd.get(), F_DUPFD_CLOEXEC, 0), "fcntl(F_DUPFD_CLOEXEC)")};
}

std::string read_bytes(int fd, std::size_t max_size, std::size_t chunk_size) {
  std::string bytes;
  std::array<char, kLargeChunkSize> buffer;
  while (bytes.size() < max_size) {
    const ssize_t byte_count =
        ::read(fd, buffer.data(), std::min(chunk_size, max_size - bytes.size()));
    if (byte_count <= 0) break;
    bytes.append(buffer.data(), static_cast<std::size_t>(byte_count));
  }
  return bytes;
}

bool write_bytes(int fd, std::string_view bytes, std::size_t chunk_size) {
  while (!bytes.empty()) {
    const ssize_t byte_count = ::write(fd, bytes.data(), std::min(chunk_size, bytes.size()));
    if (byte_count < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(byte_count));
  }
  return true;
}

std::string read_file(const std::string& path) {
  return read_bytes(Fd{::open(path.c_str(), O_RDONLY | O_CLOEXEC)}.get());
}

void append_to_file(const std::string& path, std::string_view bytes) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  const std::string operation = "write " + path;
  check_syscall(write_bytes(file.get(), bytes) ? 0 : -1, operation.c_str());
}

// Reads only the main thread's `children` file. It lists every child and adopted orphan, provided
// that no other thread calls fork(2).
std::vector<pid_t> find_descendants(pid_t root) {
  std::vector<pid_t> pids{root};
  for (std::size_t index = 0; index < pids.size(); ++index) {
    std::istringstream children(read_file(std::format("/proc/{0}/task/{0}/children", pids[index])));
    for (pid_t child = 0; children >> child;) pids.push_back(child);
  }
  pids.erase(pids.begin());
  return pids;
}

}  // namespace retry::differential
