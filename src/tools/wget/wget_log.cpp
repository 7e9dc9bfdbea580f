#include "tools/wget/wget_log.h"

#include <algorithm>
#include <csignal>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "os/fs/descriptor_path.h"
#include "os/fs/file.h"
#include "os/fs/path.h"
#include "os/process/procfs.h"
#include "tools/url.h"
#include "util/number.h"
#include "util/strings.h"

namespace retry {

namespace {

constexpr const char* kStderrPath = "/dev/stderr";

// Returns the URL and the status in a `row` of wget2's --stats-site=csv.
std::optional<std::pair<std::string, std::size_t>> parse_statistics_row(std::string_view row) {
  // ID,ParentID,URL,Status,Link,Method,... A URL's own commas are not quoted.
  const auto fields = split_string(row, ',');
  for (std::size_t index = 3; index + 2 < fields.size(); ++index) {
    const auto status = parse_integer<std::size_t>(fields[index]);
    if (status && fields[index].size() == 3 && fields[index + 1].size() == 1 &&
        fields[index + 2].size() == 1) {
      return std::pair{std::string{fields[2].begin(), fields[index - 1].end()}, *status};
    }
  }
  return std::nullopt;
}

}  // namespace

WgetLog::WgetLog(const ToolCall& call, const WgetCommand& command)
    : call_(call), command_(command) {}

void WgetLog::open_log_file() {
  const Program& program = call_.program;
  are_log_options_known_ = !command_.has_unread_config && !program.has_unknown_arguments;
  if (!are_log_options_known_) return;
  // GNU wget and wget2 open /dev/stderr, which is a link into /proc and belongs to retry's user.
  const bool is_busybox = command_.variant == WgetVariant::busybox;
  can_redirect_ = is_busybox || (!program.runs_as_other_user && proc::is_usable());
  if (!command_.log_file || command_.log_file == (is_busybox ? "-" : kStderrPath)) return;

  // With --show-progress, stderr would mix the log and the progress bar.
  const std::string& path = *command_.log_file;
  if (can_redirect_ && path != "-" && !is_stdout_path(path) && !parse_descriptor_path(path) &&
      !command_.shows_progress && !program.has_other_user() &&
      (!program.changes_directory || path.starts_with('/')) &&
      (path == "/dev/null" || !file_exists(path) || is_regular_file(path))) {
    log_file_ = value_or_empty(open_file_for_appending(path));
  }
  if (log_file_ && !command_.appends_to_log) std::ignore = truncate_file(log_file_.get());
  can_redirect_ = static_cast<bool>(log_file_);
}

std::vector<std::string> WgetLog::configure_filter(const std::string& staging_text) {
  staging_filter_ = TextFilter{staging_text};
  if (command_.variant == WgetVariant::wget2) return configure_wget2(!staging_text.empty());
  if (!can_redirect_) return {};

  std::vector<std::string> options;
  // For FTP, -S prints the whole conversation in a form that cannot be removed.
  is_complete_ = std::ranges::all_of(command_.urls, is_http_url);
  const bool adds_headers = is_complete_ && !command_.prints_headers;
  if (is_complete_) {
    header_filter_.emplace([this](std::string_view line) { responses_.parse_line(line); });
  }
  if (adds_headers) options.emplace_back("-S");
  if (command_.variant == WgetVariant::busybox) {
    if (log_file_) options.insert(options.end(), {"-o", "-"});
  } else if (!log_file_ && command_.is_quiet && command_.shows_progress) {
    // With a log file, wget would write parts of its progress indicator out of order.
    blocked_signals_ = {SIGHUP, SIGUSR1};
  } else if (log_file_ || adds_headers || !staging_text.empty()) {
    // Without a log file, wget switches to wget-log on SIGHUP and in a background job.
    options.insert(options.end(), {"-a", kStderrPath});
  }
  return options;
}

// wget2 prints headers and errors on stdout, so the statuses are read from its statistics.
std::vector<std::string> WgetLog::configure_wget2(bool is_staged) {
  std::vector<std::string> options;
  if (!command_.has_site_statistics) statistics_file_ = ReportFile::create(call_.program);
  if (statistics_file_) options.push_back("--stats-site=csv:" + statistics_file_->get_path());
  if (!can_redirect_) return options;
  // -q would suppress the only sign of a truncated body.
  is_discarded_ = command_.is_quiet;
  if (is_discarded_) options.insert(options.end(), {"--no-quiet", "--no-verbose"});
  if (log_file_ || is_discarded_ || is_staged) options.insert(options.end(), {"-a", kStderrPath});
  return options;
}

std::string_view WgetLog::filter_chunk(std::string_view bytes) {
  if (command_.variant == WgetVariant::wget2) detect_truncation(bytes);
  if (header_filter_) {
    const std::string_view filtered = header_filter_->filter_chunk(bytes);
    if (!command_.prints_headers) bytes = filtered;
  }
  return write_log(staging_filter_.filter_chunk(bytes));
}

std::string_view WgetLog::flush() {
  remainder_.clear();
  if (header_filter_ && !command_.prints_headers) {
    remainder_ = staging_filter_.filter_chunk(header_filter_->flush());
  }
  return write_log(remainder_ += staging_filter_.flush());
}

void WgetLog::finish() {
  if (statistics_file_) {
    std::map<std::string, std::size_t> last_statuses;  // by URL
    read_lines(statistics_file_->get_fd(), [&](std::string_view row) {
      is_complete_ = is_complete_ || row.starts_with("ID,");
      // A recursive download requests robots.txt implicitly, and tolerates a failure.
      const auto entry = parse_statistics_row(row);
      const bool is_redirect = entry && entry->second / 100 == 3 && entry->second != 304;
      if (entry && !is_redirect && !entry->first.ends_with("/robots.txt"))
        last_statuses[entry->first] = entry->second;
    });
    for (const std::size_t status : last_statuses | std::views::values)
      responses_.add_status(status);
  }
  responses_.finish();
}

std::string_view WgetLog::write_log(std::string_view bytes) {
  if (is_discarded_) return {};
  if (!log_file_) return bytes;
  std::ignore = write_all(log_file_.get(), bytes);  // wget also continues if this fails.
  return {};
}

// Matches "Just got 4 of 10 bytes". Later versions append the URL, and fail or retry by themselves.
void WgetLog::detect_truncation(std::string_view bytes) {
  constexpr std::size_t kMaxLineBytes = 256;
  for (const char byte : bytes) {
    if (byte == '\n') {
      has_truncated_body_ |= line_.contains("Just got ") && line_.ends_with(" bytes");
      line_.clear();
    } else if (line_.size() < kMaxLineBytes) {
      line_ += byte;
    }
  }
}

}  // namespace retry
