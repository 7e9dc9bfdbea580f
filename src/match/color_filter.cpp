#include "match/color_filter.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <optional>

namespace retry {
namespace {

constexpr char kEscape = '\x1b';

// Returns the length of the color escape sequence at the start of `text`, 0 if there is none, or
// std::nullopt if `text` ends before that can be determined.
std::optional<std::size_t> parse_escape_length(std::string_view text) {
  assert(text.starts_with(kEscape));
  if (text.size() == 1 || text == "\x1b(") return std::nullopt;
  if (text[1] != '[') return text.starts_with("\x1b(B") ? 3 : 0;
  for (std::size_t index = 2; index < kMaxColorEscapeLength; ++index) {
    if (index == text.size()) return std::nullopt;
    const bool is_parameter = text[index] >= '0' && text[index] <= ';';
    if (!is_parameter) return text[index] == 'm' || text[index] == 'K' ? index + 1 : 0;
  }
  return 0;
}

// Copies the bytes before the next ESC from `input` to `output`, and advances both. `output` must
// have capacity for all of `input`. The text between escape sequences is so short that calling
// memchr and memcpy for each span would take longer than the matching.
void copy_until_escape(std::string_view& input, char*& output) {
  constexpr std::uint64_t kLowBits = 0x0101010101010101;
  std::uint64_t word = 0;
  while (std::endian::native == std::endian::little && input.size() >= sizeof word) {
    std::memcpy(&word, input.data(), sizeof word);
    std::memcpy(output, &word, sizeof word);
    word ^= kLowBits * kEscape;
    // The lowest set bit of `zero_byte_mask` is in the first zero byte of `word`.
    if (const std::uint64_t zero_byte_mask = (word - kLowBits) & ~word & (kLowBits << 7U);
        zero_byte_mask != 0) {
      const auto byte_count = static_cast<std::size_t>(std::countr_zero(zero_byte_mask) / 8);
      input.remove_prefix(byte_count);
      output += byte_count;
      return;
    }
    input.remove_prefix(sizeof word);
    output += sizeof word;
  }
  for (; !input.empty() && input.front() != kEscape; input.remove_prefix(1))
    *output++ = input.front();
}

}  // namespace

std::string_view ColorFilter::strip_escapes(std::string_view bytes) {
  if (incomplete_escape_.empty() && !bytes.contains(kEscape)) return bytes;
  if (!incomplete_escape_.empty()) {
    bytes = joined_input_.assign(incomplete_escape_).append(bytes);
    incomplete_escape_.clear();
  }

  if (output_buffer_.size() < bytes.size()) output_buffer_.resize(bytes.size());
  char* output_end = output_buffer_.data();
  while (!bytes.empty()) {
    if (bytes.front() != kEscape) {
      copy_until_escape(bytes, output_end);
    } else if (const auto length = parse_escape_length(bytes); !length) {
      incomplete_escape_ = bytes;
      break;
    } else {
      if (*length == 0) *output_end++ = kEscape;
      bytes.remove_prefix(std::max<std::size_t>(*length, 1));
    }
  }
  return {output_buffer_.data(), output_end};
}

}  // namespace retry
