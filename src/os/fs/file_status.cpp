#include "os/fs/file_status.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <span>

#include "os/fs/file.h"

namespace retry {

namespace {

// Returns an empty string if the file system does not record birth times.
std::string format_birth_time(int fd) {
  struct statx status{};
  if (::statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0) return {};
  if ((status.stx_mask & STATX_BTIME) == 0) return {};
  return std::to_string(status.stx_btime.tv_sec) + '.' + std::to_string(status.stx_btime.tv_nsec);
}

// A file handle includes the inode's generation number, so it also distinguishes two directories
// that were created within one clock tick. Returns an empty string if name_to_handle_at(2) fails.
std::string format_file_handle(int fd) {
  alignas(file_handle) std::array<unsigned char, sizeof(file_handle) + MAX_HANDLE_SZ> buffer{};
  auto* handle = reinterpret_cast<file_handle*>(buffer.data());
  handle->handle_bytes = MAX_HANDLE_SZ;
  int mount_id = 0;
  if (::name_to_handle_at(fd, "", handle, &mount_id, AT_EMPTY_PATH) != 0) return {};
  std::string text;
  for (const unsigned byte : std::span{buffer}.subspan(sizeof(file_handle), handle->handle_bytes)) {
    text.append(std::to_string(byte)) += '.';
  }
  return text;
}

OsResult<FileStatus> query_file_status(const std::string& path, int flags) {
  struct stat status{};
  if (::fstatat(AT_FDCWD, path.c_str(), &status, flags) != 0) return make_os_error("stat", errno);
  FileStatus result{.mode = status.st_mode & 07777U,
                    .inode = status.st_ino,
                    .size = static_cast<std::uint64_t>(status.st_size),

                    .modification_time = std::chrono::seconds{status.st_mtim.tv_sec} +
                                         std::chrono::nanoseconds{status.st_mtim.tv_nsec}};
  if (S_ISREG(status.st_mode)) result.type = FileStatus::Type::regular;
  if (S_ISDIR(status.st_mode)) result.type = FileStatus::Type::directory;
  return result;
}

}  // namespace

OsResult<FileStatus> get_file_status(const std::string& path) { return query_file_status(path, 0); }

OsResult<FileStatus> get_link_status(const std::string& path) {
  return query_file_status(path, AT_SYMLINK_NOFOLLOW);
}

OsResult<std::string> get_file_identity(int fd) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) return make_os_error("fstat", errno, fd);
  const std::string birth_time = format_birth_time(fd);
  const std::string handle = format_file_handle(fd);
  if (birth_time.empty() && handle.empty()) return make_os_error("statx", ENOTSUP, fd);
  return std::to_string(status.st_dev) + ':' + std::to_string(status.st_ino) + ':' + birth_time +
         ':' + handle;
}

OsResult<> set_path_mode(const std::string& path, unsigned mode) {
  return to_os_result(::chmod(path.c_str(), mode), "chmod");
}

OsResult<> set_modification_time(int fd, std::chrono::nanoseconds time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const std::array times{timespec{.tv_sec = 0, .tv_nsec = UTIME_OMIT},
                         timespec{.tv_sec = seconds.count(), .tv_nsec = (time - seconds).count()}};
  return to_os_result(::futimens(fd, times.data()), "futimens", fd);
}

OsResult<> create_sparse_file(const std::string& path, std::uint64_t size,
                              std::chrono::nanoseconds modification_time) {
  return open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0600)
      .and_then([&](const FileDescriptor& file) -> OsResult<> {
        set_file_mode(file.get(), 0600);
        if (size > 0 && ::ftruncate(file.get(), static_cast<off_t>(size)) != 0) {
          return make_os_error("ftruncate", errno, file.get());
        }
        return set_modification_time(file.get(), modification_time);
      });
}

}  // namespace retry
