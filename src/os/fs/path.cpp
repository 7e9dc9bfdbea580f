#include "os/fs/path.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <format>

#include "os/fs/file_info.h"
#include "os/fs/file_status.h"

namespace retry {

bool file_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_regular_file(const std::string& path) {
  return stat_path(path).value_or(FileInfo{}).kind == FileKind::regular;
}

OsResult<> check_writable(const std::string& path) {
  return to_os_result(::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS), "faccessat");
}

std::string get_parent_directory(const std::string& path) {
  const std::string directory = std::filesystem::path{path}.remove_filename();
  return directory.empty() ? "./" : directory;
}

std::string get_file_name(const std::string& path) {
  return std::filesystem::path{path}.filename();
}

// std::filesystem::read_symlink would add an lstat(2) call to retry's start-up.
OsResult<std::string> read_symlink(const std::string& path) {
  std::array<char, PATH_MAX> target;
  return to_io_result(::readlink(path.c_str(), target.data(), target.size()), "readlink")
      .transform([&target](std::size_t size) { return std::string{target.data(), size}; });
}

OsResult<std::string> follow_symlink(const std::string& path) {
  return read_symlink(path).transform([&path](const std::string& target) {
    return (std::filesystem::path{get_parent_directory(path)} / target).string();
  });
}

OsResult<std::string> make_absolute_path(const std::string& path) {
  std::error_code error;
  std::string absolute_path = std::filesystem::absolute(path, error);
  if (error) return make_os_error("getcwd", error.value());
  return absolute_path;
}

OsResult<std::string> resolve_path(const std::string& path) {
  std::error_code error;
  std::string resolved = std::filesystem::canonical(path, error);
  if (error) return make_os_error("realpath", error.value());
  return resolved;
}

std::string get_file_fingerprint(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return "";
  return std::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

OsResult<FileDescriptor> open_path(const std::string& path) { return open_file(path, O_PATH); }

OsResult<FileDescriptor> open_file_for_reading(const std::string& path) {
  return open_file(path, O_RDONLY);
}

OsResult<FileDescriptor> open_file_for_writing(const std::string& path) {
  return open_file(path, O_WRONLY);
}

OsResult<FileDescriptor> open_file_for_appending(const std::string& path) {
  return open_file(path, O_WRONLY | O_APPEND | O_CREAT, 0666);
}

OsResult<FileDescriptor> open_file_for_updating(const std::string& path) {
  return open_file(path, O_RDWR | O_APPEND);
}

OsResult<> create_symlink(const std::string& target, const std::string& link_path) {
  return to_os_result(::symlink(target.c_str(), link_path.c_str()), "symlink");
}

OsResult<> remove_file(const std::string& path) {
  return to_os_result(::unlink(path.c_str()), "unlink");
}

OsResult<> rename_file(const std::string& source_path, const std::string& target_path) {
  return to_os_result(::rename(source_path.c_str(), target_path.c_str()), "rename");
}

OsResult<> rename_without_replacing(const std::string& source_path,
                                    const std::string& target_path) {
  constexpr unsigned kNoReplace = 1;  // RENAME_NOREPLACE; musl has no wrapper for renameat2(2)
  const auto renamed = to_os_result(::syscall(SYS_renameat2, AT_FDCWD, source_path.c_str(),
                                              AT_FDCWD, target_path.c_str(), kNoReplace),
                                    "renameat2");
  if (renamed || !renamed.error().is_one_of({EINVAL, ENOSYS, EPERM})) return renamed;
  // NFS does not support the flag, and some FUSE file systems have no hard links either.
  const auto linked = to_os_result(::link(source_path.c_str(), target_path.c_str()), "link");
  if (linked) return remove_file(source_path);
  if (get_link_status(target_path)) return make_os_error("link", EEXIST);
  return rename_file(source_path, target_path);
}

}  // namespace retry
