#pragma once

#include <optional>

#include "config/settings.h"
#include "io/stream_set.h"
#include "report/countdown.h"
#include "report/json_report.h"
#include "report/status_lines.h"
#include "runner/run_identity.h"

namespace retry {

// Passes each event of a run to the status lines, the --events file and the --report summary.
class EventDispatcher {
 public:
  // `stderr_info` decides whether color and the countdown are used.
  EventDispatcher(const Settings& settings, const RunIdentity& identity, StreamSet& streams,
                  const FileInfo& stderr_info);

  // Starts to write events to `file`, which must be open.
  void attach_events_file(const OutputFile& file);
  // Throws Error if a write to the events file has failed.
  void check_events_file() const;

  void emit_event(const Event& event);

  // Returns a countdown to `end_time`, which draws nothing unless stderr is a live terminal and
  // `wait` has a known end.
  Countdown create_countdown(const Wait& wait, Instant end_time) const;

  // Returns the contents of --report.
  std::string serialize_report(const RunEnded& end) const;

 private:
  TextWriter make_log_writer() const;

  StreamSet& streams_;
  const Verbosity verbosity_;
  const bool is_terminal_;
  const RunLabel label_;
  StatusLines status_lines_;
  std::optional<JsonReport> report_;  // std::nullopt without --report
  const OutputFile* events_file_ = nullptr;
  Writer* events_writer_ = nullptr;
};

}  // namespace retry
