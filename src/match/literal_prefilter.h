#pragma once

#include <re2/filtered_re2.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace retry {

// Excludes most lines much faster than RE2 can match them, by searching for literal substrings that
// every match must contain. re2::FilteredRE2 extracts these literals from the patterns.
class LiteralPrefilter {
 public:
  LiteralPrefilter(const std::vector<std::string>& patterns, const RE2::Options& options);

  // Returns the lines of `text` that can match, in order. Returns std::nullopt if prefiltering is
  // not possible or not faster, in which case the caller must match all of `text`.
  std::optional<std::vector<std::string_view>> find_candidate_lines(std::string_view text);

 private:
  // Returns true if a line that contains only the literals `present_ids` can match a pattern.
  bool can_any_pattern_match(const std::vector<int>& present_ids) const;
  void select_literals();

  re2::FilteredRE2 filter_{1};
  std::vector<std::string> literals_;    // lowercase, indexed by literal ID
  std::vector<int> ids_by_selectivity_;  // least selective first
  // Every matching line contains one of these literals. std::nullopt disables prefiltering.
  std::optional<std::vector<int>> selected_ids_;
  std::size_t remaining_reselection_count_ = 0;
};

}  // namespace retry
