#pragma once

#include <string>

#include "os/file_descriptor.h"

namespace retry {

// A temporary file that atomically replaces a target path on commit(). If it is destroyed before
// that, the target is unchanged.
class AtomicFile {
 public:
  enum class CommitStatus {
    replaced,
    // rename(2) cannot preserve the target: it is a mount point, is in a sticky directory, or has a
    // group or an extended attribute that this user may not set.
    not_replaceable,
  };

  // Creates the temporary file in the directory of `target_path`.
  static OsResult<AtomicFile> create(const std::string& target_path);

  AtomicFile(AtomicFile&& other) noexcept;
  ~AtomicFile();

  int get_fd() const { return file_.get(); }
  FileDescriptor release_descriptor() { return std::move(file_); }

  // Copies the target's owner, mode and extended attributes to the temporary file, syncs it and
  // renames it to the target path.
  OsResult<CommitStatus> commit();

 private:
  AtomicFile(std::string target_path, FileDescriptor file, std::string temporary_path);

  OsResult<> copy_target_metadata() const;
  OsResult<> link_temporary_file();

  std::string target_path_;
  FileDescriptor file_;
  std::string temporary_path_;  // empty while the file has no name
};

}  // namespace retry
