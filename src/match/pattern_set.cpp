#include "match/pattern_set.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <cassert>

#include "match/literal_prefilter.h"
#include "match/pattern_syntax.h"
#include "util/error.h"
#include "util/format.h"
#include "util/strings.h"

namespace retry {
namespace {

// The approximate amount of output that amortizes the construction of a LiteralPrefilter.
constexpr std::size_t kPrefilterThresholdBytes = std::size_t{64} << 10U;

constexpr const char* kTooLargeMessage = "the output patterns are too large; shorten them";

}  // namespace

// The patterns that are compiled into one RE2::Set.
class PatternSet::Group {
 public:
  // The properties that all patterns in a group have in common.
  struct Key {
    StreamView view;
    Encoding encoding;
    bool is_line_by_line;

    bool operator==(const Key&) const = default;
  };

  explicit Group(Key key) : key_(key), set_(make_re2_options(key.encoding), RE2::UNANCHORED) {}

  Key get_key() const { return key_; }

  void add_regex(std::string regex, std::optional<std::size_t> rule_index) {
    std::string error;
    if (set_.Add(regex, &error) < 0) throw Error{"invalid pattern: " + error};
    regexes_.push_back(std::move(regex));
    rule_indices_.push_back(rule_index);
  }

  void compile() {
    if (!set_.Compile()) throw Error{kTooLargeMessage};
  }

  bool has_active_patterns(StreamView view, const MatchState& matches) const {
    const auto is_active = [&](auto rule_index) {
      return !rule_index || !matches.matched_rules.contains(*rule_index);
    };
    return view == key_.view && std::ranges::any_of(rule_indices_, is_active);
  }

  void scan_lines(std::string_view lines, MatchState& matches) {
    auto candidates = find_candidate_lines(lines);
    if (!candidates)
      candidates = key_.is_line_by_line ? split_string(lines, '\n') : std::vector{lines};
    for (const std::string_view candidate : *candidates) record_matches(candidate, matches);
  }

  // RE2::Set always matches anchors at the ends of its input, so a window is matched against each
  // regex separately.
  void scan_window(const LineWindow& window, MatchState& matches) {
    const auto candidates = find_candidate_lines(window.bytes);
    if (candidates && candidates->empty()) return;
    for (std::size_t index = 0; index < rule_indices_.size(); ++index) {
      const auto rule_index = rule_indices_[index];
      if (rule_index && !matches.matched_rules.contains(*rule_index) &&
          matches_single_regex(index, window)) {
        matches.matched_rules.add(*rule_index);
      }
    }
  }

 private:
  std::optional<std::vector<std::string_view>> find_candidate_lines(std::string_view text) {
    scanned_byte_count_ += text.size();
    // UTF-8 patterns are not prefiltered, because with (?i) some non-ASCII characters match ASCII
    // letters.
    if (!prefilter_ && key_.encoding == Encoding::bytes &&
        scanned_byte_count_ > kPrefilterThresholdBytes) {
      prefilter_.emplace(regexes_, make_re2_options(key_.encoding));
    }
    return prefilter_ ? prefilter_->find_candidate_lines(text) : std::nullopt;
  }

  void record_matches(std::string_view text, MatchState& matches) {
    for (const int index : find_matching_indices(text)) {
      if (const auto rule_index = rule_indices_[static_cast<std::size_t>(index)]) {
        matches.matched_rules.add(*rule_index);
      } else {
        for (const std::string_view line : split_string(text, '\n')) {
          matches.response_parser.parse_line(line);
        }
      }
    }
  }

  // Returns the indices of the regexes that match `text`. RE2::Set has only a DFA; if that runs out
  // of memory, each regex is matched by its own RE2 object, which falls back to an NFA.
  std::vector<int> find_matching_indices(std::string_view text) {
    std::vector<int> indices;
    RE2::Set::ErrorInfo error{};
    set_.Match({text.data(), text.size()}, &indices, &error);
    if (error.kind == RE2::Set::kNoError) return indices;
    indices.clear();
    const LineWindow window{.bytes = text, .starts_line = true, .ends_line = true};
    for (std::size_t index = 0; index < rule_indices_.size(); ++index) {
      if (matches_single_regex(index, window)) indices.push_back(static_cast<int>(index));
    }
    return indices;
  }

