#pragma once

#include <array>
#include <span>

namespace retry {

// Returns the buffer for transient I/O data, which only the event loop's thread may use. It fits in
// the L2 cache, and its pages are not allocated until they are written.
inline std::span<char> get_scratch_buffer() {
  static std::array<char, std::size_t{256} << 10U> buffer;
  return buffer;
}

}  // namespace retry
