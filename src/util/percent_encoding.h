#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "util/number.h"

namespace retry {

// Decodes each %XX sequence in `text`. A "%" without two hexadecimal digits is copied unchanged,
// because URLs often contain passwords that are not encoded.
inline std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const auto byte = text[index] == '%' && index + 2 < text.size()
                          ? parse_integer<std::uint8_t>(text.substr(index + 1, 2), 16)
                          : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[index];
    if (byte) index += 2;
  }
  return decoded;
}

}  // namespace retry
