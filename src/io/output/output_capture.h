#pragma once

#include <cstdint>
#include <string_view>

#include "io/stream_options.h"
#include "os/fs/temporary_file.h"

namespace retry {

// Retains the tail of a stream, up to a size limit, for $RETRY_STDOUT or $RETRY_STDERR.
class OutputCapture {
 public:
  explicit OutputCapture(SpoolLimit limit) : limit_(limit) {}

  void append(std::string_view bytes);
  // Copies the retained data to a new file. Throws Error if an earlier append() has failed.
  TemporaryFile copy_to_file() const;

 private:
  SpoolLimit limit_;
  FileDescriptor ring_file_;  // a ring buffer of `limit_` bytes
  std::uint64_t total_size_ = 0;
  int error_code_ = 0;
};

}  // namespace retry
