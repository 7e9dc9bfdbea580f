#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "tools/stderr_filter.h"

namespace retry {

// Removes every occurrence of a text from a stream.
class TextFilter final : public StderrFilter {
 public:
  // If `removed_text` is empty, the stream is unchanged.
  explicit TextFilter(std::string removed_text) : removed_text_(std::move(removed_text)) {}

  std::string_view filter_chunk(std::string_view bytes) override;
  std::string_view flush() override;

 private:
  std::string removed_text_;
  std::string pending_;  // The end of the input so far, if `removed_text_` starts with it.
  std::string output_;
};

}  // namespace retry
