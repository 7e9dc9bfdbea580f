#include "os/fs/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "os/scratch_buffer.h"

namespace retry {

namespace {

OsResult<struct stat> read_file_status(int fd) {
  struct stat status{};
  return to_os_result(::fstat(fd, &status), "fstat", fd).transform([&status] { return status; });
}

OsResult<int> get_status_flags(int fd) {
  const int flags = ::fcntl(fd, F_GETFL);
  if (flags < 0) return make_os_error("fcntl(F_GETFL)", errno, fd);
  return flags;
}

}  // namespace

OsResult<FileDescriptor> reopen_file(int fd) {
  return get_status_flags(fd).and_then([fd](int flags) {
    return open_file(get_descriptor_path(fd), flags & (O_ACCMODE | O_APPEND));
  });
}

// Containers deny kcmp(2). Instead, change F_SETSIG, which is stored in the open file description
// and has no effect on a regular file, through one descriptor and read it through the other.
bool is_same_open_file(int left_fd, int right_fd) {
  const int original_signal = ::fcntl(left_fd, F_GETSIG);
  if (::fcntl(right_fd, F_GETSIG) != original_signal) return false;
  ::fcntl(left_fd, F_SETSIG, original_signal == SIGURG ? SIGIO : SIGURG);
  const bool is_shared = ::fcntl(right_fd, F_GETSIG) != original_signal;
  ::fcntl(left_fd, F_SETSIG, original_signal);
  return is_shared;
}

OsResult<bool> is_append_mode(int fd) {
  return get_status_flags(fd).transform([](int flags) { return (flags & O_APPEND) != 0; });
}

bool holds_lock(int fd) {
  return read_file("/proc/self/fdinfo/" + std::to_string(fd)).value_or("").contains("\nlock:");
}

OsResult<unsigned> get_file_mode(int fd) {
  return read_file_status(fd).transform(
      [](const struct stat& status) { return status.st_mode & 0777U; });
}

void set_file_mode(int fd, unsigned mode) { ::fchmod(fd, mode); }

OsResult<std::uint64_t> get_file_size(int fd) {
  return read_file_status(fd).transform(
      [](const struct stat& status) { return static_cast<std::uint64_t>(status.st_size); });
}

OsResult<std::chrono::nanoseconds> get_time_since_write(int fd) {
  using namespace std::chrono;
  return read_file_status(fd).transform([](const struct stat& status) -> nanoseconds {
    return system_clock::now().time_since_epoch() - seconds{status.st_mtim.tv_sec} -
           nanoseconds{status.st_mtim.tv_nsec};
  });
}

OsResult<std::uint64_t> get_file_offset(int fd) {
  const IoResult offset = to_io_result(::lseek(fd, 0, SEEK_CUR), "lseek", fd);
  // Stream files in /proc or FUSE, and descriptors opened with O_PATH, have no offset.
  if (!offset && offset.error().is_one_of({ESPIPE, EINVAL, EBADF})) return 0;
  return offset;
}

OsResult<bool> has_data_after_offset(int fd) {
  // Read the size first, because another process may be writing at the shared offset.
  return get_file_size(fd).and_then([fd](std::uint64_t size) {
    return get_file_offset(fd).transform([size](std::uint64_t offset) { return size > offset; });
  });
}

OsResult<> seek_to(int fd, std::uint64_t offset) {
  return to_os_result(::lseek(fd, static_cast<off_t>(offset), SEEK_SET), "lseek", fd);
}

OsResult<> seek_by(int fd, std::int64_t distance) {
  return to_os_result(::lseek(fd, distance, SEEK_CUR), "lseek", fd);
}

OsResult<std::string_view> read_at(int fd, std::uint64_t offset, std::uint64_t max_size) {
  const auto buffer = get_scratch_buffer();
  const auto size = std::min<std::uint64_t>(buffer.size(), max_size);
  return to_io_result(::pread(fd, buffer.data(), size, static_cast<off_t>(offset)), "pread", fd)
      .transform([buffer](std::size_t count) { return std::string_view{buffer.data(), count}; });
}

OsResult<std::uint64_t> copy_file_tail(int fd, std::uint64_t offset, int target_fd) {
  while (true) {
    const auto bytes = read_at(fd, offset);
    if (!bytes) return std::unexpected{bytes.error()};
    if (bytes->empty()) return offset;
    if (const auto written = write_all(target_fd, *bytes); !written) {
      return std::unexpected{written.error()};
    }
    offset += bytes->size();
  }
}

std::uint64_t find_next_data(int fd, std::uint64_t offset) {
  const IoResult result = to_io_result(::lseek(fd, static_cast<off_t>(offset), SEEK_DATA), "lseek");
  if (get_error_code(result) == ENXIO) return UINT64_MAX;
  return std::max<std::uint64_t>(offset, result.value_or(0));
}

OsResult<> truncate_file(int fd) { return to_os_result(::ftruncate(fd, 0), "ftruncate", fd); }

void punch_hole(int fd, std::uint64_t end_offset) {
  ::fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(end_offset));
}

OsResult<> check_free_space(int fd, std::uint64_t size) {
  // A write that ran out of space has filled the last block of the file.
  if (size % 512 != 0) return {};
  const auto result = to_os_result(
      ::fallocate(fd, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(size), 1), "fallocate", fd);
  return !result && result.error().is_one_of({ENOSPC, EDQUOT}) ? result : OsResult<>{};
}

std::uint64_t get_max_folio_size() {
  const auto page_size = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  return page_size * (page_size / sizeof(void*));
}

FileSystemInfo stat_file_system(int fd) {
  struct statfs status{};
  if (::fstatfs(fd, &status) != 0) return {};
  FileSystemInfo info{.is_tmpfs = status.f_type == TMPFS_MAGIC};
  if (status.f_blocks > 0) {
    info.free_bytes = status.f_bavail * static_cast<std::uint64_t>(status.f_bsize);
  }
  return info;
}

}  // namespace retry
