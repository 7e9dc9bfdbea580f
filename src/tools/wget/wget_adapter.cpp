#include "tools/wget/wget_adapter.h"

#include <csignal>
#include <utility>

#include "tools/wget/wget_recovery.h"
#include "tools/wget/wget_staging.h"

namespace retry {

namespace {

constexpr RepeatHazard kUnknownWgetOptionHazard{"retry does not know one of wget's options",
                                                "wget -O FILE without -a"};
constexpr RepeatHazard kUnreadWgetConfigHazard{"retry cannot read the configuration of this wget",
                                               "wget -O FILE without -a"};

WgetFilePlan plan_wget_call(const ToolCall& call, const WgetCommand& command) {
  if (call.program.has_unknown_arguments) return make_unrecoverable_plan(kXargsHazard);
  if (command.has_unread_config) return make_unrecoverable_plan(kUnreadWgetConfigHazard);
  if (command.has_unknown_option) return make_unrecoverable_plan(kUnknownWgetOptionHazard);
  return plan_wget_files(command);
}

// The adapter that make_wget_adapter() returns.
class WgetAdapter final : public ToolAdapter {
 public:
  WgetAdapter(ToolCall call, WgetCommand command, RunJournal& journal)
      : call_(std::move(call)),
        command_(std::move(command)),
        plan_(plan_wget_call(call_, command_)),
        staging_(call_, journal),
        recoverer_(call_, command_, plan_, journal),
        log_(call_, command_) {}

  StreamRequirements get_stream_requirements() const override {
    return {.is_stdout_data = writes_downloads_to_stdout(command_)};
  }

  bool is_repeatable_without_result() const override {
    return !staging_.empty() ||
           (plan_.recovery == WgetRecovery::automatic &&
            !(command_.continues && (command_.saves_error_pages || is_wget2())));
  }

  Command begin_attempt() override {
    log_.open_log_file();
    const auto restart_request = recoverer_.find_restart_request();
    const auto& request = restart_request ? restart_request : plan_.staging_request;
    const auto staged =
        request ? stage_wget_files(call_, command_, log_, *request, staging_) : std::nullopt;
    if (restart_request && !staged) throw Error{"cannot create a staging directory for wget -N"};

    std::vector<std::string> options = log_.configure_filter(staged ? staged->inserted_text : "");
    options.append_range(staged ? staged->options : recoverer_.begin_attempt());
    // An error page that cannot be recognized among the staged files would be published.
    if (staged && command_.saves_error_pages &&
        (command_.compares_timestamps ||
         (may_change_file_name(command_) && !is_single_transfer(command_))))
      options.emplace_back("--no-content-on-error");
    // With these options, wget's own retry of a truncated body saves a wrong file and succeeds.
    if (command_.variant == WgetVariant::gnu && !command_.tries_once &&
        (command_.backup_count > 0 || command_.has_start_position || command_.saves_headers)) {
      options.emplace_back("--tries=1");
    }
    Command command{.argv = call_.argv,
                    .working_directory = staged ? staged->working_directory : "",
                    .blocked_signals = log_.list_blocked_signals()};
    command.argv.insert_range(
        command.argv.begin() + static_cast<std::ptrdiff_t>(command_.options_end_index), options);
    return command;
  }

  StderrFilter* get_stderr_filter() override { return &log_; }

  ToolResult end_attempt(const CallExit& exit) override {
    log_.finish();
    const ResponseLog& responses = log_.get_responses();
    ToolResult result{.status = exit.is_success() ? find_hidden_failure() : exit.status};
    // With several URLs, the response that has failed is not necessarily the last one.
    if (result.status != 0 && !is_single_transfer(command_)) {
      result.responses = responses.list_error_responses();
    }
    if (result.responses.empty()) result.responses = responses.list_last_response();

    const CallExit corrected_exit{result.status, exit.is_interrupted};
    if (staging_.empty()) {
      recoverer_.end_attempt(corrected_exit, log_, result);
    } else if (!corrected_exit.is_success()) {
      staging_.publish_after_failure(make_failure_evidence());
    } else if (!staging_.publish_files()) {
      result.status = kWgetGenericError;
      result.retry_blocker = "this wget does not overwrite the existing output file";
    }
    // The lower statuses of GNU wget also mean that -nc has found the file, or that the next
    // command of a pipeline has read enough.
    const int min_status = command_.variant == WgetVariant::busybox ? 1 : kWgetNetworkError;
    result.is_transfer_failure = result.status >= min_status && result.status != 128 + SIGPIPE;
    return result;
  }

 private:
  bool is_wget2() const { return command_.variant == WgetVariant::wget2; }

  // Returns the status for a call that has exited with 0. wget2 may do so after an HTTP error, a
  // truncated body or a closed connection. GNU wget does so after an HTTP error if -nc and
  // --content-disposition find a file with the name in the URL.
  int find_hidden_failure() const {
    const bool hides_errors =
        is_wget2() || (command_.keeps_existing_files && command_.uses_content_disposition &&
                       !follows_links(command_));
    if (!hides_errors) return 0;
    const bool lacks_response = is_wget2() && log_.is_complete() && log_.get_responses().empty() &&
                                !command_.urls.empty() && !command_.keeps_existing_files;
    if (log_.has_truncated_body() || lacks_response) return kWgetNetworkError;
    return log_.get_responses().list_error_responses().empty() ? 0 : kWgetHttpError;
  }

  FailureEvidence make_failure_evidence() const {
    FailureEvidence evidence{.is_single_transfer = is_single_transfer(command_)};
    if (log_.is_complete() && !command_.saves_headers && !command_.converts_links &&
        !command_.decompresses && !command_.has_start_position && !command_.has_unknown_urls &&
        !follows_links(command_)) {
      evidence.complete_sizes = log_.get_responses().get_content_lengths();
    }
    return evidence;
  }

  const ToolCall call_;
  const WgetCommand command_;
  const WgetFilePlan plan_;
  CallStaging staging_;
  WgetRecoverer recoverer_;
  WgetLog log_;
};

}  // namespace

std::unique_ptr<ToolAdapter> make_wget_adapter(const ToolCall& call, RunJournal& journal) {
  WgetCommand command = parse_wget_command(call);
  // With -b, wget exits before the download starts. An added option would become a missing value.
  if (command.is_background || command.lacks_last_value) return nullptr;
  return std::make_unique<WgetAdapter>(call, std::move(command), journal);
}

}  // namespace retry
