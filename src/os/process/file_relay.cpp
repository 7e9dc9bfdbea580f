#include "os/process/file_relay.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>

#include "os/fs/file.h"
#include "os/fs/path.h"
#include "os/poller.h"
#include "os/process/helper_process.h"
#include "os/process/process.h"

namespace retry {

namespace {

// IN_CLOSE_WRITE arrives just before the close takes effect, and inotify may be unavailable. In
// both cases the relay checks the file again after this interval.
constexpr std::chrono::milliseconds kRelayPollInterval{100};
// The relay compares this many copied bytes with the file, to detect that it was truncated.
constexpr std::uint64_t kComparedBytes = 256;
constexpr std::uint64_t kHolePunchInterval = std::uint64_t{4} << 20U;

// Reads all pending events. Returns true if one of them is IN_CLOSE_WRITE.
bool read_inotify_events(int inotify_fd) {
  bool was_closed = false;
  for (inotify_event event{}; ::read(inotify_fd, &event, sizeof event) > 0;) {
    was_closed = was_closed || (event.mask & IN_CLOSE_WRITE) != 0;
  }
  return was_closed;
}

// Linux grants a read lease only on a file that no process has open for writing. Where leases are
// unsupported, this assumes that there is a writer unless `has_writer_closed`.
bool has_writers(int fd, bool has_writer_closed) {
  if (::fcntl(fd, F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN || !has_writer_closed;
  ::fcntl(fd, F_SETLEASE, F_UNLCK);
  return false;
}

// Returns up to kComparedBytes bytes that end at `end_offset`.
OsResult<std::string> read_preceding_bytes(int fd, std::uint64_t end_offset) {
  const std::uint64_t size = std::min(end_offset, kComparedBytes);
  return read_at(fd, end_offset - size, size).transform([](std::string_view bytes) {
    return std::string{bytes};
  });
}

// The body of the relay. `copied_tail` is the result of read_preceding_bytes at `offset`.
void follow_file(int fd, std::uint64_t offset, int target_fd, int inotify_fd,
                 std::string copied_tail) {
  std::uint64_t hole_end = 0;
  bool has_writer_closed = true;
  for (Poller poller;; poller.clear()) {
    poller.add_descriptor(inotify_fd, PollEvent::readable);
    if (has_writer_closed || inotify_fd < 0) poller.add_deadline(Clock::now() + kRelayPollInterval);
    value_or_throw(poller.wait());
    has_writer_closed = read_inotify_events(inotify_fd);
    const bool may_grow = has_writers(fd, has_writer_closed);

    // A writer may have reopened /dev/stdout with O_TRUNC.
    if (value_or_throw(get_file_size(fd)) < offset ||
        value_or_throw(read_preceding_bytes(fd, offset)) != copied_tail) {
      offset = 0;
      hole_end = 0;
    }
    offset = value_or_throw(copy_file_tail(fd, offset, target_fd));
    if (!may_grow) return;

    copied_tail = value_or_throw(read_preceding_bytes(fd, offset));
    if (offset - hole_end < kHolePunchInterval) continue;
    hole_end = offset - kComparedBytes;
    punch_hole(value_or_empty(open_file_for_writing(get_descriptor_path(fd))).get(), hole_end);
  }
}

}  // namespace

OsResult<> forward_file_tail(FileDescriptor file, std::uint64_t offset, int target_fd) {
  if (!has_children()) return copy_file_tail(file.get(), offset, target_fd).transform([](auto) {});

  const auto reader = open_file_for_reading(get_descriptor_path(file.get()));
  if (!reader) return std::unexpected{reader.error()};
  const int fd = reader->get();
  FileDescriptor inotify{::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
  const std::string path = get_descriptor_path(fd);
  if (::inotify_add_watch(inotify.get(), path.c_str(), IN_MODIFY | IN_CLOSE_WRITE) < 0) {
    inotify.reset();
  }
  file.reset();  // otherwise retry would count as a writer

  const bool may_grow = has_writers(fd, read_inotify_events(inotify.get()));
  const auto end_offset = copy_file_tail(fd, offset, target_fd);
  if (!end_offset) return std::unexpected{end_offset.error()};
  if (!may_grow) return {};
  return read_preceding_bytes(fd, *end_offset).and_then([&](const std::string& copied_tail) {
    return start_relay({fd, target_fd, inotify.get()}, [&] {
      follow_file(fd, *end_offset, target_fd, inotify.get(), copied_tail);
    });
  });
}

}  // namespace retry
