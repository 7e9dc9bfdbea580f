#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "engine/scope_state.h"

namespace retry {

inline constexpr int kRecordVersion = 2;
inline constexpr std::size_t kMaxRecordBytes = std::size_t{128} << 10U;

// A scope record: the scope state and the time of its last update.
struct SavedRecord {
  ScopeState state{};
  Millis saved_at{};  // On the store's clock.
};

enum class DecodeError { corrupt, newer_version };

// Returns the JSON text of `record`. Its first field is the version.
std::string encode_record(SavedRecord record);
// Decodes a record of kRecordVersion or any earlier version.
std::expected<SavedRecord, DecodeError> decode_record(std::string_view text);

}  // namespace retry
