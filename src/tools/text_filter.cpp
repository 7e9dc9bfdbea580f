#include "tools/text_filter.h"

#include <algorithm>

namespace retry {

std::string_view TextFilter::filter_chunk(std::string_view bytes) {
  if (removed_text_.empty()) return bytes;
  const std::string input = std::exchange(pending_, {}).append(bytes);
  std::string_view remainder = input;
  output_.clear();
  for (std::size_t offset = remainder.find(removed_text_); offset != std::string_view::npos;
       offset = remainder.find(removed_text_)) {
    output_ += remainder.substr(0, offset);
    remainder.remove_prefix(offset + removed_text_.size());
  }
  std::size_t pending_size = std::min(remainder.size(), removed_text_.size());
  while (!removed_text_.starts_with(remainder.substr(remainder.size() - pending_size))) {
    --pending_size;
  }
  pending_ = remainder.substr(remainder.size() - pending_size);
  return output_ += remainder.substr(0, remainder.size() - pending_size);
}

std::string_view TextFilter::flush() { return output_ = std::exchange(pending_, {}); }

}  // namespace retry
