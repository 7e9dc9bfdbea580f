#include "report/messages.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <utility>

#include "os/fs/path.h"
#include "os/process/signals.h"
#include "util/format.h"
#include "util/overloaded.h"
#include "util/strings.h"

namespace retry {

namespace {

constexpr std::string_view kWhitespace = " \t\r\n";

// Returns the part of `argument` before its first whitespace or "=".
std::string_view strip_possible_secret(std::string_view argument) {
  return argument.substr(0, std::min(argument.find_first_of(kWhitespace), argument.find('=')));
}

std::string describe_outcome(const Outcome& outcome, const Classification& classification) {
  const std::string duration = format_duration(outcome.duration);
  if (outcome.timeout == TimeoutKind::attempt) return "timed out after " + duration;
  if (outcome.timeout == TimeoutKind::idle) return "reached --idle-timeout after " + duration;
  if (outcome.timeout == TimeoutKind::deadline) return "reached the deadline after " + duration;
  if (classification.exit_status == 0) return "succeeded";

  std::string status = outcome.signal ? "killed by " + get_signal_name(*outcome.signal)
                                      : std::format("exit {}", outcome.get_status());
  if (const std::size_t reply = outcome.response.status.value_or(0); reply >= 400) {
    status += std::format(", reply {}", reply);
  }
  if (!classification.failure_reason.empty()) {
    return std::format("failed ({}, but {})", status, classification.failure_reason);
  }
  const bool is_throttled = classification.verdict == Verdict::throttle;
  return std::format("{} ({})", is_throttled ? "was throttled" : "failed", status);
}

std::string describe_rejected_server_hint(Millis delay, const Strategy& strategy) {
  const std::string limit =
      delay > strategy.max_retry_after
          ? "above --max-retry-after " + format_duration(strategy.max_retry_after)
          : "past the deadline";
  return std::format("Retry-After requests {}, {}", format_duration(delay), limit);
}

std::string describe_rejected_wait(const Wait& wait, const Strategy& strategy) {
  if (wait.cause == Wait::Cause::scope_hint) {
    return "for the whole scope, " + describe_rejected_server_hint(wait.duration, strategy);
  }
  if (wait.cause == Wait::Cause::queue) return "still in the scope's queue at the deadline";
  return std::format("{} allows no attempt before the deadline",
                     wait.cause == Wait::Cause::rate ? "--rate" : "the rate limiter");
}

std::string describe_exhausted_budget(const BudgetConfig& budget, Verdict verdict) {
  return std::format("the retry budget is exhausted; a retry costs {} of its {} tokens",
                     verdict == Verdict::throttle ? budget.throttle_cost : budget.retry_cost,
                     budget.capacity);
}

std::string describe_surviving_processes(const stop::ProcessesSurvived& surviving_processes) {
  if (!surviving_processes.has_procfs)
    return "without /proc, its descendants cannot be found and stopped";
  return "some of its processes could not be stopped; if they run as another user, use "
         "sudo retry CMD, not retry sudo CMD";
}

// The sink of stderr may also hold stdout and retry's own messages, so it is called the log.
std::string get_stream_name(const RetryBlocker& blocker) {
  return blocker.fd == kStderr ? "the log" : get_descriptor_name(blocker.fd);
}

// Describes a stop that has no StopReason data.
std::string describe_stop_code(StopCode code, const AttemptEnded& last_attempt,
                               const Strategy& strategy) {
  switch (code) {
    case StopCode::attempts:
      return "giving up: no attempts left";
    case StopCode::deadline:
      return std::format("giving up: no time left within the {} deadline",
                         format_duration(strategy.deadline.value_or(Millis{})));
    case StopCode::permanent:
      return "not retrying: " + last_attempt.classification.explanation;
    case StopCode::budget:
      return "giving up: " +
             describe_exhausted_budget(strategy.gate_config.budget.value_or(BudgetConfig{}),
                                       last_attempt.classification.verdict);
    case StopCode::breaker:
      return "not run: the scope's breaker is open; see --scope-status";
    case StopCode::retry_after:
      return "giving up: " +
             describe_rejected_server_hint(
                 last_attempt.outcome.response.retry_after.value_or(Millis{}), strategy);
    case StopCode::hook:
      return "giving up: the --on-retry hook exited 255";
    case StopCode::reader_closed:
      return "stopping: the reader of stdout has closed it";
    case StopCode::error:
      return "giving up: cannot write stdout";
    case StopCode::success:
    case StopCode::committed:
    case StopCode::cannot_start:
    case StopCode::cannot_stop:
    case StopCode::cancelled:
      break;
  }
  return std::string{to_string(code)};
}

}  // namespace

std::string get_program_name(std::string_view executable) {
  const std::string_view prefix = strip_possible_secret(executable);
  if (prefix == executable || !executable.contains('/')) return std::string{prefix};

  const std::string path{executable};
  std::string file_name = get_file_name(path);
  if (file_name.empty()) return std::string{prefix};
  if (file_exists(path)) return file_name;
  const bool is_prefix_in_directory = prefix.size() + 1 < path.size() - file_name.size();
  if (is_prefix_in_directory && file_exists(get_parent_directory(path))) {
    return std::string{strip_possible_secret(file_name)};
  }
  return std::string{prefix};
}

std::string describe_attempt(const AttemptEnded& attempt, const Strategy& strategy) {
  const bool shows_limit = strategy.max_attempts && strategy.required_success_count == 1;
  return std::format("attempt {}{} {}", attempt.number,
                     shows_limit ? std::format("/{}", *strategy.max_attempts) : "",
                     describe_outcome(attempt.outcome, attempt.classification));
}

std::string describe_wait(const Wait& wait) {
  std::string next = "next in " + format_duration(wait.duration);
  switch (wait.cause) {
    case Wait::Cause::retry_after:
      return next + ", as Retry-After requests";
    case Wait::Cause::shortened:
      return next + ", the last before the deadline";
    case Wait::Cause::skipped:
      return "the scope is down and another run is probing; skipping an attempt; " + next;
    case Wait::Cause::limiter:
      return "delayed by the rate limiter; " + next;
    case Wait::Cause::recovery:
      return "the scope is up again; " + next;
    case Wait::Cause::scope_hint:
      return next + ", as a server hint to another run of the scope requests";
    case Wait::Cause::rate:
      return "delayed by --rate; " + next;
    case Wait::Cause::queue:
      return "waiting in the scope's queue" +
             (wait.estimated_queue_time
                  ? "; --rate allows a start in " + format_duration(*wait.estimated_queue_time)
                  : "");
    case Wait::Cause::backoff:
    case Wait::Cause::resumed:
      break;
  }
  return next;
}

std::string describe_success(const RunEnded& end, const std::optional<AttemptEnded>& last_attempt) {
  const std::string timing =
      std::format("on attempt {} after {}", end.attempt_count, format_duration(end.elapsed));
  if (end.exit_status == 0 || !last_attempt) return "succeeded " + timing;

  const Outcome& outcome = last_attempt->outcome;
  std::string status = std::format("exit {}", outcome.get_status());
  if (outcome.signal) status = get_signal_name(*outcome.signal);
  if (outcome.timeout) status = "a timeout";
  return std::format("got {} {}, which matches --until", status, timing);
}

std::string describe_stop(const RunEnded& end, const std::optional<AttemptEnded>& last_attempt,
                          const Strategy& strategy) {
  const Overloaded visitor{
      [&](std::monostate) {
        return describe_stop_code(end.stop_code, last_attempt.value_or(AttemptEnded{}), strategy);
      },
      [&](const stop::WaitRejected& rejected) {
        return (end.attempt_count == 0 ? "not run: " : "giving up: ") +
               describe_rejected_wait(rejected.wait, strategy);
      },
      [](const stop::FifoWithoutReader& fifo) {
        return "not run: " + fifo.display_name + " had no reader before the deadline";
      },
      [](const stop::StartFailed& failure) { return describe_start_failure(failure); },
      [](const stop::ProcessesSurvived& surviving_processes) {
        return "giving up: " + describe_surviving_processes(surviving_processes);
      },
      [](const stop::Cancelled& cancelled) {
        return "cancelled by " + get_signal_name(cancelled.signal) +
               (cancelled.surviving_processes
                    ? "; " + describe_surviving_processes(*cancelled.surviving_processes)
                    : "");
      },
      [](const stop::InternalError& error) { return error.message; },
      [](const RetryBlocker& blocker) {
        // The other blockers were already reported, at normal verbosity, when they occurred.
        return "giving up: cannot retry: " +
               (blocker.is_on_live_stream() ? describe_retry_blocker(blocker)
                                            : get_stream_name(blocker) + " could not be buffered");
      }};
  return std::visit(visitor, end.stop_reason);
}

std::string describe_retry_blocker(const RetryBlocker& blocker) {
  const std::string stream = get_stream_name(blocker);
  switch (blocker.cause) {
    case RetryBlocker::Cause::spool_limit_exceeded:
      return std::format("{} exceeded the spool limit of {} (--max-spool)", stream,
                         format_size(blocker.spool_limit));
    case RetryBlocker::Cause::spool_write_failed:
      return std::format("{} cannot be spooled: {}", stream, std::strerror(blocker.error_code));
    case RetryBlocker::Cause::tee_unavailable:
      return std::format("{} cannot be replayed without tee(2): {}", stream,
                         std::strerror(blocker.error_code));
    case RetryBlocker::Cause::sent_to_transport:
      return stream + " was already sent to the transport";
    case RetryBlocker::Cause::modified_in_place:
      return stream + " is a file that the command has modified in place";
    case RetryBlocker::Cause::staging_unavailable:
      return stream +
             " was written unbuffered, because a staging file requires free space and /proc";
  }
  std::unreachable();
}

std::string describe_hook_failure(const Outcome& outcome) {
  if (outcome.timeout == TimeoutKind::deadline) return "reached the deadline";
  if (outcome.timeout) return "timed out";
  return std::format("failed (exit {})", outcome.get_status());
}

std::string describe_profiles(const std::vector<std::string>& profile_names) {
  if (profile_names.empty()) return "no profile lists this program";
  return escape_control_characters("profiles: " + join_strings(profile_names, ", "));
}

std::string describe_start_failure(const stop::StartFailed& failure) {
  const auto& [executable, error_code] = failure;
  if (error_code != ENOENT) return std::format("cannot execute: {}", std::strerror(error_code));
  if (executable.contains('/') && file_exists(executable)) {
    return "its interpreter was not found; check the #! line, also for CRLF line endings";
  }
  const std::size_t whitespace_index = executable.find_first_of(kWhitespace);
  if (executable.find('=') < whitespace_index) {
    return "command not found; to set a variable, use: retry env NAME=value COMMAND";
  }
  if (executable.find_first_of("0123456789") == 0 &&
      executable.find_first_not_of("0123456789.smh") == std::string::npos) {
    return "command not found; a number requires an option, as in: retry -n 3 COMMAND";
  }
  if (whitespace_index != std::string::npos) {
    return "command not found; to run a shell line, use: retry -c 'LINE'";
  }
  return "command not found";
}

}  // namespace retry
