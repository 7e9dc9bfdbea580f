#include "tools/curl/curl_adapter.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "tools/curl/curl_conditions.h"
#include "tools/curl/curl_files.h"
#include "tools/curl/curl_headers.h"
#include "tools/curl/curl_staging.h"
#include "tools/curl/curl_status.h"
#include "tools/repeat_hazard.h"
#include "tools/text_filter.h"
#include "tools/url.h"
#include "util/strings.h"

namespace retry {

namespace {

constexpr std::size_t kHttpRangeNotSatisfiable = 416;

// The field of both kinds of record is the URLs of a call with -C. The first means that the run has
// created the call's files, and the second that the server has refused to continue them.
constexpr std::string_view kCurlCreatedRecord = "curl-created";
constexpr std::string_view kCurlRestartRecord = "curl-restart";

constexpr RepeatHazard kUnknownCurlOptionHazard{"retry does not know one of curl's options",
                                                "curl -f -o FILE without -a"};
constexpr RepeatHazard kUnreadCurlConfigHazard{"retry cannot read a config file of curl",
                                               "-K with a regular file"};
constexpr RepeatHazard kUnstagedCurlHazard{
    "curl would not overwrite them, and retry cannot stage this command",
    "-o FILE or -O, without -J, --no-clobber or --skip-existing", RepeatHazard::Scope::all_files};
constexpr RepeatHazard kCurlPrefixHazard{"-C would append to data that is not a prefix of the body",
                                         "-C - with a plain download, or no -C"};
constexpr RepeatHazard kCurlConditionHazard{"curl reads its condition in another directory",
                                            "absolute paths"};

bool has_condition(const CurlOperation& operation) {
  return operation.time_condition || operation.etag_compare_file;
}

bool has_relative_condition(const CurlOperation& operation) {
  return !operation.time_condition.value_or("/").starts_with('/') ||
         !operation.etag_compare_file.value_or("/").starts_with('/');
}

bool writes_body_to_stdout(const CurlOperation& operation) {
  return operation.names_stdout ||
         (operation.urls.size() > operation.output_count && !operation.uses_remote_name_for_all);
}

bool writes_to_stdout(const CurlOperation& operation) {
  return writes_body_to_stdout(operation) || operation.header_file == "-" ||
         !operation.write_out.empty();
}

// The adapter that make_curl_adapter() returns.
class CurlAdapter final : public ToolAdapter {
 public:
  CurlAdapter(ToolCall call, CurlCommand command, RunJournal& journal)
      : call_(std::move(call)),
        command_(std::move(command)),
        journal_(journal),
        editor_(call_, command_),
        headers_(call_, command_, journal),
        conditions_(call_, journal),
        staging_(call_, journal),
        hazard_(find_option_hazard()) {}

  StreamRequirements get_stream_requirements() const override {
    return {.is_stdout_data = !is_fully_known() || has_operation(writes_to_stdout)};
  }

  bool is_repeatable_without_result() const override {
    // Without --fail, -C would also continue an error page.
    const auto needs_adaptation = [](const CurlOperation& operation) {
      return get_conflict_policy(operation) || has_condition(operation) ||
             (resumes_file(operation) && operation.fails_on_http_error != true);
    };
    return !hazard_ && (has_begun_ || !has_operation(needs_adaptation));
  }

  Command begin_attempt() override {
    has_begun_ = true;
    // Without --fail-early, curl exits with the status of the last sequential transfer.
    if (!command_.is_parallel && !command_.fails_early) editor_.prepend_options({"--fail-early"});
    headers_.request_headers(editor_);
    if (is_fully_known()) {
      auto inserted_text = stage_curl_files(call_, command_, staging_, editor_);
      if (!inserted_text) hazard_ = kUnstagedCurlHazard;
      if (inserted_text && !inserted_text->empty()) filter_.emplace(*std::move(inserted_text));
    }
    for (std::size_t index = 0; index < command_.operations.size(); ++index) {
      const CurlOperation& operation = command_.operations[index];
      editor_.append_options(index, list_fail_options(operation));
      editor_.append_options(index, conditions_.restore_conditions(operation));
      if (operation.retries && writes_body_to_stdout(operation) && !can_detect_repeated_body()) {
        editor_.append_options(index, {"--retry", "0"});
      }
    }
    prepare_resumption();
    return editor_.make_command();
  }

  StderrFilter* get_stderr_filter() override { return filter_ ? &*filter_ : nullptr; }

