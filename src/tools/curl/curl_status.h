#pragma once

namespace retry {

// Exit statuses of curl.
inline constexpr int kCurlPartialFile = 18;
inline constexpr int kCurlHttpError = 22;
inline constexpr int kCurlWriteError = 23;
inline constexpr int kCurlRangeError = 33;

// Returns true for a failure to resolve a name, to connect, or to complete a TLS handshake.
constexpr bool is_curl_connection_error(int status) {
  return status == 5 || status == 6 || status == 7 || status == 35;
}

}  // namespace retry
