#pragma once

#include <cassert>
#include <charconv>
#include <optional>
#include <string_view>

namespace retry {

// Returns std::nullopt unless all of `text` is an integer in `base` that `Integer` can represent.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  assert(base >= 2 && base <= 36);
  Integer number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

}  // namespace retry
