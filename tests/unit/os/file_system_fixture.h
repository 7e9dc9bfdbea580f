#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "util/error.h"

namespace retry::test {

// Creates an empty temporary directory for one test case, and removes it recursively afterwards.
class FileSystemFixture {
 public:
  FileSystemFixture() : directory_(std::filesystem::temp_directory_path() / "retry-unit-XXXXXX") {
    if (::mkdtemp(directory_.data()) == nullptr) throw Error{"mkdtemp", "failed", errno};
  }
  FileSystemFixture(const FileSystemFixture&) = delete;
  FileSystemFixture& operator=(const FileSystemFixture&) = delete;
  ~FileSystemFixture() {
    std::error_code ignored_error;
    std::filesystem::remove_all(directory_, ignored_error);
  }

  // Returns the path of `name` in the temporary directory.
  std::string get_path(const std::string& name) const { return directory_ + "/" + name; }

  // Creates the file `name` with `contents`, and returns its path.
  std::string create_file(const std::string& name, std::string_view contents) const {
    std::ofstream{get_path(name)} << contents;
    return get_path(name);
  }

  // Returns the number of entries in the temporary directory.
  std::ptrdiff_t count_entries() const {
    return std::distance(std::filesystem::directory_iterator{directory_}, {});
  }

 private:
  std::string directory_;
};

}  // namespace retry::test
