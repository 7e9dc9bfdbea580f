#include "http/response_parser.h"

#include "match/line_scanner.h"
#include "support/testing.h"

namespace retry::test {
namespace {

// Parses `headers` through a LineScanner, so that kResponseLinePattern is tested too. The current
// time is 90 seconds before Sun, 06 Nov 1994 08:49:37 GMT.
HttpResponse scan_response(std::string_view headers, std::size_t chunk_size = 1000) {
  PatternSet patterns({Pattern{kResponseLinePattern, std::nullopt}});
  MatchState matches;
  LineScanner scanner(patterns, matches);
  for (std::size_t offset = 0; offset < headers.size(); offset += chunk_size) {
    scanner.scan_chunk(headers.substr(offset, chunk_size));
  }
  scanner.finish();
  const std::chrono::system_clock::time_point now{std::chrono::seconds{784111777 - 90}};
  return matches.response_parser.get_response(now);
}

TEST_CASE("parse_status_line: returns the status code") {
  CHECK(parse_status_line("HTTP/1.1 503 Service Unavailable") == 503U);
  CHECK(parse_status_line("HTTP/1.0 100 Continue\r") == 100U);
  CHECK(parse_status_line("HTTP/2 200") == 200U);
  CHECK(parse_status_line("http/3 429 ") == 429U);
}

TEST_CASE("parse_status_line: ignores the prefixes of curl and wget") {
  CHECK(parse_status_line("< HTTP/2 404") == 404U);
  CHECK(parse_status_line("  HTTP/1.1 302 Found") == 302U);
  CHECK(parse_status_line("\tHTTP/1.1 500") == 500U);
}

TEST_CASE("parse_status_line: rejects other lines") {
  const std::string line =
      GENERATE("", "< ", "HTTP/", "HTTP/1.1", "HTTP/1.1 ", "HTTP/ 200", "HTTP/1.1x 200",
               "HTTP/1.1  200", "HTTP/1.1 20", "HTTP/1.1 099", "HTTP/1.1 -20", "HTTP/1.1 OK",
               "> HTTP/1.1 200", "GET / HTTP/1.1", "550 No such file");
  CAPTURE(line);
  CHECK_FALSE(parse_status_line(line));
}

TEST_CASE("ResponseParser: an invalid status line does not reset the state") {
  ResponseParser parser;
  parser.parse_line("HTTP/1.1 503 Service Unavailable");
  parser.parse_line("Retry-After: 5");
  parser.parse_line("HTTP/1.1 error: 7");
  CHECK(parser.get_status() == 503U);
  CHECK(parser.get_response({}).retry_after == Millis{5000});
}

TEST_CASE("ResponseParser: parses Retry-After as seconds or as any HTTP date format") {
  const auto [line, seconds] = GENERATE(table<std::string, double>({
      {"Retry-After: 120", 120},
      {"< retry-after:7 ", 7},
      {"  RETRY-AFTER: 1.5", 1.5},
      {"Retry-After: Sun, 06 Nov 1994 08:49:37 GMT", 90},
      {"Retry-After: Sunday, 06-Nov-94 08:49:37 GMT", 90},
      {"Retry-After: Sun Nov  6 08:49:37 1994", 90},
      {"Retry-After: Sat, 05 Nov 1994 08:49:37 GMT", 0},
      {"Retry-After: " + std::string(400, '9'), 36500 * 86400.0},
  }));
  CHECK(scan_response(line).retry_after == Millis{seconds * 1000});
}

TEST_CASE("ResponseParser: ignores an invalid Retry-After value and other headers") {
  CHECK_FALSE(scan_response(GENERATE("Retry-After:", "Retry-After: -5", "Retry-After: soon",
                                     "X-Retry-After: 5", "> Retry-After: 5", "Retry-After: 1.2.3",
                                     "Retry-After: Sun, 06 Nov 1994 08:49:37 PST"))
                  .retry_after);
}

TEST_CASE("ResponseParser: uses the highest-priority server hint of the final response") {
  const auto [headers, millis] = GENERATE(table<std::string, double>({
      {"x\nRetry-After: 1\r\n< Retry-After: 2\r\nRetry-After: ?\r\ny", 2000},
      {"retry-after-ms: 250\nRetry-After: 1", 250},
      {"X-MS-Retry-After-MS: 7", 7},
      {"RateLimit-Remaining: 0\nRateLimit-Reset: 30", 30'000},
      {"x-ratelimit-reset: 1784111687\nx-ratelimit-remaining: 0", 1e12},
      {"Retry-After: 1784111687", 1e12},
      {"x-ratelimit-remaining: 0\nx-ratelimit-reset: 1784111687000", 1e12},
      {"RateLimit-Remaining: 0;w=60\nRateLimit-Reset: 30\nRetry-After: 3", 3000},
      {"RateLimit-Remaining: 1\nRateLimit-Reset: 30", -1},
      {"RateLimit-Reset: 30", -1},
      {"HTTP/1.1 302 Found\nRetry-After: 600\n\nHTTP/2 503\n", -1},
      {"HTTP/1.1 302 Found\nRetry-After: 600\n", -1},
  }));
  CAPTURE(headers);
  CHECK(scan_response(headers, GENERATE(3U, 1000U)).retry_after.value_or(Millis{-1}) ==
        Millis{millis});
  CHECK(scan_response("< HTTP/1.1 100 Continue\n  HTTP/2 429 \n").status == 429U);
}

}  // namespace
}  // namespace retry::test
