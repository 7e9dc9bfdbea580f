#pragma once

#include <string>
#include <string_view>

#include "engine/rules.h"

namespace retry {

// The exit status with which --check reports a permanent failure and --on-retry aborts the run.
inline constexpr int kAbortExitStatus = 255;

// The verdict on an attempt and the reason for it.
struct Classification {
  Verdict verdict = Verdict::success;
  int exit_status = 0;           // The exit status of retry if this attempt is the last.
  const Rule* rule = nullptr;    // The rule that determined `verdict`, or nullptr.
  std::string explanation{};     // The human-readable reason for `verdict`.
  std::string failure_reason{};  // Why the attempt failed despite a success status, or empty.
};

// Classifies `outcome` according to `rules`. The verdict only states whether the attempt is
// retryable; decide_next_step() determines whether and when it is retried. The `rule` member of the
// result points into `rules`.
Classification classify_outcome(const Rules& rules, const Outcome& outcome);

// Returns true if, under `rules`, the verdict for exit status 0 can depend on the command's output.
bool needs_output_on_success(const Rules& rules);

std::string_view to_string(Verdict verdict);

}  // namespace retry
