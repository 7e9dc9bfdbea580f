#include "tools/report_file.h"

#include <utility>

#include "os/fs/file.h"
#include "os/fs/temporary_file.h"
#include "os/process/process.h"

namespace retry {

bool ReportFile::is_usable_by(const Program& program) {
  return !program.runs_as_other_user && proc::is_usable();
}

std::optional<ReportFile> ReportFile::create(const Program& program, std::string_view content) {
  if (!is_usable_by(program)) return std::nullopt;
  auto file = create_memory_file();
  if (!file || !write_all(file->get(), content)) return std::nullopt;
  return ReportFile{*std::move(file)};
}

std::string ReportFile::get_path() const { return get_shared_descriptor_path(file_.get()); }

void read_lines(int fd, const std::function<void(std::string_view)>& handle_line) {
  constexpr std::size_t kMaxLineBytes = std::size_t{64} << 10U;
  std::string line;
  for (std::uint64_t offset = 0;;) {
    const std::string chunk{value_or_throw(read_at(fd, offset))};
    if (chunk.empty()) break;
    offset += chunk.size();
    for (const char byte : chunk) {
      if (byte == '\n') {
        handle_line(std::exchange(line, {}));
      } else if (line.size() < kMaxLineBytes) {
        line += byte;
      }
    }
  }
  if (!line.empty()) handle_line(line);
}

}  // namespace retry
