#pragma once

#include <set>
#include <string>
#include <vector>

#include "differential/combination.h"
#include "differential/observation.h"

namespace retry::differential {

// Runs a combination as a bare command and under retry, and finds the fields that differ other than
// by an IntendedDifference.
class Comparison {
 public:
  explicit Comparison(const Combination& combination);

  bool has_mismatch() const { return !mismatched_fields_.empty(); }
  // Returns a shell command that reproduces the comparison, followed by a table of the fields.
  std::string format_report() const;

 private:
  std::string format_row(Field field) const;

  Combination combination_;
  Observation bare_;
  Observation actual_;                            // Observed under retry.
  Observation expected_;                          // `bare_` with the intended differences applied.
  std::vector<std::string> applied_differences_;  // Describes those that changed `expected_`.
  std::set<Field> mismatched_fields_;
};

}  // namespace retry::differential
