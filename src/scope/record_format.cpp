#include "scope/record_format.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/request.h"

namespace retry {
namespace {

using json = nlohmann::ordered_json;

// Defines the format. For each field that `version` stores, calls `visit` with the key of the
// enclosing object (empty at the top level), the key of the field, and the member of `record`.
template <class Visitor>
void visit_record_fields(SavedRecord& record, double version, Visitor visit) {
  auto& [age, budget, limiter, outage, breaker, pause, queue] = record.state;
  visit("", "saved_at_ms", record.saved_at);
  visit("", "age_ms", age);
  visit("budget", "capacity", budget.capacity);
  visit("budget", "spent", budget.spent_tokens);
  visit("limiter", "enabled", limiter.enabled);
  visit("limiter", "fill_rate", limiter.fill_rate);
  visit("limiter", "capacity", limiter.capacity);
  visit("limiter", "tokens", limiter.tokens);
  visit("limiter", "refilled_at_s", limiter.last_refill_time);
  visit("limiter", "measured_rate", limiter.measured_rate);
  visit("limiter", "slot_s", limiter.window_start_time);
  visit("limiter", "responses", limiter.response_count);
  visit("limiter", "peak_rate", limiter.peak_rate);
  visit("limiter", "throttled_at_s", limiter.last_throttle_time);
  visit("outage", "failed_runs", outage.failed_runs);
  visit("outage", "probed_at_ms", outage.last_probe_time);
  visit("outage", "probed_by", outage.last_probe_run_id);
  visit("breaker", "failures", breaker.failure_count);
  visit("breaker", "open_until_ms", breaker.open_until);
  visit("breaker", "cooldown_ms", breaker.cooldown);
  visit("breaker", "closings", breaker.close_count);
  if (version < 2) return;
  visit("outage", "retrying_runs", outage.retrying_runs);
  visit("outage", "booked_until_ms", outage.reserved_probe_time);
  visit("outage", "up_until_ms", outage.up_until);
  visit("outage", "first_probe_at_ms", outage.first_attempt_probe_time);
  visit("pause", "heard_at_ms", pause.hint_time);
  visit("pause", "until_ms", pause.end_time);
  visit("queue", "last_start_ms", queue.last_start_time);
  visit("queue", "spacing_ms", queue.start_interval);
  visit("queue", "places", queue.entries);
}

template <class Value>
json encode_field(const Value& value) {
  return value;
}

json encode_field(Millis value) { return value.count(); }

json encode_field(const std::optional<Millis>& value) {
  return value ? encode_field(*value) : json{};
}

json encode_field(const std::vector<QueueEntry>& entries) {
  json rows = json::array();
  for (const auto& [run_id, lease_expiry, concurrency, state] : entries) {
    rows.push_back({run_id, lease_expiry.count(), concurrency, state});
  }
  return rows;
}

// Each decode_field() stores `source` in its second argument. It returns false if `source` has the
// wrong type or is out of range. Every number must be non-negative and exact as a double.
template <class Number>
bool decode_field(const json& source, Number& value) {
  if (!source.is_number()) return false;
  if (const auto number = source.get<double>(); number < 0 || number > 0x1p53) return false;
  source.get_to(value);
  return true;
}

bool decode_field(const json& source, bool& value) {
  if (!source.is_boolean()) return false;
  source.get_to(value);
  return true;
}

bool decode_field(const json& source, Millis& value) {
  double milliseconds = 0;
  if (!decode_field(source, milliseconds)) return false;
  value = Millis{milliseconds};
  return true;
}

bool decode_field(const json& source, std::optional<Millis>& value) {
  return source.is_null() || decode_field(source, value.emplace());
}

bool decode_field(const json& source, QueueEntry& entry) {
  std::int64_t lease_expiry = 0;
  std::uint64_t state = 0;
  const bool is_valid =
      source.is_array() && source.size() >= 4 && decode_field(source[0], entry.run_id) &&
      decode_field(source[1], lease_expiry) && decode_field(source[2], entry.concurrency) &&
      decode_field(source[3], state);
  if (!is_valid || state > static_cast<std::uint64_t>(QueueEntry::State::running)) return false;
  entry.lease_expiry = std::chrono::seconds{lease_expiry};
  entry.state = static_cast<QueueEntry::State>(state);
  return true;
}

template <class Value>
bool decode_field(const json& source, std::vector<Value>& values) {
  if (!source.is_array() || source.size() > kMaxQueueLength) return false;
  for (const json& element : source) {
    if (!decode_field(element, values.emplace_back())) return false;
  }
  return true;
}

// Returns nullptr if `object` is null, is not a JSON object or does not contain `key`.
const json* find_json_member(const json* object, std::string_view key) {
  if (object == nullptr) return nullptr;
  const auto member = object->find(key);
  return member != object->end() ? &*member : nullptr;
}

// Returns false if `scope_state` has values that no run writes, such as an event in the future.
// They could make runs wait indefinitely.
bool is_consistent(const ScopeState& scope_state) {
  const auto& [age, budget, limiter, outage, breaker, pause, queue] = scope_state;
  const Millis limiter_time{1000 * std::max({limiter.last_refill_time, limiter.window_start_time,
                                             limiter.last_throttle_time})};
  const Millis breaker_open_time = breaker.open_until.value_or(Millis{}) - breaker.cooldown;
  const Millis reservation_time = queue.last_start_time.value_or(Millis{}) - kReservationHorizon;
  Millis latest_event_time = std::max(
      {limiter_time, outage.last_probe_time, breaker_open_time, pause.hint_time, reservation_time});
  for (const QueueEntry& entry : queue.entries) {
    latest_event_time = std::max(latest_event_time, entry.lease_expiry - kLeaseDuration);
  }
  return latest_event_time <= age + Millis{1} &&
         std::max(breaker.cooldown, queue.start_interval) <= kMaxDuration &&
         outage.failed_runs.size() <= kOutageRunThreshold &&
         outage.retrying_runs.size() <= kFirstAttemptDelayThreshold &&
         (!limiter.enabled || (limiter.fill_rate >= 0.5 && limiter.capacity >= 1));
}

}  // namespace

std::string encode_record(SavedRecord record) {
  json document{{"version", kRecordVersion}};
  visit_record_fields(
      record, kRecordVersion, [&](std::string_view object_key, const char* key, const auto& value) {
        (object_key.empty() ? document : document[object_key])[key] = encode_field(value);
      });
  return document.dump();
}

std::expected<SavedRecord, DecodeError> decode_record(std::string_view text) {
  const json document = json::parse(text, nullptr, /*allow_exceptions=*/false);
  const json* version_field = find_json_member(&document, "version");
  if (version_field == nullptr || !version_field->is_number())
    return std::unexpected{DecodeError::corrupt};
  const auto version = version_field->get<double>();
  if (version > kRecordVersion) return std::unexpected{DecodeError::newer_version};
  if (version < 1) return std::unexpected{DecodeError::corrupt};

  SavedRecord record;
  bool is_valid = true;
  visit_record_fields(
      record, version, [&](std::string_view object_key, const char* key, auto& value) {
        const json* object =
            object_key.empty() ? &document : find_json_member(&document, object_key);
        const json* field = find_json_member(object, key);
        is_valid = is_valid && field != nullptr && decode_field(*field, value);
      });
  if (!is_valid || !is_consistent(record.state)) return std::unexpected{DecodeError::corrupt};
  return record;
}

}  // namespace retry
