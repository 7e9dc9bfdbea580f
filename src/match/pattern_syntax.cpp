// RE2 does not expose its syntax tree. Tokenizing a pattern is sufficient to distinguish an anchor
// from the same character in a character class, a \Q...\E literal or an escape sequence.
#include "match/pattern_syntax.h"

#include <algorithm>
#include <cassert>
#include <charconv>
#include <optional>

namespace retry {
namespace {

constexpr char kEscapeCode = '\x1b';

struct Token {
  std::string_view text;
  bool has_esc_character = false;
  bool has_line_terminator = false;
};

// Returns the character code of `escape` if it is \n, \r, or an octal or hexadecimal escape
// sequence, and std::nullopt otherwise.
std::optional<int> parse_escape_code(std::string_view escape) {
  assert(escape.starts_with('\\'));
  if (escape == "\\n") return '\n';
  if (escape == "\\r") return '\r';
  const bool is_hex = escape.starts_with("\\x");
  escape.remove_prefix(escape.starts_with("\\x{") ? 3 : is_hex ? 2 : 1);
  int code = 0;
  const auto result = std::from_chars(escape.begin(), escape.end(), code, is_hex ? 16 : 8);
  return result.ec == std::errc{} ? std::optional{code} : std::nullopt;
}

// Splits an RE2 pattern into tokens.
class Lexer {
 public:
  Lexer(std::string_view pattern, Encoding encoding) : remaining_(pattern), encoding_(encoding) {}

  bool is_at_end() const { return remaining_.empty(); }

  // Consumes a character class, a \Q...\E literal, an escape sequence or a single character.
  Token read_token() {
    assert(!is_at_end());
    const std::string_view start = remaining_;
    token_ = {};
    if (remaining_.starts_with("\\Q")) {
      consume_through("\\E");
    } else if (remaining_.starts_with('[')) {
      consume_class();
    } else {
      consume_character();
    }
    token_.text = start.substr(0, start.size() - remaining_.size());
    token_.has_esc_character |= token_.text.contains(kEscapeCode);
    return token_;
  }

 private:
  void consume_bytes(std::size_t count) {
    remaining_.remove_prefix(std::min(count, remaining_.size()));
  }

  // Consumes a two-byte opening delimiter and the text up to and including `terminator`.
  void consume_through(std::string_view terminator) {
    consume_bytes(std::min(remaining_.find(terminator, 2), remaining_.size()) + terminator.size());
  }

  // Returns true if the next two bytes are a backslash and one of `characters`.
  bool is_at_escape(std::string_view characters) const {
    return remaining_.size() > 1 && remaining_[0] == '\\' && characters.contains(remaining_[1]);
  }

  void consume_class() {
    consume_bytes(remaining_.starts_with("[^") ? 2 : 1);
    do {  // A "]" in the first position is a literal.
      consume_class_member();
    } while (!is_at_end() && !remaining_.starts_with(']'));
    consume_bytes(1);
  }

  void consume_class_member() {
    if (remaining_.starts_with("[:") && remaining_.find(":]", 2) != std::string_view::npos) {
      consume_through(":]");
      return;
    }
    const bool may_start_range = !is_at_escape("dDsSwWpP");
    consume_character();
    if (may_start_range && remaining_.starts_with('-') && !remaining_.starts_with("-]")) {
      consume_bytes(1);
      consume_character();
    }
  }

  void consume_character() {
    if (remaining_.starts_with('\\')) {
      consume_escape();
      return;
    }
    consume_bytes(1);
    while (encoding_ == Encoding::utf8 && !is_at_end() && (remaining_[0] & 0xc0) == 0x80) {
      consume_bytes(1);
    }
  }

