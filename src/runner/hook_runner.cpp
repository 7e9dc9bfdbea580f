#include "runner/hook_runner.h"

#include <array>
#include <cmath>
#include <format>
#include <utility>

#include "report/messages.h"
#include "tools/shell/shell_command.h"

namespace retry {

std::optional<int> HookRunner::run_check(HookContext context) {
  if (!config_.check || signals_.is_cancelled()) return std::nullopt;
  const Outcome outcome =
      run_shell_line(*config_.check, make_check_command(*config_.check), std::move(context));
  if (outcome.timeout) {
    events_.emit_event(Notice{Verbosity::normal, "the check " + describe_hook_failure(outcome)});
  }
  return outcome.get_status();
}

HookRunner::RetryHookResult HookRunner::run_retry_hook(HookContext context, Verdict verdict,
                                                       Millis delay) {
  if (!config_.on_retry) return RetryHookResult::proceed;
  const auto status =
      run_hook({"--on-retry", *config_.on_retry, to_string(verdict), delay, kAbortExitStatus},
               std::move(context));
  return status == kAbortExitStatus ? RetryHookResult::abort : RetryHookResult::proceed;
}

void HookRunner::run_give_up_hook(HookContext context, StopCode stop_code) {
  if (!config_.on_give_up) return;
  run_hook({"--on-give-up", *config_.on_give_up, to_string(stop_code)}, std::move(context));
}

// Returns the hook's exit status, or std::nullopt if it could not run. A failure of a hook causes
// only a warning.
std::optional<int> HookRunner::run_hook(const HookInvocation& hook, HookContext context) {
  if (signals_.is_cancelled()) return std::nullopt;
  context.environment.push_back("RETRY_REASON=" + std::string{hook.reason});
  context.environment.push_back("RETRY_DELAY_MS=" +
                                std::to_string(std::llround(hook.delay.count())));

  std::optional<int> status;
  std::string failure;
  try {
    const Outcome outcome =
        run_shell_line(hook.line, {"/bin/sh", "-c", "--", hook.line}, std::move(context));
    status = outcome.get_status();
    if (status != 0 && status != hook.expected_failure_status) {
      failure = describe_hook_failure(outcome);
    }
  } catch (const std::exception& error) {
    failure = std::string{"failed: "} + error.what();
  }
  if (!failure.empty() && !signals_.is_cancelled()) {
    events_.emit_event(
        Notice{Verbosity::normal, std::format("the {} hook {}", hook.option, failure)});
  }
  return status;
}

// `argv` is the shell command that executes `line`. Its stdin is empty, and its stdout and stderr
// go to the log.
Outcome HookRunner::run_shell_line(const std::string& line, std::vector<std::string> argv,
                                   HookContext context) {
  std::vector<TemporaryFile> captured_files;
  for (const auto& [name, fd] : {std::pair{kStdoutVariable, kStdout}, {kStderrVariable, kStderr}}) {
    if (!contains_variable_name(line, name)) continue;
    captured_files.push_back(context.attempt != nullptr
                                 ? context.attempt->get_capture(fd).copy_to_file()
                                 : OutputCapture{0}.copy_to_file());
    context.environment.push_back(std::string{name} + "=" + captured_files.back().get_path());
  }

  ProcessSpec spec{.kind = CommandKind::hook,
                   .command = {std::move(argv), std::move(context.environment)},
                   .termination = {.kill_after = kill_after_},
                   .timeout = config_.timeout,
                   .deadline = context.deadline};
  Redirects& redirects = spec.command.redirects;
  redirects.push_back({value_or_throw(open_empty_input()), kStdin});
  if (OutputSink& log_sink = streams_.get_log_sink(); log_sink.is_buffered()) {
    spec.pumps.emplace_back(log_sink, nullptr, std::array{kStderr, kStdout}, redirects);
  } else {
    redirects.push_back({value_or_throw(duplicate_descriptor(kStderr)), kStdout});
  }

  SupervisedProcess& process = *processes_.emplace_back(supervisor_.start_process(std::move(spec)));
  supervisor_.wait_for_exit(process);
  process.finalize_outcome();
  if (signals_.is_cancelled())
    supervisor_.terminate_leftover_processes(process, KillScope::descendants);
  return process.get_outcome();
}

}  // namespace retry
