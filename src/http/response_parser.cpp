#include "http/response_parser.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <string>

#include "util/number.h"
#include "util/strings.h"

namespace retry {
namespace {

using HeaderTime = ResponseParser::HeaderTime;

// As a delay this would be 31 years, so a value of at least this size is a Unix time, in seconds or
// milliseconds.
constexpr double kMinUnixTimeSeconds = 1e9;

constexpr std::string_view kDecimalCharacters = "0123456789.";

// Removes leading whitespace and the "< " prefix of `curl --verbose`.
std::string_view strip_line_prefix(std::string_view line) {
  return line.substr(std::min(line.size(), line.find_first_not_of(" \t<")));
}

// Returns std::nullopt unless `value` is a decimal number without a sign or an exponent.
std::optional<double> parse_decimal(const std::string& value) {
  if (value.empty() || value.find_first_not_of(kDecimalCharacters) != std::string::npos) {
    return std::nullopt;
  }
  char* end = nullptr;
  const double parsed = std::strtod(value.c_str(), &end);
  return *end == '\0' ? std::optional{parsed} : std::nullopt;
}

std::optional<HeaderTime> parse_milliseconds(const std::string& value) {
  return parse_decimal(value).transform([](double millis) { return HeaderTime{Millis{millis}}; });
}

// Parses a delay in seconds, a Unix time or an HTTP date. `value` must be lowercase.
std::optional<HeaderTime> parse_seconds_or_date(const std::string& value) {
  if (const auto seconds = parse_decimal(value)) {
    const bool is_in_milliseconds = *seconds >= 1000 * kMinUnixTimeSeconds;
    return HeaderTime{.value = Millis{*seconds * (is_in_milliseconds ? 1 : 1000)},
                      .is_absolute = *seconds >= kMinUnixTimeSeconds};
  }
  // These are the three date formats of RFC 9110, section 5.6.7. strptime(3) accepts the English
  // names because retry always runs in the C locale.
  for (const char* date_format : {"%a, %d %b %Y %T", "%a, %d-%b-%y %T", "%a %b %d %T %Y"}) {
    std::tm fields{};
    const char* remainder = ::strptime(value.c_str(), date_format, &fields);
    if (remainder == nullptr) continue;
    const std::string_view zone = trim_whitespace(remainder);
    if (!zone.empty() && zone != "gmt" && zone != "utc" && zone != "+0000") continue;
    return HeaderTime{.value = std::chrono::seconds{::timegm(&fields)}, .is_absolute = true};
  }
  return std::nullopt;
}

void assign_if_valid(std::optional<HeaderTime>& target, const std::optional<HeaderTime>& parsed) {
  if (parsed) target = parsed;
}

}  // namespace

std::optional<std::size_t> parse_status_line(std::string_view line) {
  constexpr std::string_view kProtocolPrefix = "http/";
  line = strip_line_prefix(line);
  if (to_lowercase(line.substr(0, kProtocolPrefix.size())) != kProtocolPrefix) return std::nullopt;
  line.remove_prefix(kProtocolPrefix.size());

  const std::size_t version_end = line.find_first_not_of(kDecimalCharacters);
  if (version_end == 0 || version_end == std::string_view::npos || line[version_end] != ' ') {
    return std::nullopt;
  }
  const auto status = parse_integer<std::size_t>(line.substr(version_end + 1, 3));
  return status >= 100U ? status : std::nullopt;
}

void ResponseParser::parse_line(std::string_view line) {
  line = strip_line_prefix(line);
  if (const auto status = parse_status_line(line)) {
    *this = {};
    status_ = status;
    return;
  }

  constexpr std::size_t kMaxHeaderNameLength = 32;  // including the colon
  const std::size_t colon = line.substr(0, kMaxHeaderNameLength).find(':');
  if (colon == std::string_view::npos) return;
  std::string name = to_lowercase(line.substr(0, colon));
  const std::string value = to_lowercase(trim_whitespace(line.substr(colon + 1)));
  if (name == "retry-after") assign_if_valid(retry_after_, parse_seconds_or_date(value));
  if (name == "retry-after-ms" || name == "x-ms-retry-after-ms") {
    assign_if_valid(retry_after_ms_, parse_milliseconds(value));
  }
  if (name == "x-amz-retry-after") {
    if (const auto millis = parse_decimal(value)) amazon_retry_after_ = Millis{*millis};
  }

  // Normalize the spellings X-RateLimit-*, X-Rate-Limit-* and Rate-Limit-*.
  if (name.starts_with("x-")) name.erase(0, 2);
  if (name.starts_with("rate-")) name.erase(4, 1);
  if (name == "ratelimit-reset") assign_if_valid(rate_limit_reset_, parse_seconds_or_date(value));
  if (name == "ratelimit-remaining") {
    // Docker Hub appends the quota window, as in "0;w=21600".
    is_quota_exhausted_ = parse_decimal(value.substr(0, value.find(';'))) == 0.0;
  }
}

HttpResponse ResponseParser::get_response(std::chrono::system_clock::time_point now) const {
  HttpResponse response{status_};
  // In a 3xx response, Retry-After applies to following the redirect and not to a retry.
  if (status_ >= 300U && status_ < 400U) return response;
  std::optional<HeaderTime> hint = retry_after_ms_ ? retry_after_ms_ : retry_after_;
  if (!hint && is_quota_exhausted_) hint = rate_limit_reset_;
  if (hint) {
    const Millis delay =
        hint->is_absolute ? hint->value - Millis{now.time_since_epoch()} : hint->value;
    response.retry_after = std::clamp(delay, Millis{}, kMaxDuration);
  }
  response.amazon_retry_after = amazon_retry_after_;
  return response;
}

}  // namespace retry
