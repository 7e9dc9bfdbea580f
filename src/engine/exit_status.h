#pragma once

#include <optional>
#include <vector>

#include "engine/classification.h"
#include "engine/decision.h"

namespace retry {

// The result of writing the last attempt's stdout to its destination.
enum class DeliveryStatus { complete, reader_closed, reader_stalled, failed };

// The inputs of compute_exit_status().
struct RunSummary {
  StopCode stop_code = StopCode::success;  // Why no further attempt was started.
  std::optional<Outcome> last_outcome{};   // std::nullopt if no attempt was started.
  Classification classification{};         // The classification of `last_outcome`.
  std::vector<int> cancel_signals{};       // Signals that cancelled the run, in order of receipt.
  DeliveryStatus delivery_status = DeliveryStatus::complete;
  bool has_output_file = false;  // --output is set; a cancelled run does not write that file.
  bool has_surviving_processes = false;  // Some process of the command could not be terminated.
  bool has_internal_error = false;
};

// The exit status or terminating signal of the retry process.
struct ExitStatus {
  StopCode stop_code = StopCode::success;
  int status = 0;
  std::optional<int> signal{};  // The signal to re-raise, so that a calling shell also terminates.

  bool operator==(const ExitStatus&) const = default;
};

// Returns the exit status for the run that `summary` describes. Cancellation has the highest
// precedence, followed by internal errors, output errors and the result of the last attempt.
ExitStatus compute_exit_status(const RunSummary& summary);

}  // namespace retry
