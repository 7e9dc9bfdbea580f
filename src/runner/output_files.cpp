#include "runner/output_files.h"

namespace retry {

OutputFiles::OutputFiles(const Settings& settings, const StandardStreams& standard_streams) {
  using enum OutputFile::Mode;
  if (settings.report_path) report_file_.emplace("--report", *settings.report_path, replace);
  if (settings.events_path) events_file_.emplace("--events", *settings.events_path, append);
  if (const auto& path = settings.streams.output_file) {
    stdout_file_.emplace("--output", *path, replace);
  }

  const std::vector<OutputFile*> files = list_files();
  for (const OutputFile* file : files) {
    file->check_distinct_from(standard_streams.stderr_info, "stderr");
    if (!stdout_file_) file->check_distinct_from(standard_streams.stdout_info, "stdout");
    for (const OutputFile* other_file : files) {
      if (other_file != file) file->check_distinct_from(*other_file);
    }
  }
}

std::vector<OutputFile*> OutputFiles::list_files() {
  std::vector<OutputFile*> files;
  for (OutputFile* file : {get_events_file(), get_report_file(), get_stdout_file()}) {
    if (file != nullptr) files.push_back(file);
  }
  return files;
}

}  // namespace retry
