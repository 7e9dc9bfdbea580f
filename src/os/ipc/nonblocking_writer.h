#pragma once

#include <optional>
#include <string_view>

#include "os/file_descriptor.h"
#include "os/fs/file_info.h"

namespace retry {

// Writes to an inherited descriptor without blocking and without setting O_NONBLOCK on it, which
// would affect every process that shares its open file description.
class NonblockingWriter {
 public:
  NonblockingWriter(int fd, FileKind kind) : fd_(fd), kind_(kind) {}

  // Like write(2), but fails with EAGAIN instead of blocking.
  IoResult write(std::string_view bytes);

  int get_fd() const { return fd_; }
  FileKind get_kind() const { return kind_; }

 private:
  IoResult write_to_pipe_or_terminal(std::string_view bytes);

  int fd_;
  FileKind kind_;
  bool supports_nowait_ = true;
  // The same file reopened with O_NONBLOCK: std::nullopt until needed, and empty if that failed.
  std::optional<FileDescriptor> reopened_;
};

}  // namespace retry
