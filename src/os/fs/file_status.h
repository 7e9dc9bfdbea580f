#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "os/os_error.h"

namespace retry {

// The result of stat(2).
struct FileStatus {
  enum class Type { regular, directory, other };

  Type type = Type::other;
  unsigned mode = 0;  // the permission bits
  std::uint64_t inode = 0;
  std::uint64_t size = 0;

  std::chrono::nanoseconds modification_time{};  // relative to the Unix epoch
};

// Follows symbolic links.
OsResult<FileStatus> get_file_status(const std::string& path);
// Does not follow a symbolic link in the last component of `path`.
OsResult<FileStatus> get_link_status(const std::string& path);

// Returns a string that distinguishes the open file `fd` from every other file, including a later
// one that reuses its inode number. Fails with ENOTSUP if the file system provides neither a birth
// time nor a file handle.
OsResult<std::string> get_file_identity(int fd);

OsResult<> set_path_mode(const std::string& path, unsigned mode);
OsResult<> set_modification_time(int fd, std::chrono::nanoseconds time);

// Creates a file of `size` bytes that has no data blocks, and has mode 0600 under any umask. Fails
// with EEXIST if `path` exists.
OsResult<> create_sparse_file(const std::string& path, std::uint64_t size,
                              std::chrono::nanoseconds modification_time);

}  // namespace retry
