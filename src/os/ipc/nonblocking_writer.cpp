#include "os/ipc/nonblocking_writer.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <climits>

#include "os/poller.h"

namespace retry {

IoResult NonblockingWriter::write(std::string_view bytes) {
  switch (kind_) {
    case FileKind::null:
      return bytes.size();
    case FileKind::socket:
      return to_io_result(::send(fd_, bytes.data(), bytes.size(), MSG_DONTWAIT), "send", fd_);
    case FileKind::pipe:
    case FileKind::terminal:
      return write_to_pipe_or_terminal(bytes);
    case FileKind::closed:
    case FileKind::regular:
    case FileKind::other:
      break;
  }
  return write_some(fd_, bytes);
}

IoResult NonblockingWriter::write_to_pipe_or_terminal(std::string_view bytes) {
  // Anonymous pipes support RWF_NOWAIT since Linux 6.4.
  if (supports_nowait_) {
    const iovec buffer{const_cast<char*>(bytes.data()), bytes.size()};
    const IoResult written =
        to_io_result(::pwritev2(fd_, &buffer, 1, -1, RWF_NOWAIT), "pwritev2", fd_);
    if (!has_failed(written) || written.error().code == EPIPE) return written;
    supports_nowait_ = false;
  }

  // A reopened file has independent flags. This requires /proc and permission to open the file.
  if (!reopened_) {
    const bool is_writable = get_access_mode(::fcntl(fd_, F_GETFL)) != AccessMode::read;
    reopened_ = is_writable
                    ? value_or_empty(open_file(get_descriptor_path(fd_), O_WRONLY | O_NONBLOCK))
                    : FileDescriptor{};
  }
  if (*reopened_) return write_some(reopened_->get(), bytes);

  // A pipe that polls as writable has space for PIPE_BUF bytes.
  if (!poll_now(fd_, PollEvent::writable)) return make_os_error("write", EAGAIN, fd_);
  return write_some(fd_, bytes.substr(0, PIPE_BUF));
}

}  // namespace retry
