#include "tools/curl/curl_headers.h"

#include <algorithm>

#include "os/fs/file_info.h"
#include "os/fs/path.h"
#include "tools/curl/curl_status.h"
#include "tools/url.h"

namespace retry {

namespace {

// Present if curl cannot open a ReportFile, as in a snap. It has no fields.
constexpr std::string_view kCurlSandboxRecord = "curl-sandbox";

}  // namespace

void CurlHeaders::request_headers(CurlEditor& editor) {
  if (const auto& path = command_.operations.back().header_file) {
    user_file_fingerprint_ = get_file_fingerprint(*path);
  }
  if (!journal_.list_records(kCurlSandboxRecord).empty()) return;
  private_file_ = ReportFile::create(call_.program);
  if (!private_file_) return;
  const CurlEditor::Options options{"--dump-header", private_file_->get_path()};
  if (!command_.operations.front().header_file) editor.prepend_options(options);
  for (std::size_t index = 1; index < command_.operations.size(); ++index) {
    if (!command_.operations[index].header_file) editor.append_options(index, options);
  }
}

void CurlHeaders::read_headers(int status) {
  const CurlOperation& operation = command_.operations.back();
  const FileDescriptor user_file =
      operation.header_file ? open_user_file(*operation.header_file) : FileDescriptor{};
  int fd = user_file.get();
  if (!operation.header_file && private_file_) fd = private_file_->get_fd();
  if (fd < 0) return;
  read_lines(fd, [this](std::string_view line) { responses_.parse_line(line); });
  responses_.finish();
  if (!user_file && responses_.empty() && status == kCurlWriteError) {
    journal_.add_record(kCurlSandboxRecord, {});
  }
  // Each operation truncates the file, and an unread config file may have selected another one.
  is_complete_ =
      command_.operations.size() == 1 && std::ranges::all_of(operation.urls, is_http_url) &&
      !call_.program.has_unknown_arguments &&
      (!command_.has_unread_config || !responses_.empty() || is_curl_connection_error(status));
}

// Returns an empty descriptor unless curl has written only headers to `path`.
FileDescriptor CurlHeaders::open_user_file(const std::string& path) const {
  if (!is_regular_file(path) || path.starts_with("/dev/") ||
      stat_path(path).value_or(FileInfo{}).is_same_file(value_or_throw(stat_file(kStdout))) ||
      get_file_fingerprint(path) == user_file_fingerprint_) {
    return {};
  }
  return value_or_empty(open_file_for_reading(path));
}

}  // namespace retry
