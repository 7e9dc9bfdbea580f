#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "config/settings.h"
#include "engine/exit_status.h"
#include "runner/attempt.h"
#include "runner/event_dispatcher.h"
#include "runner/event_loop.h"
#include "runner/hook_runner.h"
#include "runner/output_delivery.h"
#include "runner/output_files.h"
#include "runner/process_supervisor.h"
#include "runner/run_identity.h"
#include "runner/scheduler.h"
#include "runner/signal_router.h"
#include "runner/stream_watchdog.h"
#include "runner/tool_session.h"

namespace retry {

// One run: executes attempts as the scheduler decides, and then delivers the results.
class RetryRunner {
 public:
  // Throws Error, before any process is started, if an output file is not writable.
  RetryRunner(const Settings& settings, const StandardStreams& standard_streams);

  // Performs the run. Errors are reported as events and reflected in the result.
  ExitStatus run_to_completion();

 private:
  Finish run_attempts();
  bool wait_for_fifo_readers();
  Decision run_attempt(AttemptPosition position);
  Outcome execute_command(AttemptPosition position);
  Decision decide_after_attempt(const AttemptEnded& attempt);
  void record_attempt(const AttemptEnded& attempt);
  void terminate_leftover_processes(KillScope scope);
  void detach_processes();
  void finish_run();

  std::optional<StopCode> find_forced_stop() const;
  ExitStatus get_exit_status() const;
  StopReason get_stop_reason(StopCode code) const;
  std::vector<std::string> make_environment(std::uint64_t attempt_number,
                                            std::optional<int> last_status) const;
  HookContext make_hook_context(std::optional<Instant> deadline) const;
  std::optional<int> get_last_status() const;
  bool run_and_record_error(const std::function<void()>& operation);

  const Settings& settings_;
  const RunIdentity identity_;
  ToolSession tool_session_;
  OutputFiles files_;
  StreamSet streams_;
  EventDispatcher events_;
  StreamWatchdog watchdog_;
  SignalRouter signals_;
  EventLoop loop_;
  ProcessSupervisor supervisor_;
  Scheduler scheduler_;
  HookRunner hooks_;
  OutputDelivery delivery_;

  std::unique_ptr<Attempt> attempt_;           // the latest attempt, or null
  std::optional<AttemptEnded> last_attempt_;   // the result of the latest attempt that has ended
  Finish finish_;                              // the decision that ended the attempts
  const OutputFile* unopened_fifo_ = nullptr;  // an output FIFO that never had a reader
  bool has_surviving_processes_ = false;
  DeliveryStatus delivery_status_ = DeliveryStatus::complete;
  std::optional<std::string> internal_error_;  // the message of the latest exception
};

}  // namespace retry
