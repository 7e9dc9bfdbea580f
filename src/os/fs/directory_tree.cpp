#include "os/fs/directory_tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/fs/directory.h"

namespace retry {
namespace {

constexpr int kNoFollowDirectoryFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

OsResult<> check_same_device(int left_fd, int right_fd) {
  struct stat left{};
  struct stat right{};
  if (::fstat(left_fd, &left) != 0) return make_os_error("fstat", errno, left_fd);
  if (::fstat(right_fd, &right) != 0) return make_os_error("fstat", errno, right_fd);
  if (left.st_dev != right.st_dev) return make_os_error("openat", EXDEV, left_fd);
  return {};
}

OsResult<> remove_entry_recursively(int parent_fd, const std::string& name) {
  const auto unlink_entry = [&](int flags) {
    return to_os_result(::unlinkat(parent_fd, name.c_str(), flags), "unlinkat", parent_fd);
  };
  if (const auto result = unlink_entry(0); get_error_code(result) != EISDIR) return result;
  // For a mount point, the kernel reports EBUSY in preference to ENOTEMPTY. Unlike a comparison of
  // device numbers, that also detects a bind mount within one file system.
  if (const auto result = unlink_entry(AT_REMOVEDIR);
      result || !result.error().is_one_of({ENOTEMPTY, EEXIST})) {
    return result;
  }
  const auto child =
      adopt_descriptor(::openat(parent_fd, name.c_str(), kNoFollowDirectoryFlags), "openat");
  if (!child) return std::unexpected{child.error()};
  return check_same_device(parent_fd, child->get())
      .and_then([&] { return remove_directory_contents(child->get()); })
      .and_then([&] { return unlink_entry(AT_REMOVEDIR); });
}

}  // namespace

OsResult<> create_directory(const std::string& path, unsigned mode) {
  return to_os_result(::mkdir(path.c_str(), mode), "mkdir");
}

OsResult<> remove_empty_directory(const std::string& path) {
  return to_os_result(::rmdir(path.c_str()), "rmdir");
}

OsResult<FileDescriptor> open_directory_no_follow(const std::string& path) {
  return open_file(path, kNoFollowDirectoryFlags);
}

OsResult<> remove_directory_contents(int fd) {
  const auto names = list_directory(fd);
  if (!names) return std::unexpected{names.error()};
  for (const std::string& name : *names) {
    const auto result = remove_entry_recursively(fd, name);
    if (!result && result.error().code != ENOENT) return result;
  }
  return {};
}

}  // namespace retry
