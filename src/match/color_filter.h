#pragma once

#include <string>
#include <string_view>

namespace retry {

// The maximum length of a color escape sequence. A longer sequence is treated as text, which bounds
// the number of bytes that are buffered between chunks.
inline constexpr std::size_t kMaxColorEscapeLength = 128;

// Removes color escape sequences from a stream, including those that span chunks:
// - ESC [ ... m, which is SGR;
// - ESC [ K, the erase-in-line sequence that grep and gcc emit with SGR;
// - ESC ( B, which `tput sgr0` emits.
class ColorFilter {
 public:
  // Returns the next chunk, `bytes`, without color escape sequences. The result is valid until
  // `bytes` is invalidated or until the next call.
  std::string_view strip_escapes(std::string_view bytes);
  // Returns the buffered prefix of an escape sequence. At the end of the stream it counts as text.
  std::string_view get_incomplete_escape() const { return incomplete_escape_; }

 private:
  std::string incomplete_escape_;
  std::string joined_input_;  // `incomplete_escape_` followed by the next chunk
  std::string output_buffer_;
};

}  // namespace retry
