#include "os/ipc/pipe.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace retry {

namespace {

constexpr int kBulkPipeCapacity = kBulkPipeBytes;

// Once a user's pipes exceed fs.pipe-user-pages-soft, 64 MiB by default, each new pipe of that user
// gets only 8 KiB and is slow. Linux does not report the remaining quota, so this briefly allocates
// half of the default.
bool has_spare_pipe_quota() {
  std::array<FileDescriptor, 32> pipes;
  for (FileDescriptor& read_end : pipes) {
    read_end = make_pipe().value_or(Pipe{}).read_end;
    if (::fcntl(read_end.get(), F_SETPIPE_SZ, kBulkPipeCapacity) < 0) return false;
  }
  return true;
}

}  // namespace

OsResult<Pipe> make_pipe() {
  std::array<int, 2> fds{};
  if (::pipe2(fds.data(), O_CLOEXEC) != 0) return make_os_error("pipe2", errno);
  return Pipe{FileDescriptor{fds[0]}, FileDescriptor{fds[1]}};
}

OsResult<> enable_read_notifications(int write_fd) {
  if (::fcntl(write_fd, F_SETOWN, ::getpid()) != 0 || ::fcntl(write_fd, F_SETSIG, SIGCHLD) != 0) {
    return make_os_error("fcntl", errno, write_fd);
  }
  return set_read_notifications(write_fd, ReadNotifications::active);
}

OsResult<> set_read_notifications(int write_fd, ReadNotifications state) {
  const int flags = O_NONBLOCK | (state == ReadNotifications::active ? O_ASYNC : 0);
  return to_os_result(::fcntl(write_fd, F_SETFL, flags), "fcntl(F_SETFL)", write_fd);
}

void grow_pipe(int fd) {
  static const bool has_quota = has_spare_pipe_quota();
  if (has_quota && ::fcntl(fd, F_GETPIPE_SZ) < kBulkPipeCapacity) {
    ::fcntl(fd, F_SETPIPE_SZ, kBulkPipeCapacity);
  }
}

IoResult count_unread_bytes(int fd) {
  int count = 0;
  if (::ioctl(fd, FIONREAD, &count) != 0) return make_os_error("ioctl(FIONREAD)", errno, fd);
  return static_cast<std::size_t>(count);
}

IoResult tee_pipe(int source_pipe, int target_pipe, std::size_t max_size) {
  return to_io_result(::tee(source_pipe, target_pipe, max_size, SPLICE_F_NONBLOCK), "tee",
                      source_pipe);
}

IoResult splice_from_pipe(int source_pipe, int target_fd, std::size_t max_size) {
  return to_io_result(
      ::splice(source_pipe, nullptr, target_fd, nullptr, max_size, SPLICE_F_NONBLOCK), "splice",
      source_pipe);
}

IoResult splice_from_file(int source_fd, std::uint64_t offset, int target_pipe,
                          std::size_t max_size) {
  auto source_offset = static_cast<off_t>(offset);
  return to_io_result(
      ::splice(source_fd, &source_offset, target_pipe, nullptr, max_size, SPLICE_F_NONBLOCK),
      "splice", source_fd);
}

}  // namespace retry
