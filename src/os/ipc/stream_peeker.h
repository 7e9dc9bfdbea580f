#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/fs/file_info.h"
#include "os/ipc/pipe.h"

namespace retry {

// Copies data from a pipe or stream socket without consuming it, and consumes it later. It never
// blocks.
class StreamPeeker {
 public:
  struct PeekResult {
    std::size_t size = 0;
    std::string_view bytes{};  // the data of a socket, in the scratch buffer
    // For a pipe, the descriptor from which the caller must read all `size` bytes.
    std::optional<int> pipe{};
  };

  struct ConsumeResult {
    std::size_t size = 0;
    std::string prefix{};  // the first bytes that were consumed
  };

  StreamPeeker(int source_fd, FileKind kind)
      : source_fd_(source_fd), is_pipe_(kind == FileKind::pipe) {}

  // Copies the queued data after the first `skip_size` bytes. Fails with EAGAIN if nothing is
  // queued, and returns size 0 at end of file.
  OsResult<PeekResult> peek(std::size_t skip_size);

  // Returns the first `max_size` bytes, but at most kPageBytes. The result is empty if they cannot
  // be copied. Requires an earlier call of peek().
  OsResult<std::string> peek_prefix(std::size_t max_size);

  // Removes up to `max_size` bytes from the source in one system call. Returns size 0 if nothing is
  // queued.
  OsResult<ConsumeResult> consume(std::size_t max_size);

  // Enlarges the pipes, so that each call transfers more data.
  void grow_pipes();

  // Returns true if `error`, from peek(), means that a sandbox denies tee(2).
  bool is_unsupported_error(const OsError& error) const;

  std::vector<int> list_descriptors() const;

 private:
  OsResult<std::string> read_peeked_bytes(std::size_t size) const;
  OsResult<> discard_peeked_bytes(std::size_t size);

  int source_fd_;
  bool is_pipe_;
  Pipe peek_pipe_;  // the target of tee(2), which can copy only into a pipe
  FileDescriptor null_device_;
};

}  // namespace retry
