#pragma once

#include <string>

#include "os/fs/private_file.h"

namespace retry {

// The text of a scope record in a directory store, locked for the lifetime of this object. An
// update is atomic, even under SIGKILL: a text smaller than kPageBytes is overwritten in the main
// file, and a larger one is written to whichever of two part files is unused, to which the main
// file then refers.
class RecordFile {
 public:
  // Locks and reads the main file `file`. `path_prefix` is its path without the suffix ".json".
  RecordFile(const FileDescriptor& file, std::string path_prefix);

  const std::string& get_text() const { return text_; }
  // Replaces the stored text. It may be called only once, and does not update get_text().
  void replace_text(const std::string& text);

 private:
  std::string get_part_path(int part_index) const {
    return path_prefix_ + "." + std::to_string(part_index) + ".json";
  }

  const FileDescriptor& file_;
  std::string path_prefix_;
  FileLock lock_;
  std::size_t file_size_ = 0;
  std::optional<int> part_index_;
  std::string text_;
};

}  // namespace retry
