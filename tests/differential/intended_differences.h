#pragma once

#include <string>
#include <vector>

#include "differential/combination.h"
#include "differential/observation.h"

namespace retry::differential {

// A case in which retry is specified to behave differently from the bare command.
struct IntendedDifference {
  std::string description;
  bool (*is_applicable)(const Combination& combination);
  // Transforms `expected`, initially the bare command's observation, into the one that retry must
  // produce. If several results are correct, `actual` selects among them.
  void (*update_expected)(const Combination& combination, Observation& expected,
                          const Observation& actual);
};

// Returns the differences in the order in which they must be applied.
const std::vector<IntendedDifference>& get_intended_differences();

}  // namespace retry::differential
