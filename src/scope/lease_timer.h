#pragma once

#include <optional>

#include "engine/request.h"
#include "scope/store_health.h"
#include "util/clock.h"

namespace retry {

// Determines when a run must submit operation::Renew, to extend the lease of its queue entry or to
// correct that entry after a store failure.
class LeaseTimer {
 public:
  explicit LeaseTimer(Millis renewal_interval) : renewal_interval_(renewal_interval) {}

  // Records that a store call starts at `now`. `request` is std::nullopt if the call only listens.
  void record_call(const std::optional<Request>& request, Instant now);
  // Records that the store has processed `request`.
  void record_response(const Request& request, const Response& response);

  // Returns the time of the next renewal, or std::nullopt if the run needs none.
  std::optional<Instant> compute_renewal_time(RunGateState::QueueStatus queue_status,
                                              const StoreHealth& store_health) const;

 private:
  Millis renewal_interval_;
  Instant last_call_time_;
  // Remains true if the run leaves the queue while it uses local state, until a renewal has removed
  // its entry from the store.
  bool store_may_have_entry_ = false;
};

}  // namespace retry
