// An entry consists of space-separated integers, with durations in microseconds and "-" for an
// absent optional field. It is not JSON because, in a burst, each run parses hundreds of entries.
#include "scope/redis/request_format.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "util/number.h"
#include "util/overloaded.h"

namespace retry {
namespace {

// Integers up to this value are exact as a double, and therefore in a scope record.
constexpr std::uint64_t kMaxFieldValue = std::uint64_t{1} << 53U;

// The values are stored in the log and must not change.
enum class OperationCode { none, peek, admit, confirm, success, failure, renew, leave, reset };

// An Operation as it is stored. Every entry has the fields of all operations; those that do not
// apply to `code` have their default values.
struct OperationFields {
  OperationCode code = OperationCode::none;
  bool is_deferred = false;
  std::optional<Millis> time_to_next_attempt{};
  bool is_throttled = false;
  bool has_next_attempt = false;
  Millis duration{};
  std::optional<Millis> retry_after{};
};

OperationFields to_operation_fields(const Operation& operation) {
  return std::visit(Overloaded{
                        [](operation::None) { return OperationFields{OperationCode::none}; },
                        [](operation::Peek) { return OperationFields{OperationCode::peek}; },
                        [](const operation::Admit& admit) {
                          return OperationFields{
                              .code = OperationCode::admit,
                              .is_deferred = admit.is_deferred,
                              .time_to_next_attempt = admit.time_to_next_attempt};
                        },
                        [](operation::Confirm) { return OperationFields{OperationCode::confirm}; },
                        [](const operation::Success& success) {
                          return OperationFields{.code = OperationCode::success,
                                                 .has_next_attempt = success.has_next_attempt,
                                                 .duration = success.duration,
                                                 .retry_after = success.retry_after};
                        },
                        [](const operation::Failure& failure) {
                          return OperationFields{.code = OperationCode::failure,
                                                 .is_throttled = failure.is_throttled,
                                                 .has_next_attempt = failure.has_next_attempt,
                                                 .duration = failure.duration,
                                                 .retry_after = failure.retry_after};
                        },
                        [](operation::Renew) { return OperationFields{OperationCode::renew}; },
                        [](operation::Leave) { return OperationFields{OperationCode::leave}; },
                        [](operation::Reset) { return OperationFields{OperationCode::reset}; },
                    },
                    operation);
}

Operation to_operation(const OperationFields& fields) {
  switch (fields.code) {
    case OperationCode::none:
      return operation::None{};
    case OperationCode::peek:
      return operation::Peek{};
    case OperationCode::admit:
      return operation::Admit{fields.is_deferred, fields.time_to_next_attempt};
    case OperationCode::confirm:
      return operation::Confirm{};
    case OperationCode::success:
      return operation::Success{fields.has_next_attempt, fields.duration, fields.retry_after};
    case OperationCode::failure:
      return operation::Failure{fields.is_throttled, fields.has_next_attempt, fields.duration,
                                fields.retry_after};
    case OperationCode::renew:
      return operation::Renew{};
    case OperationCode::leave:
      return operation::Leave{};
    case OperationCode::reset:
      return operation::Reset{};
  }
  std::unreachable();
}

template <class Visitor>
void visit_fields(BudgetConfig& config, Visitor& visit) {
  visit(config.capacity, config.retry_cost, config.throttle_cost);
}

template <class Visitor>
void visit_fields(BreakerConfig& config, Visitor& visit) {
  visit(config.threshold, config.cooldown);
}

template <class Visitor>
void visit_fields(RunGateState::Admission& admission, Visitor& visit) {
  visit(admission.close_count, admission.is_trial);
}

// Defines the order of the fields of an entry. `fields` replaces `request.operation`. The
// structured bindings fail to compile if a member is added without being stored.
template <class Visitor>
void visit_request_fields(Request& request, OperationFields& fields, Visitor& visit) {
  auto& [operation, run_id, gate_config, gate_state, wait_limits] = request;
  auto& [is_shared, budget, is_adaptive, probe_interval, breaker, start_interval, concurrency] =
      gate_config;
  auto& [last_retry_cost, admission, last_probe_time, is_retrying, queue_status] = gate_state;
  auto& [is_first_attempt, time_to_deadline, max_retry_after] = wait_limits;
  visit(fields.code, run_id);
  visit(is_shared, budget, is_adaptive, probe_interval, breaker, start_interval, concurrency);
  visit(last_retry_cost, admission, last_probe_time, is_retrying, queue_status);
  visit(is_first_attempt, fields.is_deferred, fields.time_to_next_attempt);
  visit(time_to_deadline, max_retry_after);
  visit(fields.is_throttled, fields.has_next_attempt, fields.duration, fields.retry_after);
}

// The visitor that appends fields to a string.
class FieldWriter {
 public:
  void operator()(auto&... fields) { (write_field(fields), ...); }
  const std::string& get_text() const { return text_; }

