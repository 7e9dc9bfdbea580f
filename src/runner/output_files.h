#pragma once

#include <optional>
#include <vector>

#include "config/settings.h"
#include "io/output/output_file.h"

namespace retry {

// The files that a run writes, each of which is absent unless its option is set.
class OutputFiles {
 public:
  // Throws Error if a file is not writable, or is the same as another file or a standard stream.
  OutputFiles(const Settings& settings, const StandardStreams& standard_streams);

  // Each returns null if the file is absent.
  OutputFile* get_events_file() { return events_file_ ? &*events_file_ : nullptr; }
  OutputFile* get_report_file() { return report_file_ ? &*report_file_ : nullptr; }
  OutputFile* get_stdout_file() { return stdout_file_ ? &*stdout_file_ : nullptr; }

  // Returns the files that are present, starting with that of --events.
  std::vector<OutputFile*> list_files();

 private:
  std::optional<OutputFile> events_file_;
  std::optional<OutputFile> report_file_;
  std::optional<OutputFile> stdout_file_;
};

}  // namespace retry
