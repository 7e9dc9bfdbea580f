#pragma once

#include <string>
#include <vector>

#include "os/file_descriptor.h"

namespace retry {

// Creates a file with mode 0600 in `directory` with O_TMPFILE, so that it never has a name.
OsResult<FileDescriptor> create_unnamed_file(const std::string& directory);
// Like create_unnamed_file, but creates and unlinks a named file if O_TMPFILE is not supported.
OsResult<FileDescriptor> create_temporary_file(const std::string& directory);
OsResult<FileDescriptor> create_memory_file();

// A named file with mode 0600, which the destructor removes.
class TemporaryFile {
 public:
  // Creates the file in the first of `directories` in which that succeeds.
  static OsResult<TemporaryFile> create(const std::vector<std::string>& directories);

  TemporaryFile(TemporaryFile&&) = default;
  ~TemporaryFile();

  int get_fd() const { return file_.get(); }
  // The path is absolute, so it stays valid in another working directory.
  const std::string& get_path() const { return path_; }

 private:
  TemporaryFile(FileDescriptor file, std::string path)
      : file_(std::move(file)), path_(std::move(path)) {}

  FileDescriptor file_;
  std::string path_;
};

}  // namespace retry
