#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "tools/run_journal.h"
#include "tools/wget/wget_files.h"
#include "tools/wget/wget_log.h"

namespace retry {

// Exit statuses of GNU wget and wget2.
inline constexpr int kWgetGenericError = 1;
inline constexpr int kWgetNetworkError = 4;
inline constexpr int kWgetHttpError = 8;

// Handles the files that wget writes directly to their target directory, as `plan.recovery`
// specifies: makes a later attempt repair them, or else blocks it.
class WgetRecoverer {
 public:
  // All arguments must outlive the object.
  WgetRecoverer(const ToolCall& call, const WgetCommand& command, const WgetFilePlan& plan,
                RunJournal& journal);

  // Returns a request if wget must download everything again, without seeing any existing file. The
  // timestamps are then compared when the files are published.
  std::optional<StagingRequest> find_restart_request();
  // Returns the options for an attempt that is not staged.
  std::vector<std::string> begin_attempt();
  // Records what the next attempt must know, or else updates `result`.
  void end_attempt(const CallExit& exit, const WgetLog& log, ToolResult& result);

 private:
  bool suppresses_error_pages() const;
  std::string get_partial_key() const;
  bool has_saved_second_file(const ResponseLog& responses);
  bool record_document(const CallExit& exit);
  bool record_restart(const WgetLog& log);

  const ToolCall& call_;
  const WgetCommand& command_;
  const WgetFilePlan& plan_;
  RunJournal& journal_;
  std::chrono::nanoseconds start_time_{};  // relative to the Unix epoch
  bool had_file_ = false;  // A file that wget2 -c continues may have existed before the call.
  bool may_write_document_ = false;  // The file of -O is absent, or is from an earlier attempt.
};

}  // namespace retry
