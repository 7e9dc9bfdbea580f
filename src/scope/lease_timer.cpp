#include "scope/lease_timer.h"

#include <algorithm>

namespace retry {

void LeaseTimer::record_call(const std::optional<Request>& request, Instant now) {
  if (request && request->may_acquire_slot()) store_may_have_entry_ = true;
  last_call_time_ = now;
}

void LeaseTimer::record_response(const Request& request, const Response& response) {
  if (request.has_operation<operation::Peek>()) return;  // A store need not save its effect.
  store_may_have_entry_ = response.gate_state.queue_status != RunGateState::QueueStatus::none;
}

std::optional<Instant> LeaseTimer::compute_renewal_time(RunGateState::QueueStatus queue_status,
                                                        const StoreHealth& store_health) const {
  using QueueStatus = RunGateState::QueueStatus;
  if (queue_status == QueueStatus::none && !store_may_have_entry_) return std::nullopt;
  // A waiting run repeats its own request once per interval, so it needs a renewal only while
  // another gate postpones it.
  const double interval_count = queue_status == QueueStatus::waiting ? 1.5 : 1;
  const Instant renewal_time = add_duration(last_call_time_, renewal_interval_ * interval_count);
  if (!store_health.is_unavailable()) return renewal_time;
  // A running attempt does not wait for the backoff: until it has reacquired its slot, a recovered
  // store can assign that slot to another run.
  const Instant retry_time = store_health.get_retry_time();
  return queue_status == QueueStatus::running ? std::min(renewal_time, retry_time) : retry_time;
}

}  // namespace retry
