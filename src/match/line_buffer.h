#pragma once

#include <string>
#include <string_view>

#include "match/pattern_set.h"

namespace retry {

// A line of up to this length is matched as a whole. A longer one is matched in windows.
inline constexpr std::size_t kMaxBufferedLineLength = std::size_t{16} << 20U;
// The maximum length of a match that is guaranteed to be found in a line matched in windows.
inline constexpr std::size_t kMaxWindowedMatchLength = std::size_t{64} << 10U;
// The size of each window after the first, which has kMaxBufferedLineLength bytes.
inline constexpr std::size_t kWindowSize = std::size_t{1} << 20U;

// Splits one view of a stream into lines and passes them to a PatternSet. A line longer than
// kMaxBufferedLineLength is split into overlapping windows. LF, CR and CRLF terminate a line.
class LineBuffer {
 public:
  LineBuffer(PatternSet& patterns, MatchState& matches, StreamView view)
      : patterns_(&patterns), matches_(&matches), view_(view) {}

  bool has_active_patterns() const { return patterns_->has_active_patterns(view_, *matches_); }

  // Scans the lines that `bytes` completes, and buffers the remainder.
  void scan_chunk(std::string_view bytes);
  // Scans the last line if it has no terminator. Call this at the end of the stream.
  void finish();

 private:
  // Returns `bytes` with each CR and CRLF replaced by LF. The result is valid until the next call.
  std::string_view normalize_line_terminators(std::string_view bytes);
  void append_to_line(std::string_view bytes);
  void finish_line();

  PatternSet* patterns_;
  MatchState* matches_;
  StreamView view_;
  std::string line_;
  bool has_line_start_ = true;  // false once the start of the line has been discarded
  std::string normalized_chunk_;
  bool last_chunk_ended_with_cr_ = false;
};

}  // namespace retry
