#pragma once

// System call wrappers. They are independent of src/os, so that the test cannot share a bug with
// the code under test.

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace retry::differential {

// Returns `result`. If it is negative, throws std::system_error with errno and `operation`.
template <class Result>
Result check_syscall(Result result, const char* operation) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), operation);
  return result;
}

// Owns a file descriptor. A negative value means that it owns none.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& source) noexcept : fd_(std::exchange(source.fd_, -1)) {}
  Fd& operator=(Fd source) noexcept {
    std::swap(fd_, source.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// The two ends of a pipe or socket pair. Both ends of a socket pair are readable and writable.
struct FdPair {
  Fd read_end;
  Fd write_end;
};

// These set FD_CLOEXEC, and throw std::system_error on failure.
FdPair create_pipe();
FdPair create_socket_pair();
Fd open_file(const std::string& path, int flags);
Fd duplicate_fd(const Fd& fd);

constexpr std::size_t kUntilEof = SIZE_MAX;
constexpr std::size_t kLargeChunkSize = 300'000;

// Reads up to `max_size` bytes, at most `chunk_size` per read(2). Stops at end of file or an error.
std::string read_bytes(int fd, std::size_t max_size = kUntilEof,
                       std::size_t chunk_size = kLargeChunkSize);
// Writes `bytes`, at most `chunk_size` per write(2). Returns false if a call fails.
bool write_bytes(int fd, std::string_view bytes, std::size_t chunk_size = kLargeChunkSize);
// Returns an empty string if `path` cannot be opened.
std::string read_file(const std::string& path);
// Creates `path` if it does not exist.
void append_to_file(const std::string& path, std::string_view bytes);

// Returns the descendants of process `root`, parents before their children.
std::vector<pid_t> find_descendants(pid_t root);

}  // namespace retry::differential