  void consume_escape() {
    const std::string_view start = remaining_;
    if (is_at_escape("xpP") && remaining_.substr(2).starts_with('{')) {
      consume_through("}");
    } else if (is_at_escape("01234567")) {
      consume_bytes(std::min<std::size_t>(4, remaining_.find_first_not_of("01234567", 1)));
    } else {
      consume_bytes(is_at_escape("x") ? 4 : is_at_escape("pP") ? 3 : 2);
    }
    const int code =
        parse_escape_code(start.substr(0, start.size() - remaining_.size())).value_or(0);
    token_.has_esc_character |= code == kEscapeCode;
    token_.has_line_terminator |= code == '\n' || code == '\r';
  }

  std::string_view remaining_;
  Encoding encoding_;
  Token token_;
};

struct MatchRange {
  std::string min;
  std::string max;
};

// Returns lexicographic bounds on the first two bytes of a match of `regex`, which excludes LF, or
// std::nullopt if RE2 cannot compute them. Both bounds are empty if nothing can match.
std::optional<MatchRange> compute_match_range(const std::string& regex, Encoding encoding) {
  MatchRange range;
  const RE2 compiled(regex, make_re2_options(encoding));
  if (!compiled.PossibleMatchRange(&range.min, &range.max, 2)) return std::nullopt;
  return range;
}

bool matches_only_line_terminator(const Token& token, Encoding encoding) {
  if (!token.has_line_terminator) return false;
  const auto range = compute_match_range(std::string{token.text}, encoding);
  return range && range->min == range->max && (range->min.empty() || range->min == "\r");
}

}  // namespace

RE2::Options make_re2_options(Encoding encoding) {
  RE2::Options options(encoding == Encoding::utf8 ? RE2::DefaultOptions : RE2::Latin1);
  options.set_never_nl(true);
  options.set_log_errors(false);
  return options;
}

Encoding detect_encoding(const std::string& pattern) {
  const auto is_non_ascii = [](char byte) { return static_cast<unsigned char>(byte) > 127; };
  const bool needs_unicode = std::ranges::any_of(pattern, is_non_ascii) ||
                             pattern.contains("\\p") || pattern.contains("\\P") ||
                             pattern.contains("\\x{");
  if (!needs_unicode) return Encoding::bytes;
  const RE2 regex(pattern, make_re2_options(Encoding::utf8));
  return regex.error_code() == RE2::ErrorBadUTF8 ? Encoding::bytes : Encoding::utf8;
}

LinePattern to_line_pattern(const std::string& pattern) {
  LinePattern line_pattern{.regex = {}, .encoding = detect_encoding(pattern)};
  for (Lexer lexer(pattern, line_pattern.encoding); !lexer.is_at_end();) {
    const Token token = lexer.read_token();
    if (token.text == "^" || token.text == "\\A") {
      line_pattern.regex += "(?m:^)";
    } else if (token.text == "$" || token.text == "\\z") {
      line_pattern.regex += "(?m:$)";
    } else {
      line_pattern.regex += token.text;
    }
    line_pattern.can_match_newline |= token.text == "\\C";
    line_pattern.has_esc_character |= token.has_esc_character;
  }
  return line_pattern;
}

// With RE2's never_nl option, \n matches nothing. This substitutes \n for each token that matches
// only line terminators, and checks whether the result can still match. The prefix "x"
// distinguishes an empty match from no match.
bool requires_line_terminator(const std::string& pattern, Encoding encoding) {
  std::string rewritten_pattern;
  bool has_line_terminator = false;
  for (Lexer lexer(pattern, encoding); !lexer.is_at_end();) {
    const Token token = lexer.read_token();
    const bool is_terminator = matches_only_line_terminator(token, encoding);
    has_line_terminator |= is_terminator;
    rewritten_pattern += is_terminator ? "\\n" : token.text;
    if (token.text.starts_with("\\Q") && !token.text.ends_with("\\E")) rewritten_pattern += "\\E";
  }
  if (!has_line_terminator) return false;
  const auto range = compute_match_range("x(?:" + rewritten_pattern + ")", encoding);
  return range && range->min.empty();
}

}  // namespace retry
