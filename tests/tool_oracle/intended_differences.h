#pragma once

#include <string_view>
#include <vector>

#include "tool_oracle/runner.h"
#include "tool_oracle/scenario.h"

namespace retry::tool_oracle {

// A case in which status 0 need not mean the result of the reference run.
struct IntendedDifference {
  std::string_view description;
  // `actual` is the result of the run under retry.
  bool (*is_applicable)(const Scenario& scenario, const RunResult& actual);
  // Removes the permitted difference from a result. It is applied to both results. If it is
  // nullptr, retry cannot detect the failure, and the unmodified command is run against the faulty
  // server as an alternative reference: it must exit with status 0 and leave the same result.
  void (*normalize_result)(RunResult& result);
};

const std::vector<IntendedDifference>& get_intended_differences();

// Returns true if a later attempt of wget -N has compared sizes, and may have replaced a newer
// file.
bool replaces_file_of_other_size(const Scenario& scenario, const RunResult& actual);

// Returns true if bare wget2 saves the bodies of 304 and 416 responses, which retry prevents.
bool saves_empty_error_pages(const Scenario& scenario, const RunResult& actual);

// Returns true if curl -C - has found a complete file. Some versions then fail, and skip the
// remaining URLs.
bool resumes_complete_file(const Scenario& scenario, const RunResult& actual);

}  // namespace retry::tool_oracle
