#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "os/file_descriptor.h"

// Operations on open regular files.

namespace retry {

// Opens the file of `fd` again, with an independent offset. Requires /proc and permission to open
// the file.
OsResult<FileDescriptor> reopen_file(int fd);
// Returns true if both descriptors refer to one open file description, and so share an offset.
bool is_same_open_file(int left_fd, int right_fd);
// Returns true if `fd` has O_APPEND.
OsResult<bool> is_append_mode(int fd);
// Returns true if the open file description of `fd` holds a lock. Returns false without /proc.
bool holds_lock(int fd);

// Returns the permission bits.
OsResult<unsigned> get_file_mode(int fd);
// Errors are ignored, because some file systems have no permission bits.
void set_file_mode(int fd, unsigned mode);
OsResult<std::uint64_t> get_file_size(int fd);
OsResult<std::chrono::nanoseconds> get_time_since_write(int fd);

// Returns 0 for a file that is not seekable.
OsResult<std::uint64_t> get_file_offset(int fd);
OsResult<bool> has_data_after_offset(int fd);
OsResult<> seek_to(int fd, std::uint64_t offset);
OsResult<> seek_by(int fd, std::int64_t distance);

// Reads up to `max_size` bytes into the scratch buffer. The result is empty at end of file.
OsResult<std::string_view> read_at(int fd, std::uint64_t offset,
                                   std::uint64_t max_size = UINT64_MAX);
// Copies `fd` from `offset` to its end into `target_fd`. Returns the offset of that end.
OsResult<std::uint64_t> copy_file_tail(int fd, std::uint64_t offset, int target_fd);
// Returns the first offset at or after `offset` that is not in a hole, or UINT64_MAX if there is
// none.
std::uint64_t find_next_data(int fd, std::uint64_t offset);

// Sets the size to 0.
OsResult<> truncate_file(int fd);
// Deallocates the bytes before `end_offset`, if the file system supports that.
void punch_hole(int fd, std::uint64_t end_offset);
// Fails with ENOSPC or EDQUOT if the file, which has `size` bytes, cannot grow.
OsResult<> check_free_space(int fd, std::uint64_t size);

// Returns the size of the largest unit in which the page cache holds a file.
std::uint64_t get_max_folio_size();

struct FileSystemInfo {
  bool is_tmpfs = false;
  std::uint64_t free_bytes = UINT64_MAX;  // UINT64_MAX if unknown
};

// Returns the default values if fstatfs(2) fails.
FileSystemInfo stat_file_system(int fd);

}  // namespace retry
