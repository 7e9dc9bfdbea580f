#include "scope/saved_record.h"

#include <algorithm>
#include <utility>

#include "util/error.h"

namespace retry {
namespace {

constexpr Millis kMinRecordLifetime = std::chrono::hours{1};

Millis get_record_lifetime(Millis cooldown, Millis start_interval) {
  return std::max({kMinRecordLifetime, cooldown, kReservationHorizon + start_interval});
}

// Returns the state of a scope after its lifetime has expired. The queue entries are retained with
// expired leases, because QueueGate determines which of them still hold a slot.
ScopeState make_expired_state(const ScopeState& old_state) {
  ScopeState new_state;
  new_state.queue.entries = old_state.queue.entries;
  for (QueueEntry& entry : new_state.queue.entries) entry.lease_expiry = {};
  return new_state;
}

}  // namespace

std::optional<SavedRecord> load_record(std::string_view text) {
  if (text.empty()) return SavedRecord{};
  auto decoded = decode_record(text);
  if (decoded) return *std::move(decoded);
  if (decoded.error() == DecodeError::corrupt) return std::nullopt;
  throw Error{"the scope record is from a newer version of retry"};
}

Response apply_request_at(SavedRecord& record, Millis store_time, const Request& request,
                          const LivenessCheck& check_liveness) {
  ScopeState& scope_state = record.state;
  const Millis idle_time = store_time - std::exchange(record.saved_at, store_time);
  if (idle_time > get_record_lifetime(scope_state)) {
    scope_state = make_expired_state(scope_state);
  } else {
    scope_state.age += std::max(Millis{}, idle_time);  // The clock may have stepped backward.
  }
  return apply_request(scope_state, request, check_liveness);
}

Millis get_record_lifetime(const ScopeState& scope_state) {
  return get_record_lifetime(scope_state.breaker.cooldown, scope_state.queue.start_interval);
}

Millis get_record_lifetime(const GateConfig& config) {
  return get_record_lifetime(config.breaker.value_or(BreakerConfig{}).cooldown,
                             config.start_interval.value_or(Millis{}));
}

Response make_corruption_response(const Request& request) {
  if (request.has_operation<operation::Reset>()) return {};
  throw Error{"corrupt scope record was reset"};
}

ScopeState get_state_at(std::optional<SavedRecord> record, Millis store_time,
                        const LivenessCheck& check_liveness) {
  if (!record) throw Error{"the scope record is corrupt; --scope-reset clears it"};
  apply_request_at(*record, store_time, {operation::Peek{}}, check_liveness);
  return record->state;
}

}  // namespace retry
