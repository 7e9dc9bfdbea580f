#include "os/fs/file_info.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>
#include <span>

#include "os/process/procfs.h"

namespace retry {

namespace {

// `fd` is -1 if the file is not open.
FileKind get_file_kind(int fd, const struct stat& status) {
  if (S_ISREG(status.st_mode)) return FileKind::regular;
  if (S_ISFIFO(status.st_mode)) return FileKind::pipe;
  if (S_ISSOCK(status.st_mode)) return FileKind::socket;
  if (!S_ISCHR(status.st_mode)) return FileKind::other;
  if (status.st_rdev == makedev(1, 3)) return FileKind::null;
  // isatty(3) accepts a pseudoterminal master, but reopening one creates a new pseudoterminal.
  const bool is_master = status.st_rdev == makedev(5, 2);
  return !is_master && ::isatty(fd) != 0 ? FileKind::terminal : FileKind::other;
}

}  // namespace

OsResult<FileInfo> stat_file(int fd) {
  struct stat status{};
  if (::fstat(fd, &status) == 0) {
    return FileInfo{get_file_kind(fd, status), status.st_dev, status.st_ino};
  }
  if (errno != EBADF) return make_os_error("fstat", errno, fd);
  return FileInfo{};
}

OsResult<FileInfo> stat_path(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return make_os_error("stat", errno);
  return FileInfo{get_file_kind(-1, status), status.st_dev, status.st_ino};
}

AccessMode get_access_mode(int open_flags) {
  const int mode = open_flags & (O_WRONLY | O_RDWR);  // musl's O_ACCMODE includes O_PATH
  if (mode == O_RDONLY) return AccessMode::read;
  return mode == O_WRONLY ? AccessMode::write : AccessMode::both;
}

OsResult<std::optional<AccessMode>> get_inherited_access_mode(int fd) {
  // An inherited descriptor cannot have FD_CLOEXEC, and every descriptor that retry opens has it.
  const int descriptor_flags = ::fcntl(fd, F_GETFD);
  if (descriptor_flags > 0 || (descriptor_flags < 0 && errno == EBADF)) return std::nullopt;
  const int status_flags = descriptor_flags < 0 ? -1 : ::fcntl(fd, F_GETFL);
  if (status_flags < 0) return make_os_error("fcntl", errno, fd);
  return get_access_mode(status_flags);
}

bool is_byte_stream(int socket) {
  int type = 0;
  socklen_t type_size = sizeof type;
  sockaddr peer{};
  socklen_t peer_size = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &type_size) == 0 && type == SOCK_STREAM &&
         ::getpeername(socket, &peer, &peer_size) == 0;
}

// Listing /proc/self/fd would take 5% of retry's start-up time, so it is done only if the
// descriptor table has more than kPolledCount entries.
OsResult<std::vector<int>> list_nonstandard_descriptors() {
  constexpr int kPolledCount = 256;
  // select(2) reports EBADF for a closed descriptor only if the table is large enough to hold it.
  fd_set probe_set{};
  FD_SET(kPolledCount, &probe_set);
  timeval zero_timeout{};
  std::vector<int> descriptors;
  if (::select(kPolledCount + 1, &probe_set, nullptr, nullptr, &zero_timeout) != 0 ||
      ::fcntl(kPolledCount, F_GETFD) >= 0) {
    descriptors = proc::list_own_descriptors();
  }
  if (descriptors.empty()) {
    std::array<pollfd, kPolledCount> entries{};
    for (std::size_t fd = 0; fd < entries.size(); ++fd) entries[fd].fd = static_cast<int>(fd);
    nfds_t count = entries.size();
    // poll(2) fails with EINVAL if `count` exceeds RLIMIT_NOFILE.
    while (::poll(entries.data(), count, 0) < 0) {
      if (errno != EINVAL) return make_os_error("poll", errno);
      --count;
    }
    for (const pollfd& entry : std::span{entries}.first(count)) {
      if (entry.revents != POLLNVAL) descriptors.push_back(entry.fd);
    }
  }
  std::erase_if(descriptors, [](int fd) { return fd <= STDERR_FILENO; });
  return descriptors;
}

OsResult<StandardStreams> reserve_standard_streams() {
  std::array<FileInfo, 3> files;
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const auto info = stat_file(fd);
    if (!info) return std::unexpected{info.error()};
    // open(2) returns the lowest free number, which is `fd`.
    if (info->kind == FileKind::closed && ::open("/", O_PATH | O_CLOEXEC) != fd) {
      return make_os_error("open", errno, fd);
    }
    files[static_cast<std::size_t>(fd)] = *info;
  }
  return StandardStreams{files[0], files[1], files[2]};
}

}  // namespace retry
