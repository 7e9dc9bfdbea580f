#include "tools/wget/wget_recovery.h"

#include <algorithm>

#include "os/fs/file.h"
#include "os/fs/path.h"
#include "tools/url.h"
#include "tools/wget/wget_staging.h"
#include "util/number.h"

namespace retry {

namespace {

// The kernel sets the time of a file from a clock that lags by up to one tick.
constexpr std::chrono::milliseconds kFileTimeTolerance{20};

// Present if a call may have left a file that wget must not treat as finished. Its field is the URL
// if the call had only one, and is otherwise empty.
constexpr std::string_view kWgetPartialRecord = "wget-partial";
// Present if comparing sizes would not reveal such a file. Its field is a time before the call
// started, in nanoseconds since the Unix epoch.
constexpr std::string_view kWgetRestartRecord = "wget-restart";
// Its field is the fingerprint of a file that wget has created for -O.
constexpr std::string_view kWgetDocumentRecord = "wget-document";

constexpr RepeatHazard kWgetSecondFileHazard{
    "wget2 -c saves a second file if a server ignores ranges", "-O FILE, or no -c"};

}  // namespace

WgetRecoverer::WgetRecoverer(const ToolCall& call, const WgetCommand& command,
                             const WgetFilePlan& plan, RunJournal& journal)
    : call_(call), command_(command), plan_(plan), journal_(journal) {}

std::optional<StagingRequest> WgetRecoverer::find_restart_request() {
  const auto records = journal_.list_records(kWgetRestartRecord);
  if (records.empty() || plan_.recovery != WgetRecovery::recheck_timestamps ||
      plan_.staging_request)
    return std::nullopt;
  const auto time = parse_integer<std::int64_t>(records.front().at(0));
  return StagingRequest{.directory = command_.directory_prefix,
                        .policy = ConflictPolicy::overwrite_if_newer,
                        .visible_files = VisibleFiles::none,
                        .trust_limit = std::chrono::nanoseconds{time.value_or(0)}};
}

std::vector<std::string> WgetRecoverer::begin_attempt() {
  start_time_ = std::chrono::system_clock::now().time_since_epoch();
  std::vector<std::string> options;
  if (suppresses_error_pages()) options.emplace_back("--no-content-on-error");
  if (plan_.recovery == WgetRecovery::recheck_timestamps && can_compare_sizes(command_) &&
      !journal_.list_records(kWgetPartialRecord).empty()) {
    options.emplace_back("--no-if-modified-since");
  }
  if (command_.variant == WgetVariant::wget2 && command_.continues) {
    const std::string prefix =
        command_.directory_prefix.empty() ? "" : command_.directory_prefix + '/';
    const std::vector<ExpectedName> names = list_expected_names(command_);
    had_file_ = names.empty() || std::ranges::any_of(names, [&prefix](const ExpectedName& name) {
                  return file_exists(prefix + name.stem);
                });
  }
  if (plan_.recovery == WgetRecovery::overwrite_document ||
      plan_.recovery == WgetRecovery::empty_document) {
    const std::string path = command_.output_document.value_or("");
    const std::string fingerprint = get_file_fingerprint(path);
    const bool is_own_file = journal_.find_record(kWgetDocumentRecord, fingerprint).has_value();
    if (is_own_file && plan_.recovery == WgetRecovery::overwrite_document) {
      options.emplace_back("--clobber");
    } else if (is_own_file) {
      value_or_throw(open_file_for_writing(path).and_then(
                         [](const FileDescriptor& file) { return truncate_file(file.get()); }),
                     "cannot truncate", "the file of wget -O");
    }
    may_write_document_ = is_own_file || fingerprint.empty();
  }
  return options;
}

void WgetRecoverer::end_attempt(const CallExit& exit, const WgetLog& log, ToolResult& result) {
  const ResponseLog& responses = log.get_responses();
  const bool saves_error_pages = command_.saves_error_pages && !suppresses_error_pages();
  const bool may_have_saved =
      !log.is_complete() || responses.has_content() || (saves_error_pages && !responses.empty());
  // GNU wget's own retry of a truncated body may also end in an HTTP error.
  const bool has_only_http_errors =
      exit.status == kWgetHttpError && !exit.is_interrupted && !saves_error_pages &&
      (command_.variant == WgetVariant::wget2 ? !log.has_truncated_body() : command_.tries_once);
  const bool may_have_partial_file = may_have_saved && !exit.is_success() && !has_only_http_errors;
  // After status 304, wget follows the links of a file only if its name ends in .html.
  const bool must_recheck = may_have_partial_file || (may_have_saved && command_.is_recursive);

  bool is_blocked = false;
  switch (plan_.recovery) {
    case WgetRecovery::automatic:
      if (has_saved_second_file(responses)) {
        result.status = std::max(result.status, kWgetNetworkError);
        result.retry_blocker = kWgetSecondFileHazard.format();
      }
      break;
    case WgetRecovery::overwrite_document:
      is_blocked = !record_document(exit) && may_have_partial_file;
      break;
    case WgetRecovery::empty_document:
      is_blocked = !record_document(exit) && may_have_saved;
      break;
    case WgetRecovery::recheck_timestamps: {
      // FTP always provides a size.
      const bool may_lack_size = log.is_complete()
                                     ? responses.has_date_without_length()
                                     : std::ranges::any_of(command_.urls, is_http_url);
      const bool must_restart =
          can_compare_sizes(command_) ? may_have_partial_file && may_lack_size : must_recheck;
      is_blocked = must_restart && !record_restart(log);
      break;
    }
    case WgetRecovery::impossible:
      is_blocked = may_have_saved &&
                   (!exit.is_success() || plan_.hazard.scope == RepeatHazard::Scope::all_files);
      break;
  }
  if (is_blocked) result.retry_blocker = plan_.hazard.format();
  if (must_recheck && !journal_.find_record(kWgetPartialRecord, get_partial_key())) {
    journal_.add_record(kWgetPartialRecord, {get_partial_key()});
  }
}

// An error page would become the start of the file, count as its current version, or remain under
// another name.
bool WgetRecoverer::suppresses_error_pages() const {
  return command_.saves_error_pages && !writes_downloads_to_stdout(command_) &&
         (command_.continues || may_change_file_name(command_) ||
          plan_.recovery == WgetRecovery::recheck_timestamps);
}

std::string WgetRecoverer::get_partial_key() const {
  return is_single_transfer(command_) ? command_.urls.front() : "";
}

// Returns true if wget2 -c has left a partial file and saved the body under a numbered name.
bool WgetRecoverer::has_saved_second_file(const ResponseLog& responses) {
  if (command_.variant != WgetVariant::wget2 || !command_.continues || command_.output_document ||
      !is_single_transfer(command_) || !had_file_ || responses.empty()) {
    return false;
  }
  return responses.list_last_response().front().status == 200U &&
         journal_.find_record(kWgetPartialRecord, get_partial_key());
}

// Returns true if wget has written the file of -O. With -nc, kWgetGenericError means that the file
// existed.
bool WgetRecoverer::record_document(const CallExit& exit) {
  const std::string fingerprint = get_file_fingerprint(command_.output_document.value_or(""));
  if (!may_write_document_ || call_.program.changes_directory || fingerprint.empty() ||
      (command_.keeps_existing_files && exit.status == kWgetGenericError)) {
    return false;
  }
  journal_.add_record(kWgetDocumentRecord, {fingerprint});
  return true;
}

// Returns false if a later attempt cannot be staged either.
bool WgetRecoverer::record_restart(const WgetLog& log) {
  if (plan_.staging_request || call_.program.gains_privileges ||
      !can_stage_wget_files(call_, command_, log))
    return false;
  journal_.add_record(kWgetRestartRecord,
                      {std::to_string((start_time_ - kFileTimeTolerance).count())});
  return true;
}

}  // namespace retry
