#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/strategy.h"
#include "report/events.h"

namespace retry {

struct StatusStyle {
  std::string label;  // the program's name, or the value of --message
  Verbosity verbosity = Verbosity::normal;
  bool uses_color = false;
  bool github_annotations = false;
};

// Formats events as the status lines on stderr and as GitHub Actions annotations.
class StatusLines {
 public:
  // `write_unbuffered` receives the lines that must be shown even under --silent-success, and
  // `write_log` all others.
  StatusLines(StatusStyle style, const Strategy& strategy, TextWriter write_log,
              TextWriter write_unbuffered)
      : style_(std::move(style)),
        strategy_(strategy),
        write_log_(std::move(write_log)),
        write_unbuffered_(std::move(write_unbuffered)) {}

  void handle_event(const AttemptStarted& /*attempt*/) {}
  void handle_event(const AttemptEnded& attempt);
  void handle_event(const WaitStarted& started);
  void handle_event(const Notice& notice);
  void handle_event(const StoreChanged& store);
  void handle_event(const RunEnded& end);

 private:
  enum class Severity { info, success, warning, error };

  std::string format_line(Severity severity, const std::string& text) const;
  void print_line(Verbosity min_verbosity, Severity severity, const std::string& text);
  void print_annotation(const std::string& text);

  StatusStyle style_;
  const Strategy& strategy_;
  TextWriter write_log_;
  TextWriter write_unbuffered_;
  std::optional<AttemptEnded> last_attempt_;
  bool has_reported_gate_delay_ = false;  // since the last attempt
  bool has_reported_discarded_stdout_ = false;
  std::uint64_t skipped_attempt_count_ = 0;
};

// Percent-encodes the characters that are special in the message of a GitHub workflow command.
std::string escape_annotation(std::string_view text);

}  // namespace retry