  ToolResult end_attempt(const CallExit& exit) override {
    headers_.read_headers(exit.status);
    const ResponseLog& responses = headers_.get_responses();
    ToolResult result{.status = exit.is_interrupted ? exit.status : correct_status(exit.status)};
    // With --fail-early, the transfer that has failed is the last one.
    if (result.status != 0 &&
        (command_.is_parallel || command_.fails_early == false || exit.status == 0)) {
      result.responses = responses.list_error_responses();
    }
    if (result.responses.empty()) result.responses = responses.list_last_response();

    const bool is_success = result.status == 0 && !exit.is_interrupted;
    result.retry_blocker = find_retry_blocker(is_success);
    if (!is_success && (!headers_.is_complete() || responses.has_content()))
      conditions_.invalidate_outputs();
    if (const FailureEvidence evidence = make_failure_evidence();
        !is_success && evidence.is_single_transfer && has_operation(has_condition)) {
      staging_.remove_directories();  // The next run would compare the partial file.
    } else if (!is_success) {
      staging_.publish_after_failure(evidence);
    } else if (!staging_.publish_files(find_publishing_policy())) {
      result.status = kCurlWriteError;
      result.retry_blocker = "-J does not overwrite the existing file that has the server's name";
    }
    // A write error may only mean that the next command of a pipeline has read enough.
    result.is_transfer_failure =
        result.status != 0 && result.status != 128 + SIGPIPE &&
        (exit.status != kCurlWriteError || !get_stream_requirements().is_stdout_data);
    return result;
  }

 private:
  template <class Predicate>
  bool has_operation(Predicate predicate) const {
    return std::ranges::any_of(command_.operations, predicate);
  }

  bool is_fully_known() const {
    return !command_.has_unknown_option && !command_.has_unread_config &&
           !call_.program.has_unknown_arguments;
  }

  std::optional<RepeatHazard> find_option_hazard() const {
    if (call_.program.has_unknown_arguments) return kXargsHazard;
    if (command_.has_unread_config) return kUnreadCurlConfigHazard;
    if (command_.has_unknown_option) return kUnknownCurlOptionHazard;
    if (has_operation(has_unusable_prefix)) return kCurlPrefixHazard;
    if (call_.program.changes_directory && has_operation(has_relative_condition)) {
      return kCurlConditionHazard;
    }
    return std::nullopt;
  }

  bool accepts_http_errors(const CurlOperation& operation) const {
    const std::string& format = operation.write_out;
    const bool prints_status = format.contains("http_code") || format.contains("response_code") ||
                               format.contains("%{json}");
    if (operation.fails_with_body) return false;
    return operation.fails_on_http_error
               ? !*operation.fails_on_http_error
               : call_.context == CallContext::substitution && prints_status;
  }

  bool saves_error_pages(const CurlOperation& operation) const {
    // An error page would become the start of the file, or count as its current version.
    const bool must_protect_file =
        resumes_file(operation) || (operation.writes_files() && has_condition(operation));
    return accepts_http_errors(operation) || (operation.fails_with_body && !must_protect_file);
  }

  CurlEditor::Options list_fail_options(const CurlOperation& operation) const {
    if (saves_error_pages(operation)) return {};
    // Some versions reject the combination of --fail and --fail-with-body.
    if (operation.fails_with_body || command_.has_unread_config)
      return {"--no-fail-with-body", "--fail"};
    return {"--fail"};
  }

  // curl's --retry cannot remove a partial body or an error page that it has written to stdout.
  bool can_detect_repeated_body() const {
    const CurlOperation& operation = command_.operations.front();
    return command_.operations.size() == 1 && is_single_transfer(operation) &&
           !saves_error_pages(operation) && !operation.shows_headers && !operation.header_file &&
           ReportFile::is_usable_by(call_.program);
  }

  // If a server refuses to continue files that the run has created, curl overwrites them instead.
  void prepare_resumption() {
    if (hazard_ || !has_operation(resumes_file)) return;
    for (const CurlOperation& operation : command_.operations)
      resumption_key_ += join_strings(operation.urls, " ");
    if (journal_.find_record(kCurlRestartRecord, resumption_key_)) {
      for (std::size_t index = 0; index < command_.operations.size(); ++index) {
        const CurlOperation& operation = command_.operations[index];
        if (!resumes_file(operation)) continue;
        editor_.append_options(index, {"--continue-at", "0"});
        if (operation.overwrites_files == false) editor_.append_options(index, {"--clobber"});
      }
    } else if (!call_.program.changes_directory && !has_operation(may_have_existing_output) &&
               !journal_.find_record(kCurlCreatedRecord, resumption_key_)) {
      journal_.add_record(kCurlCreatedRecord, {resumption_key_});
    }
  }

