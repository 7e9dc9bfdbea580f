#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace retry {

// Removes the output of -S from wget's stderr, so that cookies are not written to a log.
class WgetHeaderFilter {
 public:
  using LineHandler = std::function<void(std::string_view)>;

  // `handle_removed_line` is called with each status line and header that the filter removes.
  explicit WgetHeaderFilter(LineHandler handle_removed_line)
      : handle_removed_line_(std::move(handle_removed_line)) {}

  // These behave like the functions of StderrFilter.
  std::string_view filter_chunk(std::string_view bytes);
  std::string_view flush();

 private:
  void release_lookahead();
  void append_to_line(char byte);
  void process_byte(char byte);

  enum class State { line_start, text, status_line, header };

  LineHandler handle_removed_line_;
  std::string lookahead_;  // The end of the input, if a status line starts with it.
  std::string line_;       // The current input line, unfiltered.
  State state_ = State::line_start;
  bool is_in_headers_ = false;
  bool was_in_headers_ = false;  // The value of `is_in_headers_` before the current line of text.
  bool is_status_pending_ = false;  // "awaiting response... " lacks its status.
  std::string pending_prefix_;      // The start of a line that is not yet classified.
  std::string output_suffix_;       // The last bytes of unremoved text.
  std::string output_;
};

}  // namespace retry
