#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/outcome.h"
#include "http/response_parser.h"

namespace retry {

// The accumulated results of scanning the output of one attempt.
struct MatchState {
  MatchedRules matched_rules{};
  ResponseParser response_parser{};
};

// A regular expression in RE2 syntax, and the rule that it belongs to.
struct Pattern {
  std::string text;
  // The index of the rule, or std::nullopt if matching lines are passed to the ResponseParser.
  std::optional<std::size_t> rule_index;

  bool operator==(const Pattern&) const = default;
};

// Returns an error message if `pattern` has a syntax error or can only match across lines, and
// std::nullopt if it is valid.
std::optional<std::string> find_pattern_error(const std::string& pattern);

// The form of a stream that a pattern is matched against. A pattern that specifies the ESC
// character uses `raw`. All others use `plain`, from which color escape sequences are removed.
enum class StreamView { plain, raw };

// A substring of a line that is too long to buffer. Unless `starts_line` is set, the first byte is
// only context for anchors and \b, and is not part of a match. The same applies to `ends_line` and
// the last byte.
struct LineWindow {
  std::string_view bytes;
  bool starts_line = false;
  bool ends_line = false;
};

// The patterns of one stream, compiled into RE2 sets so that one pass matches many of them.
class PatternSet {
 public:
  explicit PatternSet(std::vector<Pattern> patterns);
  PatternSet(const PatternSet&) = delete;
  PatternSet& operator=(const PatternSet&) = delete;
  ~PatternSet();

  // Compiles the patterns, which otherwise happens on first use. Throws Error if they exceed RE2's
  // memory limit.
  void compile();
  bool empty() const { return patterns_.empty(); }
  // Returns true if a pattern for `view` can still change `matches`.
  bool has_active_patterns(StreamView view, const MatchState& matches);

  // Matches the patterns for `view` against `lines`, which is one or more lines separated by LF,
  // and records the results in `matches`.
  void scan_lines(std::string_view lines, MatchState& matches, StreamView view);
  // Like scan_lines, for one window of a long line. Passes nothing to the ResponseParser.
  void scan_window(const LineWindow& window, MatchState& matches, StreamView view);

 private:
  class Group;
  void add_to_group(const Pattern& pattern);

  std::vector<Pattern> patterns_;
  std::vector<std::unique_ptr<Group>> groups_;
};

}  // namespace retry
