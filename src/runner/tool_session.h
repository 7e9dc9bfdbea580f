#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "os/fs/file_info.h"
#include "runner/shell_call.h"
#include "tools/run_journal.h"
#include "tools/tool_adapter.h"

namespace retry {

// Connects a run to the tool adapters of its command, or of the calls in its shell line.
class ToolSession {
 public:
  // `settings` must outlive the session.
  explicit ToolSession(const Settings& settings);

  // `stdout_kind` is the kind of file behind retry's stdout.
  StreamRequirements get_stream_requirements(FileKind stdout_kind) const;
  // Returns the name of a tool whose call bypasses its adapter, or an empty string.
  const std::string& get_unadapted_tool() const { return unadapted_tool_; }

  // Returns the command of the next attempt. Throws Error if its files cannot be prepared.
  Command begin_attempt();
  // Returns null, or a filter that is valid until the next attempt begins.
  StderrFilter* get_stderr_filter() const;
  // Updates the response, exit status and retry blocker of `outcome`, and publishes downloads.
  void end_attempt(Outcome& outcome);
  // Sets the retry blocker of `outcome` if a download has been replaced. Call it after the check.
  void check_downloads(Outcome& outcome);
  // Removes the staged files of the last attempt, which begin_attempt() otherwise does.
  void discard_partial_downloads();
  // Publishes or removes all staged files.
  void finish_run();

 private:
  bool is_selected_tool(std::string_view program_name) const;
  std::optional<ShellCallContext> share_journal();
  void plan_shell_line(std::size_t line_index);
  std::vector<ShellCall> inspect_shell_calls();
  void record_unadapted_call(const ShellCall& shell_call);
  bool is_built_in_stop(const Outcome& outcome) const;
  void apply_results(const std::vector<ToolResult>& results, Outcome& outcome) const;
  HttpResponse select_response(const std::vector<HttpResponse>& responses, Outcome outcome) const;

  const Settings& settings_;
  RunJournal journal_;
  std::vector<std::string> argv_;         // With a shell line, it includes the prelude.
  std::optional<ToolCall> direct_call_;   // Set if the command itself is a call of a tool.
  std::unique_ptr<ToolAdapter> adapter_;  // The adapter of `direct_call_` for the current attempt.
  bool has_started_ = false;
  StreamRequirements requirements_;
  bool has_piped_download_ = false;  // A call writes a download to the next command of a pipeline.
  std::string unadapted_tool_;
  bool has_unrepeatable_call_ = false;
};

}  // namespace retry
