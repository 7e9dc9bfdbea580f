#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "os/os_error.h"

namespace retry {

inline constexpr int kStdin = 0;
inline constexpr int kStdout = 1;
inline constexpr int kStderr = 2;

// Owns a file descriptor. Every descriptor that retry opens is close-on-exec.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int fd) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    reset(std::exchange(other.fd_, -1));
    return *this;
  }
  ~FileDescriptor() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void reset(int fd = -1);

 private:
  int fd_ = -1;
};

// Takes ownership of `fd`, which the system call `operation` has just returned.
OsResult<FileDescriptor> adopt_descriptor(int fd, const char* operation);

// Returns the descriptor in `result`, or an empty one if `result` is an error.
inline FileDescriptor value_or_empty(OsResult<FileDescriptor> result) {
  return std::move(result).value_or(FileDescriptor{});
}

// Calls open(2), adding O_CLOEXEC and O_NOCTTY to `flags`.
OsResult<FileDescriptor> open_file(const std::string& path, int flags, unsigned mode = 0);
OsResult<FileDescriptor> duplicate_descriptor(int fd);
// Opens a descriptor that only occupies a number.
OsResult<FileDescriptor> open_placeholder();
// Opens a descriptor that reads as end of file.
OsResult<FileDescriptor> open_empty_input();

// Returns "/proc/self/fd/`fd`".
std::string get_descriptor_path(int fd);

// Returns "stdin", "stdout", "stderr" or "descriptor `fd`", for messages.
std::string get_descriptor_name(int fd);

// Reads until end of file, or until the result has `max_size` bytes.
OsResult<std::string> read_all(int fd, std::size_t max_size);
OsResult<std::string> read_file(const std::string& path, std::size_t max_size = SIZE_MAX);

// Reads between 1 and `max_size` bytes into the scratch buffer. Fails with ENODATA at end of file.
OsResult<std::string_view> read_some(int fd, std::size_t max_size);

IoResult write_some(int fd, std::string_view bytes);
// Blocks until all of `bytes` is written, even if `fd` is non-blocking.
OsResult<> write_all(int fd, std::string_view bytes);

// A descriptor that a new process receives under the number `target`.
struct Redirect {
  FileDescriptor source;
  int target = -1;
};
using Redirects = std::vector<Redirect>;

}  // namespace retry
