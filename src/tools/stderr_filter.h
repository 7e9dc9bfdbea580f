#pragma once

#include <string_view>

namespace retry {

// Removes from a tool's stderr the text that its adapter's options have caused.
class StderrFilter {
 public:
  virtual ~StderrFilter() = default;

  // Returns the filtered form of `bytes`. The result is valid until the next call.
  virtual std::string_view filter_chunk(std::string_view bytes) = 0;
  // Returns the bytes that are still buffered. Call it at the end of the stream.
  virtual std::string_view flush() = 0;
};

}  // namespace retry
