#include "match/line_scanner.h"

#include <utility>

namespace retry {
namespace {

// Bounds the size of the intermediate copies, and keeps a slice in the CPU cache between passes.
constexpr std::size_t kMaxSliceSize = std::size_t{64} << 10U;

}  // namespace

void LineScanner::scan_chunk(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view slice = bytes.substr(0, kMaxSliceSize);
    if (plain_lines_.has_active_patterns())
      plain_lines_.scan_chunk(color_filter_.strip_escapes(slice));
    if (raw_lines_.has_active_patterns()) raw_lines_.scan_chunk(slice);
    bytes.remove_prefix(slice.size());
  }
}

void LineScanner::finish() {
  plain_lines_.scan_chunk(std::exchange(color_filter_, {}).get_incomplete_escape());
  plain_lines_.finish();
  raw_lines_.finish();
}

}  // namespace retry
