#pragma once

#include <optional>
#include <string>

#include "tools/curl/curl_editor.h"
#include "tools/response_log.h"
#include "tools/run_journal.h"

namespace retry {

// Reads the response headers of one call of curl, from a private file or from the user's -D FILE.
class CurlHeaders {
 public:
  // All arguments must outlive the object.
  CurlHeaders(const ToolCall& call, const CurlCommand& command, RunJournal& journal)
      : call_(call), command_(command), journal_(journal) {}

  // Adds --dump-header to each operation that has none, if curl can open a private file.
  void request_headers(CurlEditor& editor);
  // Parses the headers after curl has exited with `status`.
  void read_headers(int status);

  const ResponseLog& get_responses() const { return responses_; }
  // Returns true if get_responses() has every response that curl has received.
  bool is_complete() const { return is_complete_; }

 private:
  FileDescriptor open_user_file(const std::string& path) const;

  const ToolCall& call_;
  const CurlCommand& command_;
  RunJournal& journal_;
  std::optional<ReportFile> private_file_;
  std::string user_file_fingerprint_;  // from before the call
  ResponseLog responses_;
  bool is_complete_ = false;
};

}  // namespace retry
