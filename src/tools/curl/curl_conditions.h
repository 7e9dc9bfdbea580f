#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/curl/curl_command.h"
#include "tools/report_file.h"
#include "tools/run_journal.h"

namespace retry {

// Makes every attempt send the same conditional request as the first one. -z and --etag-compare
// read files that a failed attempt may have changed, and the server would then confirm a partial
// download as up to date.
class CurlConditions {
 public:
  // Both arguments must outlive the object.
  CurlConditions(const ToolCall& call, RunJournal& journal) : call_(call), journal_(journal) {}

  // Returns the options that restore the conditions of `operation`, if their files have changed.
  std::vector<std::string> restore_conditions(const CurlOperation& operation);

  // Makes the condition files that a failed call has written stop matching the resource, so that
  // the next run does not treat a partial download as up to date either.
  void invalidate_outputs();

 private:
  // A condition file that the call may write.
  struct WatchedFile {
    std::string path;
    std::string fingerprint;  // from before the call
    bool holds_etag = false;
  };

  using Reader = std::string (*)(const std::string& path);

  std::optional<std::string> find_original_value(const CurlOperation& operation,
                                                 std::string_view kind, const std::string& path,
                                                 Reader read_value);

  const ToolCall& call_;
  RunJournal& journal_;
  std::vector<ReportFile> etag_files_;
  std::vector<WatchedFile> watched_files_;
  std::vector<WatchedFile> conditional_outputs_;  // The output files of conditional transfers.
};

}  // namespace retry
