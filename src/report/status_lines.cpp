#include "report/status_lines.h"

#include <array>
#include <csignal>
#include <format>
#include <utility>

#include "report/messages.h"
#include "util/format.h"

namespace retry {

namespace {

// A delay before the first attempt is reported only from this length on, because a run that
// succeeds at once must print nothing but a long silence would look like a hang.
constexpr Millis kMinReportedInitialDelay = std::chrono::seconds{10};

// These are reported even under --quiet.
bool is_internal_failure(StopCode code) {
  return code == StopCode::error || code == StopCode::cannot_start || code == StopCode::cannot_stop;
}

bool is_gate_delay(Wait::Cause cause) {
  return cause == Wait::Cause::limiter || cause == Wait::Cause::scope_hint ||
         cause == Wait::Cause::rate || cause == Wait::Cause::queue;
}

}  // namespace

void StatusLines::handle_event(const AttemptEnded& attempt) {
  last_attempt_ = attempt;
  has_reported_gate_delay_ = false;
  const Classification& classification = attempt.classification;
  if (style_.verbosity == Verbosity::verbose) {
    print_line(Verbosity::verbose, Severity::info,
               std::format("attempt {} took {}; verdict: {} ({})", attempt.number,
                           format_duration(attempt.outcome.duration),
                           to_string(classification.verdict), classification.explanation));
  }

  const auto* wait = std::get_if<Wait>(&attempt.next_step);
  if (wait == nullptr) return;
  std::string text = describe_attempt(attempt, strategy_) + "; " + describe_wait(*wait);
  if (attempt.discarded_bytes > 0) {
    text += std::format("; discarding {} of stdout", format_size(attempt.discarded_bytes));
    if (!std::exchange(has_reported_discarded_stdout_, true)) {
      text += " (--failed-stdout stderr shows it)";
    }
  }
  const bool is_failure =
      classification.exit_status != 0 && classification.verdict != Verdict::success;
  print_line(Verbosity::normal, is_failure ? Severity::warning : Severity::info, text);
  if (is_failure) print_annotation(text);
}

void StatusLines::handle_event(const WaitStarted& started) {
  const Wait& wait = started.wait;
  bool is_first_of_kind = false;
  if (wait.cause == Wait::Cause::skipped) {
    is_first_of_kind = ++skipped_attempt_count_ == 1;
  } else if (is_gate_delay(wait.cause) &&
             (last_attempt_ ||
              wait.estimated_queue_time.value_or(wait.duration) >= kMinReportedInitialDelay)) {
    is_first_of_kind = !std::exchange(has_reported_gate_delay_, true);
  }
  print_line(is_first_of_kind ? Verbosity::normal : Verbosity::verbose, Severity::info,
             describe_wait(wait));
}

void StatusLines::handle_event(const Notice& notice) {
  const bool is_verbose_only = notice.min_verbosity == Verbosity::verbose;
  print_line(notice.min_verbosity, is_verbose_only ? Severity::info : Severity::warning,
             notice.text);
}

void StatusLines::handle_event(const StoreChanged& store) {
  write_unbuffered_(format_line(Severity::warning,
                                store.error ? "scope store: " + *store.error + "; using local state"
                                            : "scope store: recovered; using shared state again"));
}

void StatusLines::handle_event(const RunEnded& end) {
  const Verbosity routine_verbosity =
      end.attempt_count > 1 ? Verbosity::normal : Verbosity::verbose;
  if (end.stop_code == StopCode::success) {
    // Test the verbosity first, so that an immediate success formats nothing.
    if (style_.verbosity < routine_verbosity) return;
    print_line(routine_verbosity, Severity::success, describe_success(end, last_attempt_));
    return;
  }

  std::string text = describe_stop(end, last_attempt_, strategy_);
  if (end.stop_code == StopCode::attempts && skipped_attempt_count_ > 0) {
    text += std::format(" ({} skipped while the scope was down)", skipped_attempt_count_);
  }
  // An attempt that is not followed by a wait has had no status line of its own.
  if (last_attempt_ && std::holds_alternative<Finish>(last_attempt_->next_step) &&
      last_attempt_->outcome.started && !last_attempt_->outcome.cancelled &&
      end.stop_code != StopCode::error) {
    text = describe_attempt(*last_attempt_, strategy_) + "; " + text;
  }

  // `cmd | head` prints no message on SIGPIPE, so `retry cmd | head` prints none either.
  if (end.stop_code == StopCode::reader_closed &&
      end.exit_status == signal_to_exit_status(SIGPIPE)) {
    print_line(routine_verbosity, Severity::info, text);
    return;
  }
  print_line(is_internal_failure(end.stop_code) ? Verbosity::quiet : Verbosity::normal,
             Severity::error, text);
  if (end.exit_status != 0 && end.stop_code != StopCode::cancelled) print_annotation(text);
}

std::string StatusLines::format_line(Severity severity, const std::string& text) const {
  // The SGR parameter for each Severity: faint, green, yellow and red.
  constexpr std::array kColorCodes{"2", "32", "33", "31"};
  const std::string line =
      std::format("retry: {}: {}", escape_control_characters(style_.label), text);
  if (!style_.uses_color) return line + "\n";
  return std::format("\x1b[{}m{}\x1b[0m\n", kColorCodes.at(static_cast<std::size_t>(severity)),
                     line);
}

void StatusLines::print_line(Verbosity min_verbosity, Severity severity, const std::string& text) {
  if (style_.verbosity >= min_verbosity) write_log_(format_line(severity, text));
}

void StatusLines::print_annotation(const std::string& text) {
  if (!style_.github_annotations) return;
  // A workflow command must start a line. Under --quiet no status line precedes it, so the
  // command's last line may be unterminated.
  write_log_(std::format("{}::warning title=retry::{}\n",
                         style_.verbosity == Verbosity::quiet ? "\n" : "",
                         escape_annotation(style_.label + ": " + text)));
}

std::string escape_annotation(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (character == '%' || character == '\r' || character == '\n') {
      escaped += std::format("%{:02X}", static_cast<int>(character));
    } else {
      escaped += character;
    }
  }
  return escaped;
}

}  // namespace retry