  int correct_status(int status) {
    if (status == kCurlRangeError && journal_.find_record(kCurlCreatedRecord, resumption_key_)) {
      journal_.add_record(kCurlRestartRecord, {resumption_key_});
      return kCurlPartialFile;
    }
    const ResponseLog& responses = headers_.get_responses();
    const CurlOperation& operation = command_.operations.back();
    if (responses.empty() || !std::ranges::all_of(operation.urls, is_http_url)) return status;
    if (status == 0 && operation.retries && writes_body_to_stdout(operation) &&
        can_detect_repeated_body() && responses.get_content_count() > 1) {
      return kCurlPartialFile;
    }
    const std::size_t http_status = responses.list_last_response().front().status.value_or(0);
    if (http_status == kHttpRangeNotSatisfiable) {
      // The file is already complete. Older versions fail only because of the added --fail.
      const bool is_complete = status == kCurlHttpError && command_.operations.size() == 1 &&
                               operation.resume_offset && is_single_transfer(operation) &&
                               !operation.fails_on_http_error && !saves_error_pages(operation);
      return is_complete ? 0 : status;
    }
    // --fail overlooks some authentication errors, and does not reach an operation that an unread
    // config file has ended.
    const bool has_error = http_status >= 400 || (command_.has_unread_config &&
                                                  !responses.list_error_responses().empty());
    const bool may_accept_errors = has_operation(
        [this](const CurlOperation& candidate) { return accepts_http_errors(candidate); });
    return status == 0 && has_error && !may_accept_errors ? kCurlHttpError : status;
  }

  std::string find_retry_blocker(bool is_success) const {
    const ResponseLog& responses = headers_.get_responses();
    std::optional<RepeatHazard> hazard = hazard_;
    if (!hazard && responses.has_content_encoding() &&
        has_operation([](const CurlOperation& operation) {
          return resumes_file(operation) && operation.decompresses;
        })) {
      hazard = kCurlPrefixHazard;
    }
    if (!hazard || (is_success && hazard->scope == RepeatHazard::Scope::partial_files)) return {};
    const bool may_have_saved =
        !headers_.is_complete() || responses.has_content() ||
        (!responses.empty() && (saves_error_pages(command_.operations.front()) ||
                                command_.operations.front().shows_headers));
    return may_have_saved ? hazard->format() : "";
  }

  FailureEvidence make_failure_evidence() const {
    const ResponseLog& responses = headers_.get_responses();
    const CurlOperation& operation = command_.operations.front();
    FailureEvidence evidence{.is_single_transfer =
                                 command_.operations.size() == 1 && is_single_transfer(operation)};
    if (headers_.is_complete() && !responses.has_content_encoding() && !operation.shows_headers &&
        !operation.has_range && !operation.resume_offset) {
      evidence.complete_sizes = responses.get_content_lengths();
    }
    return evidence;
  }

  // Without a name from the server, -J overwrites a file as -O does.
  std::optional<ConflictPolicy> find_publishing_policy() const {
    const bool acts_as_remote_name =
        headers_.is_complete() && !headers_.get_responses().has_naming_header() &&
        get_conflict_policy(command_.operations.front()) == ConflictPolicy::fail;
    return acts_as_remote_name ? std::optional{ConflictPolicy::overwrite} : std::nullopt;
  }

  const ToolCall call_;
  const CurlCommand command_;
  RunJournal& journal_;
  CurlEditor editor_;
  CurlHeaders headers_;
  CurlConditions conditions_;
  CallStaging staging_;
  std::optional<RepeatHazard> hazard_;
  std::optional<TextFilter> filter_;
  bool has_begun_ = false;
  std::string resumption_key_;  // Empty unless the call can restart its files.
};

}  // namespace

std::unique_ptr<ToolAdapter> make_curl_adapter(const ToolCall& call, RunJournal& journal) {
  CurlCommand command = parse_curl_command(call);
  if (command.lacks_last_value) return nullptr;  // An added option would become that value.
  return std::make_unique<CurlAdapter>(call, std::move(command), journal);
}

}  // namespace retry
