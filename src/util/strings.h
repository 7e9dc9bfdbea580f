#pragma once

#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace retry {

// Returns `text` without leading and trailing whitespace.
std::string_view trim_whitespace(std::string_view text);

// Converts only ASCII characters, regardless of the locale.
std::string to_lowercase(std::string_view text);

// Splits `text` at each `separator`. Empty substrings are kept, so n separators produce n + 1
// substrings.
std::vector<std::string_view> split_string(std::string_view text, char separator);

// Returns true if `name` is one of the space-separated `names`. An empty `name` never is.
bool is_listed_name(std::string_view name, std::string_view names);

// Concatenates `parts`, with `separator` between adjacent elements.
template <std::ranges::input_range Parts>
std::string join_strings(Parts&& parts, std::string_view separator) {
  std::string joined;
  std::string_view prefix;
  for (const auto& part : std::forward<Parts>(parts)) {
    joined.append(std::exchange(prefix, separator)).append(part);
  }
  return joined;
}

// Breaks `text` at spaces into lines of at most `width` bytes. A longer word is not broken.
std::vector<std::string> wrap_text(std::string_view text, std::size_t width);

// Returns the element of `candidates` of which `word` is most likely a misspelling, or an empty
// string if none is within the edit distance limit.
std::string_view find_closest_match(std::string_view word,
                                    const std::vector<std::string_view>& candidates);

}  // namespace retry