  bool matches_single_regex(std::size_t index, const LineWindow& window) {
    assert(index < regexes_.size());
    single_regexes_.resize(regexes_.size());
    auto& regex = single_regexes_[index];
    if (!regex) {
      RE2::Options options = make_re2_options(key_.encoding);
      // Unlike RE2::Set, RE2 reserves a third of `max_mem` for the reverse program.
      options.set_max_mem(2 * options.max_mem());
      regex = std::make_unique<RE2>(regexes_[index], options);
    }
    if (!regex->ok()) throw Error{kTooLargeMessage};
    const std::string_view text = window.bytes;
    return regex->Match({text.data(), text.size()}, window.starts_line ? 0 : 1,
                        text.size() - (window.ends_line ? 0 : 1), RE2::UNANCHORED, nullptr, 0);
  }

  Key key_;
  RE2::Set set_;
  // The following three vectors are indexed like the regexes in `set_`.
  std::vector<std::string> regexes_;
  std::vector<std::optional<std::size_t>> rule_indices_;  // see Pattern::rule_index
  std::vector<std::unique_ptr<RE2>> single_regexes_;      // compiled on first use
  std::size_t scanned_byte_count_ = 0;
  std::optional<LiteralPrefilter> prefilter_;
};

std::optional<std::string> find_pattern_error(const std::string& pattern) {
  const Encoding encoding = detect_encoding(pattern);
  // RE2::Set::Add only parses `pattern`, which is much cheaper than compiling it.
  RE2::Set set(make_re2_options(encoding), RE2::UNANCHORED);
  if (std::string error; set.Add(pattern, &error) < 0) {
    return "not an RE2 pattern: " + escape_control_characters(error);
  }
  if (requires_line_terminator(pattern, encoding)) {
    return "requires a newline (LF or CR), but a pattern matches within one line; use $ for the "
           "end of a line";
  }
  return std::nullopt;
}

PatternSet::PatternSet(std::vector<Pattern> patterns) : patterns_(std::move(patterns)) {}

PatternSet::~PatternSet() = default;

void PatternSet::compile() {
  if (!groups_.empty()) return;
  for (const Pattern& pattern : patterns_) add_to_group(pattern);
  for (const auto& group : groups_) group->compile();
}

void PatternSet::add_to_group(const Pattern& pattern) {
  LinePattern line_pattern = to_line_pattern(pattern.text);
  const Group::Key key{line_pattern.has_esc_character ? StreamView::raw : StreamView::plain,
                       line_pattern.encoding, line_pattern.can_match_newline};
  auto group = std::ranges::find(groups_, key, &Group::get_key);
  if (group == groups_.end()) group = groups_.insert(group, std::make_unique<Group>(key));
  (*group)->add_regex(std::move(line_pattern.regex), pattern.rule_index);
}

bool PatternSet::has_active_patterns(StreamView view, const MatchState& matches) {
  compile();
  return std::ranges::any_of(
      groups_, [&](const auto& group) { return group->has_active_patterns(view, matches); });
}

void PatternSet::scan_lines(std::string_view lines, MatchState& matches, StreamView view) {
  compile();
  for (const auto& group : groups_) {
    if (group->has_active_patterns(view, matches)) group->scan_lines(lines, matches);
  }
}

void PatternSet::scan_window(const LineWindow& window, MatchState& matches, StreamView view) {
  assert(window.bytes.size() >= 2 && "a window must include its context bytes");
  compile();
  for (const auto& group : groups_) {
    if (group->has_active_patterns(view, matches)) group->scan_window(window, matches);
  }
}

}  // namespace retry