 private:
  template <class Field>
  void write_field(Field& field) {
    if constexpr (std::is_class_v<Field>) {
      visit_fields(field, *this);
    } else {
      text_ += ' ' + std::to_string(static_cast<std::uint64_t>(field));
    }
  }

  template <class Field>
  void write_field(std::optional<Field>& field) {
    if (field) {
      write_field(*field);
    } else {
      text_ += " -";
    }
  }

  void write_field(Millis& field) {
    double microseconds = std::round(std::clamp(field, Millis{}, kMaxDuration).count() * 1000);
    write_field(microseconds);
  }

  std::string text_;
};

// The visitor that parses fields from a string. After an invalid token, every number reads as 0.
class FieldReader {
 public:
  explicit FieldReader(std::string_view text) : remaining_text_(text) {}

  void operator()(auto&... fields) { (read_field(fields), ...); }
  // Returns true if every token was valid and no text remains.
  bool is_complete() const { return is_valid_ && remaining_text_.empty(); }

 private:
  std::string_view consume_token() {
    const std::string_view token = remaining_text_.substr(0, remaining_text_.find(' '));
    remaining_text_.remove_prefix(std::min(remaining_text_.size(), token.size() + 1));
    return token;
  }

  std::uint64_t consume_number(std::uint64_t max_value) {
    const auto number = parse_integer<std::uint64_t>(consume_token());
    is_valid_ = is_valid_ && number && *number <= max_value;
    return is_valid_ ? number.value_or(0) : 0;
  }

  template <class Enum>
  Enum consume_enum(Enum max_value) {
    return static_cast<Enum>(consume_number(static_cast<std::uint64_t>(max_value)));
  }

  template <class Field>
  void read_field(Field& field) {
    if constexpr (std::is_class_v<Field>) {
      visit_fields(field, *this);
    } else {
      field = static_cast<Field>(consume_number(kMaxFieldValue));
    }
  }

  template <class Field>
  void read_field(std::optional<Field>& field) {
    if (remaining_text_.starts_with('-')) {
      consume_token();
    } else {
      read_field(field.emplace(Field{}));
    }
  }

  void read_field(Millis& field) {
    field = Millis{static_cast<double>(consume_number(kMaxFieldValue)) / 1000};
  }
  void read_field(OperationCode& field) { field = consume_enum(OperationCode::reset); }
  void read_field(RunGateState::QueueStatus& field) {
    field = consume_enum(RunGateState::QueueStatus::running);
  }

  std::string_view remaining_text_;
  bool is_valid_ = true;
};

}  // namespace

std::string encode_request(const Request& request) {
  Request request_copy = request;  // The visitors share one field list, which is not const.
  OperationFields fields = to_operation_fields(request.operation);
  FieldWriter writer;
  visit_request_fields(request_copy, fields, writer);
  return writer.get_text();
}

ParseResult<LogEntry> decode_entry(std::string_view text) {
  LogEntry entry;
  OperationFields fields;
  FieldReader reader(text);
  reader(entry.server_time);
  visit_request_fields(entry.request, fields, reader);
  if (!reader.is_complete()) return std::unexpected{"malformed request log entry"};
  entry.request.operation = to_operation(fields);
  return entry;
}

}  // namespace retry
