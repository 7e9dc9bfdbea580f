#pragma once

#include <string>

#include "os/file_descriptor.h"

// Small files with mode 0600 that several processes of one user update under a lock. No function
// here follows a symbolic link in the last component of `path`.

namespace retry {

OsResult<FileDescriptor> open_or_create_private_file(const std::string& path);
// Opens `path` for reading.
OsResult<FileDescriptor> open_private_file(const std::string& path);

// Replaces the contents of `file`, which has `old_size` bytes, with `text` and a newline. `text`
// must be shorter than kPageBytes: a write within one page is atomic, even under SIGKILL. The text
// is padded with spaces to `old_size`, so that no separate truncation is needed.
OsResult<> overwrite_atomically(const FileDescriptor& file, std::size_t old_size, std::string text);

// Replaces the contents of `path` with `text`. This is not atomic.
OsResult<> rewrite_private_file(const std::string& path, const std::string& text);

// Holds an exclusive flock(2) lock. The destructor unlocks explicitly, because a child process may
// hold a copy of the descriptor between vfork(2) and execve(2).
class FileLock {
 public:
  // Blocks until it has the lock. `file` must outlive the result.
  static OsResult<FileLock> acquire(const FileDescriptor& file);

  FileLock(FileLock&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  ~FileLock();

 private:
  explicit FileLock(int fd) : fd_(fd) {}

  int fd_;
};

}  // namespace retry
