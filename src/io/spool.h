#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/retry_blocker.h"
#include "io/stream_options.h"
#include "os/ipc/pipe.h"

namespace retry {

inline constexpr std::uint64_t kDefaultSpoolLimit = std::uint64_t{4} << 30U;

// An append-only byte buffer that keeps its newest bytes in memory and spills older ones to an
// unlinked file. It never loses a byte: data that cannot be spilled stays in memory, and the caller
// must stop appending once get_retry_blocker() returns a value.
class Spool {
 public:
  explicit Spool(SpoolLimit limit = {}) : limit_(limit) {}

  // Returns a read-only spool with the current contents of the unlinked file `fd`.
  static Spool create_from_file(int fd);

  void append(std::string_view bytes);
  // Moves `size` bytes from `pipe`, which must hold at least that many.
  void append_from_pipe(int pipe, std::size_t size);
  // Declares that the bytes before `offset` will not be read again, so that their storage can be
  // freed. Bytes that are appended afterwards stay in memory.
  void release_before(std::uint64_t offset);

  // Returns up to `max_size` bytes at `offset`. The result is valid until the next use of this
  // spool or of the scratch buffer.
  std::string_view read(std::uint64_t offset, std::uint64_t max_size = UINT64_MAX) const;
  // Splices bytes at `offset` into `pipe` without blocking. Returns std::nullopt if they are in
  // memory or splice(2) fails, in which case the caller must use read().
  std::optional<IoResult> splice_to_pipe(int pipe, std::uint64_t offset);
  // Splices or writes bytes at `offset` into `pipe`, which must be non-blocking.
  IoResult write_to_pipe(int pipe, std::uint64_t offset);
  // Returns the size of the file hole at `offset`, which never includes the file's last byte.
  std::uint64_t get_hole_size(std::uint64_t offset) const;

  // Returns -1 if there is no file.
  int get_fd() const { return file_.get(); }
  std::uint64_t size() const { return memory_offset_ + memory_.size(); }

  // Returns a blocker for the command's descriptor `stream_fd` if a write to the file has failed or
  // if `counted_size` exceeds the limit.
  std::optional<RetryBlocker> get_retry_blocker(int stream_fd, std::uint64_t counted_size) const;

 private:
  bool reserve_file_space(std::size_t size);
  void write_to_file(std::string_view& bytes);
  void spill_memory();

  SpoolLimit limit_;
  SpoolLimit derived_limit_;  // computed from the free space if `limit_` is not set
  FileDescriptor file_;
  int write_error_code_ = 0;
  std::uint64_t memory_offset_ = 0;  // the offset of the first byte of `memory_`
  std::string memory_;
  std::optional<std::uint64_t> released_offset_;  // std::nullopt until release_before is called
  bool was_spliced_ = false;
};

// Returns the directories for temporary files, in order of preference.
std::vector<std::string> list_temporary_directories();

// Creates an unlinked file in the first temporary directory that allows it.
OsResult<FileDescriptor> create_spool_file();

// Returns the default size limit for the spool file `fd`, which has `current_size` bytes.
std::uint64_t compute_default_spool_limit(int fd, std::uint64_t current_size);

}  // namespace retry
