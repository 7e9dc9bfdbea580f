#include "engine/exit_status.h"

#include <algorithm>
#include <csignal>

namespace retry {
namespace {

// Returns the signal with which retry must terminate itself. Returns std::nullopt if the run was
// not cancelled, or if the command handled the signal, in which case its exit status applies.
// Status 0 does not apply if output was lost.
std::optional<int> find_signal_to_reraise(const RunSummary& summary) {
  if (summary.cancel_signals.empty()) return std::nullopt;
  const int first_signal = summary.cancel_signals.front();
  if (!summary.last_outcome || !summary.last_outcome->cancelled) return first_signal;
  const Outcome& last_outcome = *summary.last_outcome;
  if (last_outcome.signal && std::ranges::contains(summary.cancel_signals, *last_outcome.signal)) {
    return last_outcome.signal;
  }
  const bool is_output_lost =
      summary.has_output_file || summary.delivery_status != DeliveryStatus::complete;
  if (is_output_lost && last_outcome.get_status() == 0) return first_signal;
  return std::nullopt;
}

}  // namespace

ExitStatus compute_exit_status(const RunSummary& summary) {
  using enum StopCode;
  if (const auto signal = find_signal_to_reraise(summary)) {
    return {summary.has_internal_error ? error : cancelled, signal_to_exit_status(*signal), signal};
  }
  if (summary.has_internal_error) return {error, kExitInternalError};
  if (summary.last_outcome && summary.last_outcome->cancelled) {
    return {cancelled, summary.last_outcome->get_status()};
  }

  // The bare command would have been terminated by SIGPIPE when it wrote this output.
  if (summary.delivery_status == DeliveryStatus::reader_closed) {
    return {reader_closed, signal_to_exit_status(SIGPIPE)};
  }
  if (summary.delivery_status == DeliveryStatus::reader_stalled) return {deadline, kExitTimedOut};
  if (summary.delivery_status == DeliveryStatus::failed) return {error, kExitInternalError};

  if (summary.has_surviving_processes) return {cannot_stop, kExitTimedOut};
  if (summary.stop_code == breaker) return {breaker, kExitBreakerOpen};
  if (!summary.last_outcome) return {summary.stop_code, kExitTimedOut};
  // The run fails if it stops after a success but before the count of --consecutive is reached.
  const bool needs_more_successes = summary.stop_code != success &&
                                    summary.classification.verdict == Verdict::success &&
                                    summary.classification.exit_status == 0;
  return {summary.stop_code, needs_more_successes ? 1 : summary.classification.exit_status};
}

}  // namespace retry
