#include "tool_oracle/summary.h"

#include <algorithm>
#include <format>
#include <set>

namespace retry::tool_oracle {

void Summary::add_comparison(const Comparison& comparison) {
  ++case_count;
  if (!comparison.get_violations().empty()) ++failure_count;
  if (comparison.get_reference().status == 0) ++bare_success_count;
  if (comparison.get_actual().status == 0) ++retry_success_count;
  if (comparison.get_scenario().options.size() <= 3) {
    ++short_case_count;
    if (comparison.has_given_up()) ++give_up_count;
  }
  std::set<std::string_view> properties;
  for (const Violation& violation : comparison.get_violations()) {
    properties.insert(violation.property);
  }
  for (const std::string_view property : properties) ++violation_counts[property];
  for (const std::string_view description : comparison.get_applied_differences()) {
    ++difference_counts[description];
  }
}

double Summary::get_give_up_rate() const {
  return static_cast<double>(give_up_count) /
         static_cast<double>(std::max<std::size_t>(short_case_count, 1));
}

std::string Summary::format_report() const {
  std::string report = std::format(
      "{} of {} cases failed; status 0 in {} bare runs and {} runs of retry\n"
      "retry gave up in {} of {} cases with at most three options ({:.2f}%)\n",
      failure_count, case_count, bare_success_count, retry_success_count, give_up_count,
      short_case_count, 100 * get_give_up_rate());
  for (const auto& [property, count] : violation_counts) {
    report += std::format("{:6} violation: {}\n", count, property);
  }
  for (const auto& [description, count] : difference_counts) {
    report += std::format("{:6} intended: {}\n", count, description);
  }
  return report;
}

}  // namespace retry::tool_oracle
