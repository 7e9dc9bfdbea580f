#include "os/file_descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/ipc/pipe.h"
#include "os/scratch_buffer.h"

namespace retry {

void FileDescriptor::reset(int fd) {
  if (fd_ >= 0) ::close(fd_);
  fd_ = fd;
}

OsResult<FileDescriptor> adopt_descriptor(int fd, const char* operation) {
  if (fd < 0) return make_os_error(operation, errno);
  return FileDescriptor{fd};
}

OsResult<FileDescriptor> open_file(const std::string& path, int flags, unsigned mode) {
  return adopt_descriptor(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode), "open");
}

OsResult<FileDescriptor> duplicate_descriptor(int fd) {
  return adopt_descriptor(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "fcntl(F_DUPFD_CLOEXEC)");
}

OsResult<FileDescriptor> open_placeholder() { return open_file("/", O_PATH); }

OsResult<FileDescriptor> open_empty_input() {
  if (auto null_device = open_file("/dev/null", O_RDONLY)) return null_device;
  return make_pipe().transform([](Pipe pipe) { return std::move(pipe.read_end); });
}

std::string get_descriptor_path(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

std::string get_descriptor_name(int fd) {
  if (fd == kStdin) return "stdin";
  if (fd == kStdout) return "stdout";
  return fd == kStderr ? "stderr" : "descriptor " + std::to_string(fd);
}

OsResult<std::string> read_all(int fd, std::size_t max_size) {
  std::string text;
  std::array<char, 4096> buffer;
  while (text.size() < max_size) {
    const std::size_t size = std::min(buffer.size(), max_size - text.size());
    const IoResult count = to_io_result(::read(fd, buffer.data(), size), "read", fd);
    if (!count) return std::unexpected{count.error()};
    if (*count == 0) break;
    text.append(buffer.data(), *count);
  }
  return text;
}

OsResult<std::string> read_file(const std::string& path, std::size_t max_size) {
  return open_file(path, O_RDONLY).and_then([max_size](const FileDescriptor& file) {
    return read_all(file.get(), max_size);
  });
}

OsResult<std::string_view> read_some(int fd, std::size_t max_size) {
  const auto buffer = get_scratch_buffer();
  const IoResult count =
      to_io_result(::read(fd, buffer.data(), std::min(max_size, buffer.size())), "read", fd);
  if (!count) return std::unexpected{count.error()};
  if (*count == 0) return make_os_error("read", ENODATA, fd);
  return std::string_view{buffer.data(), *count};
}

IoResult write_some(int fd, std::string_view bytes) {
  return to_io_result(::write(fd, bytes.data(), bytes.size()), "write", fd);
}

OsResult<> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const IoResult written = write_some(fd, bytes);
    if (has_failed(written)) return std::unexpected{written.error()};
    bytes.remove_prefix(written.value_or(0));
    pollfd request{fd, POLLOUT, 0};
    if (would_block(written)) ::poll(&request, 1, -1);
  }
  return {};
}

}  // namespace retry
