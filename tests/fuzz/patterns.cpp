// Differential fuzz target: compares LineScanner, given random chunks, with RE2 applied to each
// line after color escape sequences are removed. No line is long enough to be matched in windows.
//
// The first line of an input contains tab-separated patterns. The remainder is the output to scan.
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "config/value_parsers.h"
#include "fuzz/targets.h"
#include "match/line_scanner.h"
#include "support/random_generator.h"
#include "util/strings.h"

namespace retry {
namespace {

// Exceeds both LineScanner's slice size and the threshold for enabling the LiteralPrefilter.
constexpr std::size_t kLongOutputSize = 70'000;

// Repeats `chunk` to at least kLongOutputSize bytes, unless it is empty.
std::string repeat_to_long_output(std::string_view chunk) {
  std::string text{chunk};
  while (!text.empty() && text.size() < kLongOutputSize) text += text;
  return text;
}

// Splits `text` at each LF, CR or CRLF.
std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::string_view remaining = text; !remaining.empty();) {
    const std::size_t length = std::min(remaining.find_first_of("\r\n"), remaining.size());
    lines.push_back(remaining.substr(0, length));
    remaining.remove_prefix(length);
    remaining.remove_prefix(
        std::min<std::size_t>(remaining.size(), remaining.starts_with("\r\n") ? 2 : 1));
  }
  return lines;
}

std::string strip_color_escapes(std::string text) {
  static const RE2 color_escape(R"(\x1b(\[[0-9:;]{0,125}[mK]|\(B))", RE2::Latin1);
  static_assert(kMaxColorEscapeLength == 125 + 3);
  RE2::GlobalReplace(&text, color_escape, "");
  return text;
}

bool has_esc_character(std::string pattern) {
  static const RE2 backslash_or_quotation(R"((?s)\\\\|\\Q.*?(\\E|$))", RE2::Latin1);
  static const RE2 numeric_escape(R"(\\(x1[bB]|x\{0*1[bB]\}|033|33($|[^0-7])))", RE2::Latin1);
  if (pattern.contains('\x1b')) return true;
  RE2::GlobalReplace(&pattern, backslash_or_quotation, "_");
  return RE2::PartialMatch(pattern, numeric_escape);
}

// Compiles `pattern` as Latin-1, unless it is valid UTF-8 and specifies non-ASCII characters.
bool matches_any_line(const std::string& pattern, const std::set<std::string_view>& lines) {
  static const RE2 unicode_syntax(R"([\x80-\xff]|\\[pP]|\\x\{)", RE2::Latin1);
  RE2::Options options(RE2::Quiet);
  if (!RE2::PartialMatch(pattern, unicode_syntax) ||
      RE2(pattern, options).error_code() == RE2::ErrorBadUTF8) {
    options.set_encoding(RE2::Options::EncodingLatin1);
  }
  const RE2 regex(pattern, options);
  return std::ranges::any_of(lines, [&regex](std::string_view line) {
    return RE2::PartialMatch({line.data(), line.size()}, regex);
  });
}

void compare_with_reference(const std::vector<Pattern>& patterns, std::string_view output,
                            test::RandomGenerator& random) {
  PatternSet pattern_set(patterns);
  MatchState matches;
  LineScanner scanner(pattern_set, matches);
  for (std::string_view remaining = output; !remaining.empty();) {
    const std::string_view chunk = remaining.substr(0, 1 + random.next_log_uniform(output.size()));
    scanner.scan_chunk(chunk);
    remaining.remove_prefix(chunk.size());
  }
  scanner.finish();

  const std::string plain_output = strip_color_escapes(std::string{output});
  const auto lines = split_lines(plain_output);
  const auto raw_lines = split_lines(output);
  const std::set<std::string_view> unique_raw_lines(raw_lines.begin(), raw_lines.end());
  const std::set<std::string_view> unique_plain_lines(lines.begin(), lines.end());
  ResponseParser reference_parser;
  for (const Pattern& pattern : patterns) {
    if (pattern.rule_index) {
      require(matches.matched_rules.contains(*pattern.rule_index) ==
              matches_any_line(pattern.text, has_esc_character(pattern.text) ? unique_raw_lines
                                                                             : unique_plain_lines));
    } else {
      for (const std::string_view line : lines) reference_parser.parse_line(line);
    }
  }
  require(matches.response_parser.get_status() == reference_parser.get_status());
  require(matches.response_parser.get_response({}).retry_after ==
          reference_parser.get_response({}).retry_after);
}

}  // namespace

void fuzz_patterns(std::string_view text) {
  const std::string_view first_line = text.substr(0, text.find('\n'));
  const std::string output{text.substr(std::min(text.size(), first_line.size() + 1))};
  test::RandomGenerator random(std::hash<std::string_view>{}(text));
  std::vector<Pattern> patterns;
  if (random.next_double() < 0.5) patterns.push_back({kResponseLinePattern, std::nullopt});
  for (const std::string_view pattern : split_string(first_line, '\t')) {
    const auto parsed = parse_pattern(pattern);
    if (!parsed) throw Error{parsed.error()};
    patterns.push_back({*parsed, patterns.size()});
  }

  static const std::string padding = repeat_to_long_output(std::string(999, '~') + "\n");
  compare_with_reference(patterns, output, random);
  compare_with_reference(patterns, padding + output, random);
  // Repetition produces either many prefilter candidates or one long line. That is slow, so it is
  // applied to only 2% of the inputs.
  if (random.next_double() < 0.02) {
    compare_with_reference(patterns, repeat_to_long_output(output), random);
  }
}

}  // namespace retry
