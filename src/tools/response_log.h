#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "http/response_parser.h"

namespace retry {

// Summarizes the HTTP responses that one call of a tool has received.
class ResponseLog {
 public:
  // Parses a status line, a header or an FTP reply. Ignores any other `line`.
  void parse_line(std::string_view line);
  // Adds a response of which only the status is known.
  void add_status(std::size_t status);
  // Completes the last response. Call it before any of the following functions.
  void finish();

  // Returns the last response, or no element if there is none.
  std::vector<HttpResponse> list_last_response() const;
  // Returns one response for each error status. Omits a challenge that the tool has answered, and
  // status 416, which answers a request to resume a complete file.
  std::vector<HttpResponse> list_error_responses() const;

  bool empty() const { return !last_response_; }
  // Returns true if a response had a 2xx status, so that the tool may have saved its body.
  bool has_content() const { return content_count_ > 0; }
  std::size_t get_content_count() const { return content_count_; }
  // Returns the Content-Length of each response with status 200, or std::nullopt if one has none.
  const std::optional<std::vector<std::uint64_t>>& get_content_lengths() const {
    return content_lengths_;
  }
  // Returns true if a response with status 200 had Last-Modified but no Content-Length.
  bool has_date_without_length() const { return has_date_without_length_; }

  // Returns true if a response had Content-Disposition or Location.
  bool has_naming_header() const { return has_naming_header_; }
  bool has_content_encoding() const { return has_content_encoding_; }

 private:
  // The response whose headers are being parsed.
  struct PendingResponse {
    ResponseParser parser{};
    bool is_tunnel = false;  // It is a proxy's response to CONNECT.
    std::optional<std::uint64_t> content_length{};
    bool has_last_modified = false;
  };
  enum class Position { intermediate, last };

  void parse_header(std::string_view line);
  void end_response(Position position);

  PendingResponse pending_;
  bool is_http_ = false;
  std::optional<HttpResponse> last_response_;
  std::map<std::size_t, HttpResponse> error_responses_;  // by status
  std::optional<std::vector<std::uint64_t>> content_lengths_{std::in_place};
  std::size_t content_count_ = 0;
  bool has_date_without_length_ = false;

  bool has_naming_header_ = false;
  bool has_content_encoding_ = false;
};

}  // namespace retry
