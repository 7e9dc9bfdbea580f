#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "tool_oracle/comparison.h"

namespace retry::tool_oracle {

// Statistics of a sample of scenarios.
struct Summary {
  std::size_t case_count = 0;
  std::size_t failure_count = 0;
  std::size_t bare_success_count = 0;
  std::size_t retry_success_count = 0;
  std::size_t short_case_count = 0;  // The cases with at most three options.
  std::size_t give_up_count = 0;     // The short cases in which retry gave up.
  // The number of cases for each violated property, and for each applied intended difference.
  std::map<std::string_view, std::size_t> violation_counts;
  std::map<std::string_view, std::size_t> difference_counts;

  void add_comparison(const Comparison& comparison);
  // Returns `give_up_count` as a fraction of `short_case_count`.
  double get_give_up_rate() const;
  std::string format_report() const;
};

}  // namespace retry::tool_oracle
