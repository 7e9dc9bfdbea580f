#include "os/file_descriptor.h"
#include "scope/redis/request_format.h"
#include "scope/saved_record.h"
#include "support/testing.h"

namespace retry::test {
namespace {

using namespace std::chrono_literals;

std::string read_sample_record(int version = kRecordVersion) {
  return read_file(RETRY_SOURCE_DIR "/tests/data/record-v" + std::to_string(version) + ".json")
      .value();
}

std::string make_modified_sample(const std::string& substring, const std::string& replacement) {
  std::string text = read_sample_record();
  return text.replace(text.find(substring), substring.size(), replacement);
}

constexpr Millis kSavedAt{1798900000000};

ScopeState load_sample_after(Millis idle_time, const std::string& text = read_sample_record()) {
  return get_state_at(load_record(text), kSavedAt + idle_time);
}

TEST_CASE("load_record: decodes every field of versions 1 and 2") {
  ScopeState expected{
      .age = 90s,
      .budget = {.capacity = 500, .spent_tokens = 35},
      .limiter = {.enabled = true,
                  .fill_rate = 7.5,
                  .capacity = 7.5,
                  .tokens = 0.5,
                  .last_refill_time = 89.5,
                  .measured_rate = 9.25,
                  .window_start_time = 89,
                  .response_count = 3,
                  .peak_rate = 10,
                  .last_throttle_time = 88.75},
      .outage = {.failed_runs = {11, 22, 9007199254740991},
                 .last_probe_time = 89900ms,
                 .last_probe_run_id = 22},
      .breaker = {.failure_count = 5, .open_until = 120s, .cooldown = 60s, .close_count = 2}};
  const SavedRecord version_1_record = load_record(read_sample_record(1)).value();
  CHECK(version_1_record.state == expected);
  CHECK(version_1_record.saved_at == kSavedAt);
  CHECK(load_record(encode_record(version_1_record)).value().state == expected);

  expected.outage.retrying_runs = {11, 33};
  expected.outage.reserved_probe_time = 91900ms;
  expected.outage.up_until = 80s;
  expected.outage.first_attempt_probe_time = 90900ms;
  expected.pause = {89s, 94s};
  expected.queue = {{{44, 99s, 1, QueueEntry::State::running}, {55, 100s, 1}}, 90500ms, 20ms};
  const SavedRecord version_2_record = load_record(read_sample_record(2)).value();
  CHECK(version_2_record.state == expected);
  CHECK(encode_record(version_2_record) + "\n" == read_sample_record(2));
}

TEST_CASE("record format: a record with a full queue is within the size limit") {
  SavedRecord saved = load_record(read_sample_record()).value();
  const auto age = std::chrono::floor<std::chrono::seconds>(saved.state.age = kMaxDuration);
  saved.state.queue.entries.assign(kMaxQueueLength, {9007199254740991, age, kMaxConcurrency});
  CHECK(encode_record(saved).size() < kMaxRecordBytes);
  CHECK(load_record(encode_record(saved)).value().state == saved.state);
}

TEST_CASE("record format: reports malformed or inconsistent text as corrupt") {
  const std::string text =
      GENERATE(std::string{"garbage"}, std::string{"[]"}, std::string{"{}"},
               std::string(60'000, '['), read_sample_record().substr(0, 100),
               make_modified_sample("35", "-35"), make_modified_sample("35", "1e300"),
               make_modified_sample("35", "\"35\""), make_modified_sample("120000.0", "1e12"),
               make_modified_sample("\"fill_rate\":7.5", "\"fill_rate\":0"),
               make_modified_sample("89.5", "1e9"), make_modified_sample("90500.0", "1e9"),
               make_modified_sample("44,99", "44,999"), make_modified_sample("1,2]", "1,3]"),
               make_modified_sample("1,2]", "1]"), make_modified_sample("true", "1"),
               make_modified_sample("35", "true"), make_modified_sample("\"pause\"", "\"other\""),
               std::string{R"({"version":"2"})"});
  const auto decoded = decode_record(text);
  REQUIRE_FALSE(decoded);
  CHECK(decoded.error() == DecodeError::corrupt);
}

TEST_CASE("load_record: rejects a newer version") {
  CHECK_THROWS_WITH(load_record(R"({"version":3})"), contains_substring("newer"));
}

TEST_CASE("apply_at: the age keeps advancing after a backward clock step") {
  SavedRecord saved = load_record(read_sample_record()).value();
  apply_request_at(saved, kSavedAt - 24h, {});
  const ScopeState later_state = get_state_at(saved, kSavedAt - 24h + 5s);
  CHECK(later_state.age == 95s);
  CHECK(later_state.budget.spent_tokens == 35);
}

TEST_CASE(
    "get_state_at: resets the state after the longest of an hour, the cooldown and the start "
    "interval") {
  CHECK(load_sample_after(1h).budget.spent_tokens == 35);
  CHECK(load_sample_after(1h + 1s) == ScopeState{});
  CHECK(load_sample_after(2h, make_modified_sample("60000.0", "7200000.0")).budget.spent_tokens ==
        35);
  CHECK(load_sample_after(2h, make_modified_sample(":20.0", ":7200000.0")).queue.last_start_time);
}

TEST_CASE("request format: round-trips an entry and rejects a malformed one") {
  const std::string fields =
      " 5 77 1 500 14 5 1 250000 3 60000000 20000 8 14 2 1 1500 1 2 1 0 - 9000000 900000000 1 1 "
      "4250 30000000";
  const LogEntry entry = decode_entry("1798900000000500" + fields).value();
  CHECK(entry.server_time == kSavedAt + 500us);
  CHECK(entry.request.has_operation<operation::Failure>());
  CHECK(entry.request.gate_config.concurrency == 8U);
  CHECK(entry.request.gate_state.queue_status == RunGateState::QueueStatus::running);
  CHECK(std::get<operation::Failure>(entry.request.operation).retry_after == 30s);
  CHECK(encode_request(entry.request) == fields);
  CHECK(decode_entry("1" + encode_request(Request{})));
  CHECK_FALSE(decode_entry(GENERATE_COPY(std::string{}, "1" + fields + " 0", "x" + fields,
                                         "1 9" + fields.substr(2), "1" + fields.substr(0, 40))));
}

}  // namespace
}  // namespace retry::test
