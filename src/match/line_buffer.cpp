#include "match/line_buffer.h"

#include <utility>

namespace retry {

void LineBuffer::scan_chunk(std::string_view bytes) {
  if (bytes.empty()) return;
  bytes = normalize_line_terminators(bytes);
  const std::size_t first_newline = bytes.find('\n');
  append_to_line(bytes.substr(0, first_newline));
  if (first_newline == std::string_view::npos) return;

  finish_line();
  const std::size_t last_newline = bytes.rfind('\n');
  if (last_newline > first_newline) {
    patterns_->scan_lines(bytes.substr(first_newline + 1, last_newline - first_newline - 1),
                          *matches_, view_);
  }
  append_to_line(bytes.substr(last_newline + 1));
}

void LineBuffer::finish() {
  if (!line_.empty()) finish_line();
}

std::string_view LineBuffer::normalize_line_terminators(std::string_view bytes) {
  const bool follows_cr = std::exchange(last_chunk_ended_with_cr_, bytes.ends_with('\r'));
  if (follows_cr && bytes.starts_with('\n')) bytes.remove_prefix(1);
  std::size_t cr_offset = bytes.find('\r');
  if (cr_offset == std::string_view::npos) return bytes;

  normalized_chunk_.clear();
  for (; cr_offset != std::string_view::npos; cr_offset = bytes.find('\r')) {
    normalized_chunk_.append(bytes.substr(0, cr_offset));
    bytes.remove_prefix(cr_offset + 1);
    if (!bytes.starts_with('\n')) normalized_chunk_.push_back('\n');
  }
  return normalized_chunk_.append(bytes);
}

void LineBuffer::append_to_line(std::string_view bytes) {
  // Geometric growth would keep two copies of the line during reallocation. Reserved pages use no
  // physical memory until they are written.
  if (line_.size() + bytes.size() > kWindowSize) line_.reserve(kMaxBufferedLineLength);
  while (true) {
    const std::size_t free_space =
        (has_line_start_ ? kMaxBufferedLineLength : kWindowSize) - line_.size();
    line_.append(bytes.substr(0, free_space));
    if (bytes.size() <= free_space) return;
    bytes.remove_prefix(free_space);
    const bool starts_line = std::exchange(has_line_start_, false);
    patterns_->scan_window({.bytes = line_, .starts_line = starts_line, .ends_line = false},
                           *matches_, view_);
    // Keep the suffix in which a match may have started, and one preceding byte as context.
    line_.erase(0, line_.size() - kMaxWindowedMatchLength - 1);
  }
}

void LineBuffer::finish_line() {
  if (std::exchange(has_line_start_, true)) {
    patterns_->scan_lines(line_, *matches_, view_);
  } else {
    patterns_->scan_window({.bytes = line_, .starts_line = false, .ends_line = true}, *matches_,
                           view_);
  }
  line_.clear();
}

}  // namespace retry
