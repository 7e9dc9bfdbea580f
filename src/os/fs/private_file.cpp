#include "os/fs/private_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>

#include "os/fs/file.h"
#include "os/ipc/pipe.h"

namespace retry {

OsResult<FileDescriptor> open_or_create_private_file(const std::string& path) {
  return open_file(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
}

OsResult<FileDescriptor> open_private_file(const std::string& path) {
  return open_file(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
}

OsResult<> overwrite_atomically(const FileDescriptor& file, std::size_t old_size,
                                std::string text) {
  assert(text.size() < kPageBytes);
  if (old_size > kPageBytes && truncate_file(file.get())) old_size = 0;
  text.resize(std::max(text.size() + 1, old_size), ' ');
  text.back() = '\n';
  const IoResult written =
      to_io_result(::pwrite(file.get(), text.data(), text.size(), 0), "pwrite", file.get());
  if (written == text.size()) return {};
  // A short write sets no errno.
  return make_os_error("pwrite", written ? ENOSPC : written.error().code, file.get());
}

// Truncates after writing, because ext4 flushes a file on close if it was first truncated to 0.
OsResult<> rewrite_private_file(const std::string& path, const std::string& text) {
  const auto file = open_or_create_private_file(path);
  if (!file) return std::unexpected{file.error()};
  return write_all(file->get(), text).and_then([&] {
    return to_os_result(::ftruncate(file->get(), std::ssize(text)), "ftruncate", file->get());
  });
}

OsResult<FileLock> FileLock::acquire(const FileDescriptor& file) {
  if (::flock(file.get(), LOCK_EX) != 0) return make_os_error("flock", errno, file.get());
  return FileLock{file.get()};
}

FileLock::~FileLock() {
  if (fd_ >= 0) ::flock(fd_, LOCK_UN);
}

}  // namespace retry
