#include "tools/wget/wget_header_filter.h"

namespace retry {
namespace {

constexpr std::string_view kStatusLinePrefix = "  HTTP/";
constexpr std::string_view kProgressSuffix = "... ";
constexpr std::size_t kMaxHeaderLineBytes = 1024;  // A longer line is truncated.

}  // namespace

std::string_view WgetHeaderFilter::filter_chunk(std::string_view bytes) {
  output_.clear();
  for (const char byte : bytes) {
    lookahead_ += byte;
    while (!kStatusLinePrefix.starts_with(lookahead_)) {
      append_to_line(lookahead_.front());
      lookahead_.erase(0, 1);
    }
    if (lookahead_ != kStatusLinePrefix) continue;
    // With -q --show-progress, a status line directly follows the previous progress bar.
    if (state_ == State::text) {
      state_ = State::line_start;
      line_.clear();
    }
    release_lookahead();
  }
  return output_;
}

std::string_view WgetHeaderFilter::flush() {
  output_.clear();
  release_lookahead();
  if (std::exchange(is_status_pending_, false)) output_ += '\n';
  return output_ += std::exchange(pending_prefix_, {});
}

void WgetHeaderFilter::release_lookahead() {
  for (const char byte : std::exchange(lookahead_, {})) append_to_line(byte);
}

void WgetHeaderFilter::append_to_line(char byte) {
  if (byte == '\n') {
    if (state_ == State::status_line || state_ == State::header) handle_removed_line_(line_);
    // BusyBox prints its warnings between a status line and the headers.
    if (state_ == State::text && line_.starts_with("wget: ")) is_in_headers_ = was_in_headers_;
    line_.clear();
  } else if (line_.size() < kMaxHeaderLineBytes) {
    line_ += byte;
  }
  process_byte(byte);
}

void WgetHeaderFilter::process_byte(char byte) {
  switch (state_) {
    case State::line_start:
      pending_prefix_ += byte;
      if (pending_prefix_ == kStatusLinePrefix) {
        state_ = State::status_line;
        is_in_headers_ = true;
      } else if (kStatusLinePrefix.starts_with(pending_prefix_)) {
        return;
      } else if (is_in_headers_ && pending_prefix_.starts_with("  ") && pending_prefix_[2] != ' ') {
        // BusyBox ends the headers with a line of two spaces.
        state_ = byte == '\n' ? State::line_start : State::header;
      } else {
        if (std::exchange(is_status_pending_, false)) output_ += '\n';
        was_in_headers_ = std::exchange(is_in_headers_, false);
        state_ = State::text;
        for (const char pending_byte : std::exchange(pending_prefix_, {}))
          process_byte(pending_byte);
      }
      pending_prefix_.clear();
      return;
    case State::text:
      is_status_pending_ = byte == '\n' && output_suffix_ == kProgressSuffix;
      if (!is_status_pending_) output_ += byte;
      output_suffix_ += byte;
      if (output_suffix_.size() > kProgressSuffix.size()) output_suffix_.erase(0, 1);
      break;
    case State::status_line:
      // Without -S, wget appends the status code and reason phrase to "awaiting response... ".
      if (is_status_pending_ && (pending_prefix_ == " " || byte == '\n')) output_ += byte;
      if (byte == ' ') pending_prefix_ = " ";
      if (byte == '\n') is_status_pending_ = false;
      break;
    case State::header:
      break;
  }
  if (byte != '\n') return;
  state_ = State::line_start;
  pending_prefix_.clear();
}

}  // namespace retry
