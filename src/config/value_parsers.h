#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backoff/backoff.h"
#include "engine/rules.h"
#include "scope/address.h"
#include "util/error.h"
#include "util/strings.h"

// Parsers for option values. An error message describes the valid input; the caller adds the option
// name and the value. Case and surrounding whitespace are ignored, except in text, paths, patterns
// and store addresses.

namespace retry {

inline constexpr std::uint64_t kMaxCount = 1'000'000'000'000;

// Parses a duration such as "250ms" or "1h30m". A number without a unit is in seconds.
ParseResult<Millis> parse_duration(std::string_view text);
// Like parse_duration(), but returns std::nullopt for zero, which disables the timeout.
ParseResult<std::optional<Millis>> parse_timeout(std::string_view text);
// Parses one or more comma-separated durations.
ParseResult<std::vector<Millis>> parse_duration_list(std::string_view text);

// Parses a decimal integer in the inclusive range from `min` to `max`.
ParseResult<std::uint64_t> parse_count(std::string_view text, std::uint64_t min,
                                       std::uint64_t max = kMaxCount);
// Like parse_count(), but returns std::nullopt for "forever" and "-1".
ParseResult<std::optional<std::uint64_t>> parse_attempt_count(std::string_view text,
                                                              std::uint64_t min);
// Like parse_count(), but returns std::nullopt for "off".
ParseResult<std::optional<std::uint64_t>> parse_count_or_off(std::string_view text,
                                                             std::uint64_t min,
                                                             std::uint64_t max = kMaxCount);
ParseResult<std::int64_t> parse_token_count(std::string_view text);
// Parses a rate such as "50/s" and returns the interval between two starts, or std::nullopt for
// "off".
ParseResult<std::optional<Millis>> parse_rate(std::string_view text);
// Parses a signed or unsigned 64-bit integer. A negative value is converted modulo 2^64.
ParseResult<std::uint64_t> parse_seed(std::string_view text);
// Parses a byte count with an optional unit, such as "256MiB" or "4GB".
ParseResult<std::uint64_t> parse_size(std::string_view text);
ParseResult<double> parse_factor(std::string_view text);
ParseResult<Jitter> parse_jitter(std::string_view text);
ParseResult<bool> parse_boolean(std::string_view text);

// Parses a signal number, or a signal name with an optional "SIG" prefix.
ParseResult<int> parse_signal(std::string_view text);
// Parses a comma-separated list of exit statuses, ranges, keywords and signal names.
ParseResult<StatusSet> parse_status_set(std::string_view text);
// Parses a comma-separated list of HTTP status codes and ranges.
ParseResult<HttpStatuses> parse_http_statuses(std::string_view text);

// Returns the index of `text` in `names`, which must be lowercase.
ParseResult<std::size_t> parse_choice(std::string_view text,
                                      const std::vector<std::string_view>& names);
// Returns an element of list_policies(), never nullptr.
ParseResult<const Policy*> parse_policy(std::string_view text);

// `choices` are the names of the enumerators in declaration order, separated by "|". `Enum` may
// also be bool.
template <class Enum>
ParseResult<Enum> parse_enum(std::string_view text, std::string_view choices) {
  return parse_choice(text, split_string(choices, '|')).transform([](std::size_t index) {
    return static_cast<Enum>(index);
  });
}

// Accepts any non-empty `text` that contains no NUL character.
ParseResult<std::string> parse_text(std::string_view text);
// Expands a leading "~" to $HOME, because no shell does so in a profile or in "--option=~/path".
ParseResult<std::string> parse_path(std::string_view text);
// Like parse_path(), but "-" denotes stdout.
ParseResult<std::string> parse_output_path(std::string_view text);
// Accepts an RE2 pattern that contains no line terminator.
ParseResult<std::string> parse_pattern(std::string_view text);
// Parses a store address, and expands "~" in its directory or in the paths of its TLS files.
ParseResult<StoreAddress> parse_store_option(std::string_view text);

// Stores the value of `parsed` in `target`. If `parsed` is an error, returns it and leaves `target`
// unchanged. Inlining it into every row of the option table would increase the compile time.
template <class Target, class Value>
[[gnu::noinline]] ParseResult<void> assign(Target& target, ParseResult<Value> parsed) {
  if (!parsed) return std::unexpected{std::move(parsed).error()};
  target = *std::move(parsed);
  return {};
}

}  // namespace retry
