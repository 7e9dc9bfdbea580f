#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/report_file.h"
#include "tools/response_log.h"
#include "tools/text_filter.h"
#include "tools/wget/wget_command.h"
#include "tools/wget/wget_header_filter.h"

namespace retry {

// Makes wget report its responses, and restores the log that it would write without retry.
//
// wget sends its whole log to stderr, where this filter receives it. The filter then writes the
// user's log file itself, so that no header and no staging directory appears there.
class WgetLog final : public StderrFilter {
 public:
  // Both arguments must outlive the object.
  WgetLog(const ToolCall& call, const WgetCommand& command);

  // Opens the user's log file, if there is one. Call it first.
  void open_log_file();
  // Returns true if wget's whole log passes through this filter.
  bool is_filtered() const {
    return can_redirect_ || (are_log_options_known_ && !command_.log_file);
  }
  bool writes_log_file() const { return static_cast<bool>(log_file_); }
  // Returns the options that wget needs. `staging_text` is removed from the log unless it is empty.
  std::vector<std::string> configure_filter(const std::string& staging_text);

  // Returns the signals that must not reach wget, because it would start writing to wget-log.
  const std::vector<int>& list_blocked_signals() const { return blocked_signals_; }

  std::string_view filter_chunk(std::string_view bytes) override;
  std::string_view flush() override;

  // Completes the responses. Call it after wget has exited, and before the following functions.
  void finish();
  const ResponseLog& get_responses() const { return responses_; }
  // Returns true if get_responses() has every response that wget has received.
  bool is_complete() const { return is_complete_; }
  // Returns true if wget2 has reported a truncated body. Version 1.99 still exits with status 0.
  bool has_truncated_body() const { return has_truncated_body_; }

 private:
  std::vector<std::string> configure_wget2(bool is_staged);
  std::string_view write_log(std::string_view bytes);
  void detect_truncation(std::string_view bytes);

  const ToolCall& call_;
  const WgetCommand& command_;
  bool are_log_options_known_ = false;
  bool can_redirect_ = false;  // An added option can send the log to stderr.
  bool is_discarded_ = false;
  FileDescriptor log_file_;
  std::vector<int> blocked_signals_;
  std::optional<WgetHeaderFilter> header_filter_;
  TextFilter staging_filter_{""};
  std::optional<ReportFile> statistics_file_;
  std::string line_;  // The start of the current line of wget2's log.
  std::string remainder_;
  ResponseLog responses_;
  bool is_complete_ = false;
  bool has_truncated_body_ = false;
};

}  // namespace retry
