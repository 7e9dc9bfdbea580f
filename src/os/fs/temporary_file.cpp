#include "os/fs/temporary_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "os/fs/path.h"

namespace retry {

OsResult<FileDescriptor> create_unnamed_file(const std::string& directory) {
  auto file = open_file(directory, O_TMPFILE | O_RDWR | O_EXCL, 0600);
  // Override the umask, so that the command can reopen the file as /dev/stdout.
  if (file) ::fchmod(file->get(), 0600);
  return file;
}

OsResult<FileDescriptor> create_temporary_file(const std::string& directory) {
  if (auto file = create_unnamed_file(directory)) return file;
  std::string path = directory + "/.retry-XXXXXX";
  auto file = adopt_descriptor(::mkostemp(path.data(), O_CLOEXEC), "mkostemp");
  if (file) ::unlink(path.c_str());
  return file;
}

OsResult<FileDescriptor> create_memory_file() {
  return adopt_descriptor(::memfd_create("retry", MFD_CLOEXEC), "memfd_create");
}

OsResult<TemporaryFile> TemporaryFile::create(const std::vector<std::string>& directories) {
  OsError last_error{"mkostemp", ENOENT};
  for (const std::string& directory : directories) {
    std::string path;
    auto file = resolve_path(directory).and_then([&path](const std::string& resolved) {
      path = resolved + "/retry-XXXXXX";
      return adopt_descriptor(::mkostemp(path.data(), O_CLOEXEC), "mkostemp");
    });
    if (file) return TemporaryFile{*std::move(file), std::move(path)};
    last_error = file.error();
  }
  return std::unexpected{last_error};
}

TemporaryFile::~TemporaryFile() {
  if (file_) ::unlink(path_.c_str());
}

}  // namespace retry
