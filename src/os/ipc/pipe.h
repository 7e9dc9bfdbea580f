#pragma once

#include <cstdint>

#include "os/file_descriptor.h"

namespace retry {

inline constexpr std::size_t kPageBytes = 4096;
inline constexpr std::size_t kDefaultPipeBytes = std::size_t{64} << 10U;
inline constexpr std::size_t kBulkPipeBytes = std::size_t{1} << 20U;
// Below this size, read(2) and write(2) are faster than splice(2).
inline constexpr std::size_t kMinSpliceBytes = std::size_t{16} << 10U;

struct Pipe {
  FileDescriptor read_end;
  FileDescriptor write_end;
};

OsResult<Pipe> make_pipe();

// Makes `write_fd`, a write end that only retry holds, non-blocking, and makes each read from the
// pipe send SIGCHLD to this process. poll(2) would report only a read from a full pipe.
OsResult<> enable_read_notifications(int write_fd);

enum class ReadNotifications { active, suspended };

// Suspends or resumes the signals that enable_read_notifications has set up.
OsResult<> set_read_notifications(int write_fd, ReadNotifications state);

// Raises the capacity of the pipe to kBulkPipeBytes, unless the user's pipe quota is nearly used
// up.
void grow_pipe(int fd);

// Returns the number of bytes that are queued in a pipe or socket.
IoResult count_unread_bytes(int fd);

// Each of these transfers up to `max_size` bytes without copying them, and fails with EAGAIN
// instead of blocking on a pipe. tee_pipe also leaves the bytes in `source_pipe`.
IoResult tee_pipe(int source_pipe, int target_pipe, std::size_t max_size);
IoResult splice_from_pipe(int source_pipe, int target_fd, std::size_t max_size);
IoResult splice_from_file(int source_fd, std::uint64_t offset, int target_pipe,
                          std::size_t max_size);

}  // namespace retry
