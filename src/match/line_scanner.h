#pragma once

#include <string_view>

#include "match/color_filter.h"
#include "match/line_buffer.h"
#include "match/pattern_set.h"

namespace retry {

// Matches one output stream against a PatternSet in bounded memory, and records the results in a
// MatchState. The results do not depend on the chunk boundaries.
class LineScanner {
 public:
  LineScanner(PatternSet& patterns, MatchState& matches)
      : plain_lines_(patterns, matches, StreamView::plain),
        raw_lines_(patterns, matches, StreamView::raw) {}

  // Scans the next chunk of the stream.
  void scan_chunk(std::string_view bytes);
  // Scans the last line if it has no terminator. Call this at the end of the stream.
  void finish();

 private:
  ColorFilter color_filter_;
  LineBuffer plain_lines_;
  LineBuffer raw_lines_;
};

}  // namespace retry
