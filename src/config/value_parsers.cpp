#include "config/value_parsers.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <charconv>
#include <cmath>
#include <csignal>
#include <format>
#include <span>

#include "match/pattern_set.h"
#include "os/environment.h"
#include "os/process/signals.h"
#include "util/error.h"
#include "util/format.h"
#include "util/number.h"
#include "util/strings.h"

namespace retry {
namespace {

// Like parse_integer(), but accepts surrounding whitespace and a leading "+".
template <class Number>
std::optional<Number> parse_trimmed_integer(std::string_view text) {
  text = trim_whitespace(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_integer<Number>(text);
}

// Removes an unsigned decimal number and any whitespace after it from the front of `text`, and
// returns the number. A number that is out of range yields HUGE_VAL.
std::optional<double> consume_decimal(std::string_view& text) {
  // std::from_chars would also accept a sign, "nan" and "inf".
  if (text.find_first_of("0123456789.") != 0) return std::nullopt;
  double number = HUGE_VAL;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::invalid_argument) return std::nullopt;
  text = trim_whitespace({end, text.end()});
  return number;
}

std::optional<double> parse_decimal(std::string_view text) {
  text = trim_whitespace(text);
  const auto number = consume_decimal(text);
  return text.empty() ? number : std::nullopt;
}

struct Unit {
  std::string_view names;  // Each name has a space before and after it.
  double multiplier;
};

// Removes a unit name from the front of `text` and returns its multiplier, or std::nullopt if it is
// not in `units`.
std::optional<double> consume_unit(std::string_view& text, std::span<const Unit> units) {
  const std::string_view name = text.substr(0, text.find_first_of(" .0123456789"));
  text = trim_whitespace(text.substr(name.size()));
  const std::string padded_name = " " + to_lowercase(name) + " ";
  for (const Unit& unit : units) {
    if (unit.names.contains(padded_name)) return unit.multiplier;
  }
  return std::nullopt;
}

// The multipliers are in milliseconds.
constexpr std::array kTimeUnits{
    Unit{" us usec µs microsecond microseconds ", 0.001},
    Unit{" ms msec msecs millis millisecond milliseconds ", 1},
    Unit{" s sec secs second seconds ", 1000},
    Unit{" m min mins minute minutes ", 60'000},
    Unit{" h hr hrs hour hours ", 3'600'000},
    Unit{" d day days ", 86'400'000},
    Unit{" w week weeks ", 604'800'000},
};

// The multipliers are in bytes. The first row includes the empty name.
constexpr std::array kSizeUnits{
    Unit{"  b byte bytes ", 1}, Unit{" k ki kib ", 0x1p10}, Unit{" m mi mib ", 0x1p20},
    Unit{" g gi gib ", 0x1p30}, Unit{" t ti tib ", 0x1p40}, Unit{" kb ", 1e3},
    Unit{" mb ", 1e6},          Unit{" gb ", 1e9},          Unit{" tb ", 1e12},
};

std::optional<Millis> parse_unbounded_duration(std::string_view text) {
  if (const auto seconds = parse_decimal(text)) return Millis{*seconds * 1000};
  Millis total{};
  text = trim_whitespace(text);
  do {
    const auto number = consume_decimal(text);
    const auto multiplier = consume_unit(text, kTimeUnits);
    if (!number || !multiplier) return std::nullopt;
    total += Millis{*number * *multiplier};
  } while (!text.empty());
  return total;
}

// Like parse_count(), but returns std::nullopt if `text` is `keyword`.
ParseResult<std::optional<std::uint64_t>> parse_count_or_keyword(std::string_view keyword,
                                                                 std::string_view text,
                                                                 std::uint64_t min,
                                                                 std::uint64_t max) {
  if (to_lowercase(trim_whitespace(text)) == keyword) return std::nullopt;
  if (const auto count = parse_count(text, min, max)) return *count;
  return std::unexpected{std::format("expected an integer from {} to {}, or {}", min,
                                     max == kMaxCount ? "10^12" : std::to_string(max), keyword)};
}

// Returns the number of the signal whose name, with or without "SIG", is `text`.
std::optional<int> find_signal(std::string_view text) {
  const std::string name = to_lowercase(trim_whitespace(text));
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    const std::string signal_name = to_lowercase(get_signal_name(signal));
    if (name == signal_name || name == signal_name.substr(3)) return signal;
  }
  return std::nullopt;
}

// Adds one entry of a status list to `status_set`. Returns false if `text` is not a valid entry.
bool add_status_entry(std::string_view text, StatusSet& status_set) {
  const std::string entry = to_lowercase(trim_whitespace(text));
  const std::size_t dash_index = entry.find('-');
  const auto first = parse_trimmed_integer<std::uint8_t>(entry.substr(0, dash_index));
  const auto last = parse_trimmed_integer<std::uint8_t>(entry.substr(dash_index + 1));
  if (first && last && *first <= *last) {
    for (std::size_t status = *first; status <= *last; ++status) status_set.statuses.set(status);
  } else if (entry == "success" || entry == "true") {
    status_set.statuses.set(0);
  } else if (entry == "fail" || entry == "false") {
    status_set.statuses |= ~decltype(status_set.statuses){1};
  } else if (entry == "timeout") {
    status_set.includes_timeout = true;
  } else if (const auto signal = find_signal(entry)) {
    status_set.statuses.set(static_cast<std::size_t>(signal_to_exit_status(*signal)));
  } else {
    return false;
  }
  return true;
}

}  // namespace

ParseResult<Millis> parse_duration(std::string_view text) {
  const auto duration = parse_unbounded_duration(text);
  if (!duration) {
    return std::unexpected{"expected a duration of 0 or more, such as 250ms, 1.5s, 2m or 1h30m"};
  }
  if (*duration > kMaxDuration) return std::unexpected{"expected a duration of at most 36500d"};
  // Rounding to whole nanoseconds removes the floating-point error, so that 1.1s is exactly 1100
  // ms.
  const double nanoseconds = duration->count() * 1e6;
  if (nanoseconds < 1 || nanoseconds > 0x1p53) return *duration;
  return Millis{std::round(nanoseconds) / 1e6};
}

ParseResult<std::optional<Millis>> parse_timeout(std::string_view text) {
  return parse_duration(text).transform(
      [](Millis timeout) { return timeout > Millis{} ? std::optional{timeout} : std::nullopt; });
}

ParseResult<std::vector<Millis>> parse_duration_list(std::string_view text) {
  std::vector<Millis> durations;
  for (const std::string_view entry : split_string(text, ',')) {
    const auto duration = parse_duration(entry);
    if (!duration) return std::unexpected{duration.error()};
    durations.push_back(*duration);
  }
  return durations;
}

ParseResult<std::uint64_t> parse_count(std::string_view text, std::uint64_t min,
                                       std::uint64_t max) {
  assert(min <= max);
  const auto count = parse_trimmed_integer<std::uint64_t>(text);
  if (count && *count >= min && *count <= max) return *count;
  return std::unexpected{std::format("expected an integer from {} to {}", min, max)};
}

ParseResult<std::optional<std::uint64_t>> parse_attempt_count(std::string_view text,
                                                              std::uint64_t min) {
  if (trim_whitespace(text) == "-1") return std::nullopt;
  return parse_count_or_keyword("forever", text, min, kMaxCount);
}

ParseResult<std::optional<std::uint64_t>> parse_count_or_off(std::string_view text,
                                                             std::uint64_t min, std::uint64_t max) {
  return parse_count_or_keyword("off", text, min, max);
}

ParseResult<std::int64_t> parse_token_count(std::string_view text) {
  return parse_count(text, 0).transform(
      [](std::uint64_t count) { return static_cast<std::int64_t>(count); });
}

ParseResult<std::optional<Millis>> parse_rate(std::string_view text) {
  const std::string rate = to_lowercase(trim_whitespace(text));
  if (rate == "off") return std::nullopt;
  const auto parts = split_string(rate, '/');
  std::string_view count_text = trim_whitespace(parts.front());
  if (count_text.ends_with('r')) count_text.remove_suffix(1);  // nginx's notation is "50r/s".
  const std::string period_text{trim_whitespace(parts.back())};
  const bool is_bare_unit = period_text.find_first_of("0123456789.") != 0;
  const auto count = parse_decimal(count_text);
  const auto period = parse_unbounded_duration(is_bare_unit ? "1" + period_text : period_text);
  if (parts.size() != 2 || period_text.empty() || !count || !period || *count == 0) {
    return std::unexpected{"expected a rate such as 50/s, 100/m or 1/2s, or off"};
  }
  const Millis interval = *period / *count;
  if (interval >= std::chrono::microseconds{1} && interval <= kMaxDuration) return interval;
  return std::unexpected{"expected a rate from 1/36500d to 1000000/s"};
}

ParseResult<std::uint64_t> parse_seed(std::string_view text) {
  if (const auto seed = parse_trimmed_integer<std::uint64_t>(text)) return *seed;
  if (const auto seed = parse_trimmed_integer<std::int64_t>(text)) {
    return static_cast<std::uint64_t>(*seed);
  }
  return std::unexpected{"expected a 64-bit integer"};
}

ParseResult<std::uint64_t> parse_size(std::string_view text) {
  text = trim_whitespace(text);
  const auto number = consume_decimal(text);
  const auto multiplier = consume_unit(text, kSizeUnits);
  if (!number || !multiplier || !text.empty() || *number * *multiplier > 0x1p60) {
    return std::unexpected{"expected a size such as 65536, 500K, 256MiB or 4GB"};
  }
  return static_cast<std::uint64_t>(*number * *multiplier);
}

ParseResult<double> parse_factor(std::string_view text) {
  const auto factor = parse_decimal(text);
  if (!factor || *factor < 1 || *factor > 1000) {
    return std::unexpected{"expected a number from 1 to 1000, such as 1.5"};
  }
  return *factor;
}

ParseResult<Jitter> parse_jitter(std::string_view text) {
  const std::string spec = to_lowercase(trim_whitespace(text));
  const auto number = parse_decimal(spec);
  if (spec == "none" || number == 0) return Jitter{};
  if (spec == "full") return Jitter{Jitter::Kind::full};
  if (spec == "equal") return Jitter{Jitter::Kind::equal};
  if (spec.ends_with('%')) {
    const auto percent = parse_decimal(spec.substr(0, spec.size() - 1));
    if (!percent || *percent > 100) return std::unexpected{"expected a percentage from 0% to 100%"};
    return *percent == 0 ? Jitter{} : Jitter{Jitter::Kind::percent, *percent};
  }
  if (number && *number <= 1 && spec.contains('.')) {
    return std::unexpected{
        std::format("ambiguous; use {:g}% or {:g}ms", *number * 100, *number * 1000)};
  }
  if (!parse_unbounded_duration(spec)) {
    return std::unexpected{
        "expected none, full, equal, a percentage such as 20%, or a duration such as 500ms"};
  }
  const auto max_increase = parse_duration(spec);
  if (!max_increase) return std::unexpected{max_increase.error()};
  if (*max_increase == Millis{}) return Jitter{};
  return Jitter{.kind = Jitter::Kind::additive, .max_increase = *max_increase};
}

ParseResult<bool> parse_boolean(std::string_view text) {
  return parse_enum<bool>(text, "false|true");
}

ParseResult<int> parse_signal(std::string_view text) {
  if (const auto signal = find_signal(text)) return *signal;
  const int number = parse_trimmed_integer<int>(text).value_or(0);
  if (number >= 1 && number <= SIGRTMAX) return number;
  return std::unexpected{"expected a signal such as TERM, SIGINT or 9"};
}

ParseResult<StatusSet> parse_status_set(std::string_view text) {
  StatusSet status_set;
  for (const std::string_view entry : split_string(text, ',')) {
    if (!add_status_entry(entry, status_set)) {
      return std::unexpected{
          "expected exit statuses from 0 to 255, as in 1,5-7, or success, fail, timeout, SIGSEGV"};
    }
  }
  return status_set;
}

ParseResult<HttpStatuses> parse_http_statuses(std::string_view text) {
  HttpStatuses statuses;
  for (const std::string_view entry : split_string(text, ',')) {
    const std::size_t dash_index = entry.find('-');
    const auto first = parse_trimmed_integer<std::size_t>(entry.substr(0, dash_index)).value_or(0);
    const auto last = parse_trimmed_integer<std::size_t>(entry.substr(dash_index + 1)).value_or(0);
    if (first < 100 || first > last || last >= statuses.size()) {
      return std::unexpected{"expected HTTP statuses from 100 to 999, as in 408,500-599"};
    }
    for (std::size_t status = first; status <= last; ++status) statuses.set(status);
  }
  return statuses;
}

ParseResult<std::size_t> parse_choice(std::string_view text,
                                      const std::vector<std::string_view>& names) {
  assert(!names.empty());
  const std::string name = to_lowercase(trim_whitespace(text));
  const auto match = std::ranges::find(names, name);
  if (match != names.end()) return static_cast<std::size_t>(match - names.begin());
  const std::string_view closest_name = names.size() > 3 ? find_closest_match(name, names) : "";
  if (closest_name.empty()) return std::unexpected{"expected one of " + join_strings(names, ", ")};
  return std::unexpected{std::format("did you mean {}?", closest_name)};
}

ParseResult<const Policy*> parse_policy(std::string_view text) {
  std::vector<std::string_view> names;
  for (const Policy& policy : list_policies()) names.push_back(policy.name);
  return parse_choice(text, names).transform([](std::size_t index) {
    return &list_policies()[index];
  });
}

ParseResult<std::string> parse_text(std::string_view text) {
  if (text.empty()) return std::unexpected{"expected a non-empty value, or omit the option"};
  if (text.contains('\0')) return std::unexpected{"remove the NUL character"};
  return std::string{text};
}

ParseResult<std::string> parse_path(std::string_view text) {
  auto path = parse_text(text);
  if (!path || (text != "~" && !text.starts_with("~/"))) return path;
  const auto home = get_environment_variable("HOME");
  if (!home) return std::unexpected{"HOME is not set; use a path without ~"};
  return path->replace(0, 1, *home);
}

ParseResult<std::string> parse_output_path(std::string_view text) {
  return parse_path(text == "-" ? "/dev/fd/1" : text);
}

ParseResult<std::string> parse_pattern(std::string_view text) {
  auto pattern = parse_text(text);
  if (!pattern) return pattern;
  if (pattern->find_first_of("\r\n") != std::string::npos) {
    return std::unexpected{
        "a pattern matches within one line; repeat the option for more patterns"};
  }
  if (const auto error = find_pattern_error(*pattern)) return std::unexpected{*error};
  return pattern;
}

ParseResult<StoreAddress> parse_store_option(std::string_view text) {
  auto address = parse_path(text).and_then(parse_store_address);
  auto* redis = address ? std::get_if<RedisAddress>(&*address) : nullptr;
  if (redis == nullptr || !redis->tls) return address;
  for (auto* path : {&redis->tls->ca_file, &redis->tls->certificate_file, &redis->tls->key_file}) {
    if (!*path || !(*path)->starts_with('~')) continue;
    const auto result = assign(*path, parse_path(**path));
    if (!result) return std::unexpected{result.error()};
  }
  return address;
}

}  // namespace retry
