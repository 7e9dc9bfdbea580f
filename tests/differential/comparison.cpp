#include "differential/comparison.h"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "differential/caller.h"
#include "differential/intended_differences.h"

namespace retry::differential {
namespace {

constexpr std::size_t kMaxCellLength = 60;

// Formats `value` on one line. A long value is replaced by its size, unless it is a diagnostic.
std::string format_cell(Field field, std::string value) {
  if (value.size() > kMaxCellLength && field != Field::harness_error &&
      field != Field::stderr_data) {
    return std::format("{} bytes", value.size());
  }
  std::ranges::replace(value, '\n', '|');
  return value.empty() ? "-" : value;
}

}  // namespace

Comparison::Comparison(const Combination& combination)
    : combination_(combination),
      bare_(observe_bare_command(combination)),
      actual_(observe_retry_run(combination)),
      expected_(bare_) {
  for (const IntendedDifference& difference : get_intended_differences()) {
    if (!difference.is_applicable(combination)) continue;
    const Observation previous = expected_;
    difference.update_expected(combination, expected_, actual_);
    if (expected_ != previous) applied_differences_.push_back(difference.description);
  }
  for (const auto& [field, value] : actual_) {
    if (field != Field::retry_messages && value != expected_.at(field)) {
      mismatched_fields_.insert(field);
    }
  }
  // A harness error always fails the comparison, even if both runs report the same one.
  if (!bare_.at(Field::harness_error).empty() || !actual_.at(Field::harness_error).empty()) {
    mismatched_fields_.insert(Field::harness_error);
  }
}

std::string Comparison::format_report() const {
  std::string report;
  if (const char* program_override = std::getenv(kProgramVariable)) {
    report += std::format("{}='{}' ", kProgramVariable, program_override);
  }
  report += std::format("'{}' {}\n", COMPARE_PROGRAM, format_combination(combination_));
  report += std::format("  {:22}{:26} {}\n", "", "bare", "with retry");
  for (const auto& [field, value] : actual_) {
    const bool is_unused = value.empty() && bare_.at(field).empty() && expected_.at(field).empty();
    if (field != Field::retry_messages && !is_unused) report += format_row(field);
  }
  for (const std::string& description : applied_differences_) {
    report += "intended: " + description + "\n";
  }
  return report + actual_.at(Field::retry_messages);
}

std::string Comparison::format_row(Field field) const {
  const std::string& expected = expected_.at(field);
  const std::string& actual = actual_.at(field);
  const char marker = mismatched_fields_.contains(field) ? '!' : ' ';
  std::string row = std::format("{} {:22}{:26} {}", marker, get_field_name(field),
                                format_cell(field, bare_.at(field)), format_cell(field, actual));
  if (actual != expected) {
    row += std::format("  (expected {}; first mismatch at offset {})", format_cell(field, expected),
                       std::ranges::mismatch(actual, expected).in1 - actual.begin());
  }
  return row + "\n";
}

}  // namespace retry::differential
