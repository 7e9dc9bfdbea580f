#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string_view>

#include "http/response.h"

namespace retry {

// Matches every line that can change the state of a ResponseParser.
inline constexpr const char* kResponseLinePattern =
    "(?i)^[ \t<]*(http/[0-9.]+ [0-9]{3}|(x-ms-|x-amz-)?retry-after|(x-)?rate-?limit-re)";

// Returns the status code of a status line such as "HTTP/1.1 503 Service Unavailable", or
// std::nullopt if `line` is not one or the code is below 100. Ignores case, leading whitespace and
// the "< " prefix of `curl --verbose`.
std::optional<std::size_t> parse_status_line(std::string_view line);

// Extracts the status and server hints from the status lines and headers of a sequence of HTTP
// responses. Each status line resets the state, so the result describes the final response.
class ResponseParser {
 public:
  // Parses a status line or a header, which may be prefixed by whitespace or curl's "< ". Ignores
  // any other `line`.
  void parse_line(std::string_view line);
  // Sets the reply code of a protocol that has no status line, such as FTP.
  void set_status(std::size_t status) { status_ = status; }

  std::optional<std::size_t> get_status() const { return status_; }
  // Converts an absolute time in a header to a delay from `now`. Omits the hints of a redirect.
  HttpResponse get_response(std::chrono::system_clock::time_point now) const;

  // A header value that is either a point in time or a delay.
  struct HeaderTime {
    Millis value;
    bool is_absolute = false;  // if true, `value` is relative to the Unix epoch
  };

 private:
  std::optional<std::size_t> status_;
  std::optional<HeaderTime> retry_after_ms_;
  std::optional<HeaderTime> retry_after_;
  std::optional<HeaderTime> rate_limit_reset_;
  std::optional<Millis> amazon_retry_after_;
  bool is_quota_exhausted_ = false;
};

}  // namespace retry
