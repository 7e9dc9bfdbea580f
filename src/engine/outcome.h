#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "http/response.h"
#include "util/duration.h"

namespace retry {

// Exit statuses that retry itself generates.
inline constexpr int kExitBreakerOpen = 75;  // EX_TEMPFAIL
inline constexpr int kExitTimedOut = 124;
inline constexpr int kExitInternalError = 125;

// Returns the status that a shell reports for a process that `signal` terminated.
constexpr int signal_to_exit_status(int signal) { return 128 + signal; }

// The set of indices of the rules whose patterns matched an attempt's output.
class MatchedRules {
 public:
  void add(std::size_t rule_index) {
    if (!contains(rule_index)) indices_.push_back(rule_index);
  }
  bool contains(std::size_t rule_index) const {
    return std::ranges::contains(indices_, rule_index);
  }

 private:
  std::vector<std::size_t> indices_;
};

// The time limit that terminated an attempt.
enum class TimeoutKind { attempt, idle, deadline };

// The observed result of one attempt, before classification.
struct Outcome {
  int command_status = 0;       // The exit status, or 128+N after signal N.
  std::optional<int> signal{};  // The signal that terminated the command.
  std::optional<TimeoutKind> timeout{};
  bool started = true;     // False if the command could not be executed.
  bool cancelled = false;  // Whether a signal cancelled the run during this attempt.
  Millis duration{};
  MatchedRules matched_rules{};
  HttpResponse response{};
  std::optional<int> check_status{};  // The exit status of --check, if it ran.
  std::string retry_blocker{};        // If not empty, why no retry is possible under any rule.

  // Returns kExitTimedOut if the attempt timed out, and otherwise `command_status`.
  int get_status() const { return timeout ? kExitTimedOut : command_status; }
};

}  // namespace retry
