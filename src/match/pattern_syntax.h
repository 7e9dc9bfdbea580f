#pragma once

#include <re2/re2.h>

#include <string>
#include <string_view>

namespace retry {

enum class Encoding { bytes, utf8 };

// Returns the options with which all patterns are compiled. They never match LF or log errors.
RE2::Options make_re2_options(Encoding encoding);

// Returns Encoding::utf8 if `pattern` is valid UTF-8 and has a non-ASCII character, \p, \P or
// \x{...}. Otherwise returns Encoding::bytes, in which "." matches any byte.
Encoding detect_encoding(const std::string& pattern);

// A pattern that is rewritten for matching against many lines in one call.
struct LinePattern {
  std::string regex;  // every anchor matches at line boundaries, regardless of flags
  Encoding encoding = Encoding::bytes;
  bool can_match_newline = false;  // has \C, which matches LF despite RE2's never_nl
  bool has_esc_character = false;  // specifies ESC, so it is matched with color escapes
};

LinePattern to_line_pattern(const std::string& pattern);

// Returns true if every match of `pattern` contains CR or LF, so that no line can match. `pattern`
// must be syntactically valid.
bool requires_line_terminator(const std::string& pattern, Encoding encoding);

}  // namespace retry
