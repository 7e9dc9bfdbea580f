#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"
#include "runner/attempt.h"
#include "runner/event_dispatcher.h"
#include "runner/process_supervisor.h"

namespace retry {

// The state of the run that a hook or the check can read.
struct HookContext {
  // NAME=value entries. Values reach a shell line only this way, so they are never executed.
  std::vector<std::string> environment{};
  const Attempt* attempt = nullptr;  // the source of $RETRY_STDOUT and $RETRY_STDERR, or null
  std::optional<Instant> deadline{};
};

// Runs the shell lines of --check, --on-retry and --on-give-up. Each method does nothing if its
// option is not set or the run is cancelled.
class HookRunner {
 public:
  enum class RetryHookResult { proceed, abort };

  HookRunner(const Settings& settings, ProcessSupervisor& supervisor, const SignalRouter& signals,
             StreamSet& streams, EventDispatcher& events)
      : config_(settings.hooks),
        kill_after_(settings.termination.kill_after),
        supervisor_(supervisor),
        signals_(signals),
        streams_(streams),
        events_(events) {}

  // Returns the exit status of the check, or std::nullopt if it did not run.
  std::optional<int> run_check(HookContext context);
  RetryHookResult run_retry_hook(HookContext context, Verdict verdict, Millis delay);
  void run_give_up_hook(HookContext context, StopCode stop_code);

  // Destroys the processes of earlier hooks. The supervisor must have detached them.
  void release_processes() { processes_.clear(); }

 private:
  struct HookInvocation {
    std::string_view option;
    const std::string& line;
    std::string_view reason;
    Millis delay{};
    std::optional<int> expected_failure_status{};  // a nonzero status that causes no warning
  };

  std::optional<int> run_hook(const HookInvocation& hook, HookContext context);
  Outcome run_shell_line(const std::string& line, std::vector<std::string> argv,
                         HookContext context);

  const HookConfig& config_;
  const Millis kill_after_;
  ProcessSupervisor& supervisor_;
  const SignalRouter& signals_;
  StreamSet& streams_;
  EventDispatcher& events_;
  std::vector<std::unique_ptr<SupervisedProcess>> processes_;
};

}  // namespace retry
