#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "os/file_descriptor.h"
#include "tools/program.h"

namespace retry {

// A private in-memory file that a tool opens by path, for example to write response headers to it.
class ReportFile {
 public:
  static bool is_usable_by(const Program& program);
  // Returns std::nullopt unless is_usable_by(`program`), or if creating the file fails.
  static std::optional<ReportFile> create(const Program& program, std::string_view content = {});

  std::string get_path() const;
  int get_fd() const { return file_.get(); }

 private:
  explicit ReportFile(FileDescriptor file) : file_(std::move(file)) {}

  FileDescriptor file_;
};

// Calls `handle_line` with each line of the regular file `fd`. Long lines are truncated.
void read_lines(int fd, const std::function<void(std::string_view)>& handle_line);

}  // namespace retry
