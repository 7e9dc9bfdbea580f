#pragma once

#include <string>
#include <vector>

#include "http/response.h"
#include "os/process/spawn.h"
#include "tools/program.h"
#include "tools/stderr_filter.h"

namespace retry {

// What executes a call.
enum class CallContext {
  direct,
  shell_line,
  substitution,  // $(...) in a shell line
};

// An invocation of a tool, with the arguments that are really executed.
struct ToolCall {
  std::vector<std::string> argv{};  // Includes any wrappers.
  Program program{};
  CallContext context = CallContext::direct;
};

// What a tool requires of the command's streams.
struct StreamRequirements {
  bool is_stdout_data = false;    // stdout is a download, and never a log.
  bool is_stdout_report = false;  // stdout explains a failure, and holds no secret.
};

// How a call ended.
struct CallExit {
  bool is_success() const { return status == 0 && !is_interrupted; }

  int status = 0;               // As a shell reports it.
  bool is_interrupted = false;  // A timeout or a cancellation terminated the tool.
};

// An adapter's interpretation of a call that has ended.
struct ToolResult {
  int status = 0;  // The exit status, corrected if the tool has hidden a failure.
  // The call has delivered incomplete data, so a shell line that ignores its status has failed too.
  bool is_transfer_failure = false;
  // The responses that may have caused the failure, or else the final response, if it is known.
  std::vector<HttpResponse> responses{};
  std::string retry_blocker{};  // If not empty, why another attempt could give a wrong result.
};

// Adapts one call of a tool in one attempt, so that a failure is detected and another attempt is
// safe. State that must reach a later attempt belongs in the RunJournal. A constructor does not
// modify the file system.
class ToolAdapter {
 public:
  ToolAdapter() = default;
  ToolAdapter(const ToolAdapter&) = delete;
  ToolAdapter& operator=(const ToolAdapter&) = delete;
  virtual ~ToolAdapter() = default;

  virtual StreamRequirements get_stream_requirements() const = 0;
  // Returns true if the call can be repeated after a failure that end_attempt() does not see.
  // Before begin_attempt(), the answer applies to a call that bypasses the adapter.
  virtual bool is_repeatable_without_result() const { return true; }

  // Prepares the file system for the attempt, and returns the command to execute. Throws Error if
  // that is impossible.
  virtual Command begin_attempt() = 0;
  // Returns the filter that the tool's stderr must pass through, or null. Call it after
  // begin_attempt().
  virtual StderrFilter* get_stderr_filter() { return nullptr; }
  // Interprets the attempt, and publishes its files if it has succeeded. Throws Error if that
  // fails.
  virtual ToolResult end_attempt(const CallExit& exit) = 0;
};

}  // namespace retry
