#pragma once

#include <future>
#include <optional>
#include <string>
#include <string_view>

#include "os/fs/atomic_file.h"
#include "os/fs/file_info.h"

namespace retry {

// The file of --output, --report or --events. In Mode::replace, a regular or missing file is
// replaced atomically, so it is never seen partially written. Any other file is written in place.
class OutputFile {
 public:
  enum class Mode { replace, append };

  // `option` is the option's name, for messages. Throws Error if `path` is not writable, so that
  // this is reported before the command runs.
  OutputFile(std::string option, std::string path, Mode mode);

  // Returns false while the file is a FIFO without a reader. The event loop wakes when one appears.
  bool is_open();
  // Returns true if writes go to a temporary file until commit().
  bool is_atomic() const { return atomic_file_.has_value(); }
  int get_fd() const { return atomic_file_ ? atomic_file_->get_fd() : direct_file_.get(); }

  // Each throws Error if writing this file would destroy the data in the other one.
  void check_distinct_from(const OutputFile& other) const;
  void check_distinct_from(const FileInfo& other, std::string_view other_name) const;

  // Replaces the temporary file by an empty one, or truncates a regular file that is written in
  // place. This may change get_fd().
  void clear();
  // Replaces the target by the temporary file, if there is one.
  void commit();
  // Returns true if another process has changed the target since this object was constructed.
  bool was_modified_externally() const;

  // Returns the option and the quoted path, such as "--output 'a.tgz'".
  std::string get_display_name() const;
  // Returns the error for a write that failed with the errno value `error_code`.
  Error make_write_error(int error_code) const;

 private:
  // Returns true for a path such as /dev/stdout, which refers to an inherited descriptor.
  bool is_descriptor_path() const;

  template <class Value>
  Value value_or_write_error(OsResult<Value> result) const {
    if (!result) throw make_write_error(result.error().code);
    return *std::move(result);
  }

  std::string option_;
  std::string path_;
  std::string target_path_;  // `path_` after following symbolic links
  Mode mode_;
  std::string initial_fingerprint_;
  std::optional<AtomicFile> atomic_file_;
  FileDescriptor direct_file_;  // for a file that is written in place
  std::future<OsResult<FileDescriptor>> pending_fifo_;
};

}  // namespace retry
