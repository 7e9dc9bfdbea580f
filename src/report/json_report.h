#pragma once

#include <deque>
#include <optional>
#include <string>

#include "report/events.h"

namespace retry {

// The fields that identify a run in its report and its events.
struct RunLabel {
  std::string run_id;
  std::optional<std::string> name;
  std::string program;
  std::string_view policy;
};

// Accumulates the JSON document that --report writes.
class JsonReport {
 public:
  explicit JsonReport(RunLabel label) : label_(std::move(label)) {}

  // Only the most recent attempts are retained.
  void add_attempt(const AttemptEnded& attempt);
  std::string serialize(const RunEnded& end) const;

 private:
  RunLabel label_;
  std::deque<AttemptEnded> attempts_;
};

// Returns the zero, one or two JSON lines that --events appends for `event` at the time `now`.
std::string format_event_lines(const RunLabel& label, const Event& event,
                               std::chrono::system_clock::time_point now);

}  // namespace retry
