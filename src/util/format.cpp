#include "util/format.h"

#include <array>
#include <cassert>
#include <charconv>
#include <cmath>
#include <format>

namespace retry {
namespace {

// Formats `value` rounded to a multiple of 1 / `steps_per_unit`.
std::string format_rounded(double value, double steps_per_unit) {
  assert(steps_per_unit > 0);
  return format_number(std::round(value * steps_per_unit) / steps_per_unit);
}

// Formats `minor_count` in a major and a minor unit, as in "2m30s". Omits a minor part of 0.
std::string format_in_two_units(double minor_count, long minors_per_major, char major_suffix,
                                char minor_suffix) {
  assert(minors_per_major > 0);
  const long rounded_count = std::lround(minor_count);
  std::string text = std::format("{}{}", rounded_count / minors_per_major, major_suffix);
  const long remainder = rounded_count % minors_per_major;
  if (remainder != 0) text += std::format("{}{}", remainder, minor_suffix);
  return text;
}

}  // namespace

std::string format_number(double value) {
  const double magnitude = std::fabs(value);
  const bool needs_exponent = magnitude != 0 && (magnitude < 1e-4 || magnitude >= 1e16);
  std::array<char, 32> buffer;  // the longest result has 24 characters
  const auto result =
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                    needs_exponent ? std::chars_format::scientific : std::chars_format::fixed);
  return {buffer.data(), result.ptr};
}

std::string format_duration(std::chrono::duration<double, std::milli> duration) {
  const double millis = duration.count();
  const double seconds = millis / 1000;
  if (millis == 0) return "0s";
  if (millis < 10) return format_rounded(millis, 100) + "ms";
  if (millis < 999.5) return format_rounded(millis, 1) + "ms";
  if (seconds < 59.95) return format_rounded(seconds, 10) + "s";
  if (seconds < 3599.5) return format_in_two_units(seconds, 60, 'm', 's');
  if (seconds < 86370) return format_in_two_units(seconds / 60, 60, 'h', 'm');
  if (seconds < 8.64e6) return format_in_two_units(seconds / 3600, 24, 'd', 'h');
  return format_rounded(seconds / 86400, 1) + "d";
}

std::string format_size(std::uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit_index = 0;
  for (; size >= 1024 && unit_index + 1 < kUnits.size(); ++unit_index) size /= 1024;
  return std::format("{} {}", format_rounded(size, 10), kUnits.at(unit_index));
}

std::string escape_control_characters(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte >= ' ' && byte != 0x7F) {
      escaped += character;
    } else if (character == '\n' || character == '\r') {
      escaped += character == '\n' ? "\\n" : "\\r";
    } else {
      escaped += std::format("\\x{:02x}", byte);
    }
  }
  return escaped;
}

std::string quote_text(std::string_view text) {
  constexpr std::size_t kMaxLength = 300;
  return "'" + escape_control_characters(text.substr(0, kMaxLength)) +
         (text.size() > kMaxLength ? "...'" : "'");
}

}  // namespace retry
