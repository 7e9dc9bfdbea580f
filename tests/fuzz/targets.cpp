// The libFuzzer targets for retry's parsers; the environment variable FUZZ_TARGET selects one. An
// input may be rejected with a single-line message, in a ParseResult or an Error. Any other
// exception and any violated invariant is a failure.
#include "fuzz/targets.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "cli/argument_parser.h"
#include "config/profile_parser.h"
#include "config/resolve.h"
#include "config/settings.h"
#include "config/value_parsers.h"
#include "engine/step.h"
#include "http/response_parser.h"
#include "os/environment.h"
#include "scope/address.h"
#include "scope/redis/request_format.h"
#include "scope/saved_record.h"
#include "util/error.h"
#include "util/format.h"
#include "util/strings.h"

namespace retry {
namespace {

bool is_valid_duration(Millis duration) { return duration >= Millis{} && duration <= kMaxDuration; }

// Returns true if `result` has a value. Aborts if it has an error message of several lines.
template <class Value>
bool is_accepted(const ParseResult<Value>& result) {
  require(result || !result.error().contains('\n'));
  return result.has_value();
}

// Resolves `settings`, and aborts if they are accepted although their strategy is invalid.
void check_resolved_settings(Settings& settings, std::span<const Assignment> command_line_options) {
  resolve_settings(settings, command_line_options);
  const Strategy& strategy = settings.strategy;
  require(strategy.max_attempts != 0U && strategy.backoff.min_delay <= strategy.backoff.max_delay);
  require(!strategy.backoff.delays.empty() &&
          std::ranges::all_of(strategy.backoff.delays, is_valid_duration));
}

void fuzz_argv(std::string_view text) {
  const auto argv = split_string(text, '\0');
  const auto arguments = parse_arguments(argv);
  if (!is_accepted(arguments)) return;
  require(std::equal(arguments->command.rbegin(), arguments->command.rend(), argv.rbegin()));
  Settings settings;
  for (const Assignment& assignment : arguments->options) {
    const auto is_source = [&](std::string_view argument) {
      return argument.ends_with(assignment.value);
    };
    require(assignment.value == "true" || std::ranges::any_of(argv, is_source));
    apply_assignment(assignment, settings);
  }
  check_resolved_settings(settings, arguments->options);
}

void fuzz_config(std::string_view text) {
  const auto profiles = parse_profiles(text, "config.json", ProfileOrigin::user);
  if (!is_accepted(profiles)) return;
  Settings settings;
  for (const auto& entry : *profiles) apply_profile(entry.second, settings);
  require(settings.action == Action::run && settings.profile_names.empty() &&
          !settings.config_path);
  check_resolved_settings(settings, {});
}

void fuzz_duration(std::string_view text) {
  const auto durations = parse_duration_list(text);
  if (is_accepted(durations)) require(std::ranges::all_of(*durations, is_valid_duration));
  const auto duration = parse_duration(text);
  if (!is_accepted(duration)) return;
  const auto reparsed = parse_duration(format_duration(*duration));
  if (!is_accepted(reparsed)) return;
  require(std::chrono::abs(*reparsed - *duration) <= *duration / 20 + Millis{0.01});
}

void fuzz_size(std::string_view text) {
  const auto size = parse_size(text);
  if (is_accepted(size)) require(*size <= 1ULL << 60U);
}

void fuzz_status_set(std::string_view text) {
  const auto status_set = parse_status_set(text);
  if (is_accepted(status_set)) require(!status_set->empty());
}

void fuzz_retry_after(std::string_view text) {
  for (const std::string& line : {std::string{text}, "Retry-After:" + std::string{text}}) {
    ResponseParser parser;
    for (const std::string_view header_line : split_string(line, '\n'))
      parser.parse_line(header_line);
    require(is_valid_duration(parser.get_response({}).retry_after.value_or(Millis{})));
  }
}

void fuzz_address(std::string_view text) {
  const auto address = parse_store_address(text);
  if (!is_accepted(address)) return;
  const auto* redis = std::get_if<RedisAddress>(&*address);
  require(redis == nullptr ||
          (redis->port != 0 && redis->host.empty() != redis->socket_path.empty()));
}

// A scope record that decodes must survive a round trip, and must not cause an unbounded delay.
void fuzz_record(std::string_view text) {
  const auto saved = decode_record(text);
  if (!saved) return;
  require(decode_record(encode_record(*saved)).value().state == saved->state);

  const Strategy strategy{.backoff = make_backoff(infer_policy({}), {}),
                          .gate_config = {true, BudgetConfig{500}, true, Millis{100},
                                          BreakerConfig{3, Millis{100}}, Millis{100}, 2}};
  for (const auto& result : {std::optional<AttemptResult>{},
                             {AttemptResult{Verdict::throttle}},
                             {AttemptResult{Verdict::success}}}) {
    RunState state = make_initial_state(strategy, 1, 1);
    ScopeState record = saved->state;
    const Decision decision = decide_next_step(strategy, state, result, {}, record);
    const auto* wait = std::get_if<Wait>(&decision);
    require(wait == nullptr ||
            (wait->duration >= Millis{} && wait->duration <= strategy.max_retry_after));
  }
}

void fuzz_log(std::string_view text) {
  SavedRecord saved;
  for (const std::string_view line : split_string(text, '\n')) {
    const auto entry = decode_entry(line);
    if (!entry) continue;
    require(decode_entry("1" + encode_request(entry->request)).has_value());
    apply_request_at(saved, entry->server_time, entry->request);
  }
  require(encode_record(saved).size() < kMaxRecordBytes);
}

}  // namespace
}  // namespace retry

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer requires this name.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace retry;
  static const auto target = std::map<std::string, void (*)(std::string_view)>{
      {"argv", fuzz_argv},
      {"duration", fuzz_duration},
      {"size", fuzz_size},
      {"codes", fuzz_status_set},
      {"retry-after", fuzz_retry_after},
      {"address", fuzz_address},
      {"record", fuzz_record},
      {"log", fuzz_log},
      {"config", fuzz_config},
      {"patterns",
       fuzz_patterns}}.at(get_environment_variable("FUZZ_TARGET").value_or(""));
  try {
    target({bytes, size});
  } catch (const Error& error) {
    require(std::strchr(error.what(), '\n') == nullptr);
  }
  return 0;
}
