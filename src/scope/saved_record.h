#pragma once

#include <optional>
#include <string_view>

#include "engine/request.h"
#include "scope/record_format.h"

// The operations on a scope record that all stores share.
namespace retry {

// Decodes `text`. Returns the initial state if `text` is empty, and std::nullopt if it is corrupt.
// Throws Error if the record has a newer version.
std::optional<SavedRecord> load_record(std::string_view text);

// Advances the age of `record` to `store_time`, and applies `request`.
Response apply_request_at(SavedRecord& record, Millis store_time, const Request& request,
                          const LivenessCheck& check_liveness = {});

// Returns the time for which a store must retain `scope_state` while the scope is idle.
Millis get_record_lifetime(const ScopeState& scope_state);
// Returns an upper bound on the lifetime of a scope state that only runs with `config` modify.
Millis get_record_lifetime(const GateConfig& config);

// Completes Store::submit() after a corrupt record was replaced. Returns an empty response if
// `request` is a reset; otherwise throws Error.
Response make_corruption_response(const Request& request);

// Returns the scope state at `store_time`, for Store::read_state(). Throws Error if `record` is
// std::nullopt, which denotes a corrupt record.
ScopeState get_state_at(std::optional<SavedRecord> record, Millis store_time,
                        const LivenessCheck& check_liveness = {});

}  // namespace retry
