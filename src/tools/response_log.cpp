#include "tools/response_log.h"

#include <chrono>
#include <string>
#include <utility>

#include "util/number.h"
#include "util/strings.h"

namespace retry {

void ResponseLog::parse_line(std::string_view line) {
  if (parse_status_line(line)) {
    end_response(Position::intermediate);
    is_http_ = true;
    pending_.is_tunnel = to_lowercase(line).contains(" 200 connection established");
  } else if (!is_http_) {
    const auto ftp_status = parse_integer<std::size_t>(line.substr(0, 3));
    if (ftp_status && *ftp_status >= 400) add_status(*ftp_status);
    return;
  }
  pending_.parser.parse_line(line);
  parse_header(line);
}

void ResponseLog::add_status(std::size_t status) {
  end_response(Position::last);
  pending_.parser.set_status(status);
}

void ResponseLog::finish() { end_response(Position::last); }

std::vector<HttpResponse> ResponseLog::list_last_response() const {
  if (!last_response_) return {};
  return {*last_response_};
}

std::vector<HttpResponse> ResponseLog::list_error_responses() const {
  std::vector<HttpResponse> responses;
  responses.reserve(error_responses_.size());
  for (const auto& entry : error_responses_) responses.push_back(entry.second);
  return responses;
}

void ResponseLog::parse_header(std::string_view line) {
  const std::size_t colon_offset = line.find(':');
  if (colon_offset == std::string_view::npos) return;
  const std::string name = to_lowercase(trim_whitespace(line.substr(0, colon_offset)));
  const std::string_view value = trim_whitespace(line.substr(colon_offset + 1));
  if (name == "content-length") pending_.content_length = parse_integer<std::uint64_t>(value);
  if (name == "last-modified") pending_.has_last_modified = true;

  if (name == "content-disposition" || name == "location") has_naming_header_ = true;
  if (name == "content-encoding") has_content_encoding_ = true;
}

void ResponseLog::end_response(Position position) {
  if (!pending_.parser.get_status()) return;
  const PendingResponse ended = std::exchange(pending_, {});
  const HttpResponse response = ended.parser.get_response(std::chrono::system_clock::now());
  const std::size_t status = response.status.value_or(0);
  last_response_ = response;
  if (ended.is_tunnel) return;

  if (status / 100 == 2) ++content_count_;

  if (status == 200 && !ended.content_length) {
    content_lengths_.reset();
    has_date_without_length_ |= ended.has_last_modified;
  } else if (status == 200 && content_lengths_) {
    content_lengths_->push_back(*ended.content_length);
  }

  const bool is_challenge = position == Position::intermediate && (status == 401 || status == 407);
  if (status < 400 || status == 416 || is_challenge) return;
  HttpResponse& error = error_responses_.try_emplace(status, response).first->second;
  if (response.retry_after > error.retry_after) error = response;
}

}  // namespace retry
