#include "runner/retry_runner.h"

#include <cassert>

#include "report/messages.h"
#include "util/format.h"

namespace retry {

RetryRunner::RetryRunner(const Settings& settings, const StandardStreams& standard_streams)
    : settings_(settings),
      identity_(generate_run_identity()),
      tool_session_(settings),
      files_(settings, standard_streams),
      streams_(settings.streams, settings.rules,
               detect_inherited_descriptors(
                   standard_streams, settings.command,
                   tool_session_.get_stream_requirements(standard_streams.stdout_info.kind)),
               files_.get_stdout_file()),
      events_(settings, identity_, streams_, standard_streams.stderr_info),
      watchdog_(streams_, events_),
      // Time during which retry was suspended does not count toward --idle-timeout.
      signals_([this] { streams_.record_activity(); }),
      supervisor_(identity_, loop_, signals_, streams_, watchdog_),
      scheduler_(settings, identity_, loop_, signals_, events_),
      hooks_(settings, supervisor_, signals_, streams_, events_),
      delivery_(loop_, streams_, supervisor_, signals_, scheduler_.get_deadline()) {
  loop_.add_source(signals_);
  loop_.add_source(streams_);
  loop_.add_source(supervisor_);
  loop_.add_source(scheduler_);
  loop_.add_source(watchdog_);
}

ExitStatus RetryRunner::run_to_completion() {
  run_and_record_error([this] { finish_ = run_attempts(); });
  if (signals_.is_cancelled() || finish_.code == StopCode::deadline) {
    run_and_record_error([this] { terminate_leftover_processes(KillScope::all_attempts); });
  }
  run_and_record_error([this] { tool_session_.finish_run(); });
  run_and_record_error([this] { scheduler_.leave_scope(); });
  finish_run();
  return get_exit_status();
}

Finish RetryRunner::run_attempts() {
  if (!wait_for_fifo_readers()) return {StopCode::deadline};
  if (settings_.selects_profile_automatically) {
    events_.emit_event(Notice{Verbosity::verbose, describe_profiles(settings_.profile_names)});
  }
  if (settings_.has_unrecognized_shell_line) {
    events_.emit_event(Notice{Verbosity::normal,
                              "-a has no effect: it requires simple commands with one known tool"});
  }
  if (const std::string& tool = tool_session_.get_unadapted_tool(); !tool.empty()) {
    events_.emit_event(
        Notice{Verbosity::normal, "cannot adapt a call of " + tool +
                                      ": an HTTP error may go undetected, and a failure may end "
                                      "the run; call it directly by its plain name"});
  }

  Decision decision = scheduler_.request_decision(std::nullopt);
  while (!signals_.is_cancelled()) {
    if (const auto* finish = std::get_if<Finish>(&decision)) return *finish;
    if (const auto* start = std::get_if<Start>(&decision)) {
      decision =
          run_attempt(start->is_last ? AttemptPosition::last : AttemptPosition::intermediate);
    } else {
      decision =
          scheduler_.perform_wait(std::get<Wait>(decision), [this] { return find_forced_stop(); });
    }
  }
  return {StopCode::cancelled};
}

// As with a shell redirection, an output FIFO must have a reader before the command starts. Returns
// false on cancellation or at the deadline.
bool RetryRunner::wait_for_fifo_readers() {
  for (OutputFile* file : files_.list_files()) {
    loop_.run_until([&] { return file->is_open() || signals_.is_cancelled(); },
                    scheduler_.get_deadline());
    if (!file->is_open()) {
      unopened_fifo_ = file;
      return false;
    }
    if (file == files_.get_events_file()) events_.attach_events_file(*file);
  }
  return true;
}

// Runs one attempt and its --on-retry hook, and returns the next step.
Decision RetryRunner::run_attempt(AttemptPosition position) {
  // The command may inherit a descriptor that has pending output, which must be written first.
  if (!delivery_.wait_for_pending_output()) {
    return Finish{signals_.is_cancelled() ? StopCode::cancelled : StopCode::deadline};
  }
  if (const auto code = last_attempt_ ? find_forced_stop() : std::nullopt) return Finish{*code};

  events_.emit_event(AttemptStarted{scheduler_.get_attempt_count()});
  AttemptEnded ended{.number = scheduler_.get_attempt_count(),
                     .start_time = std::chrono::system_clock::now()};
  try {
    ended.outcome = execute_command(position);
  } catch (const std::exception&) {
    // Record the attempt, so that the report lists it.
    ended.outcome = {.command_status = kExitInternalError,
                     .started = false,
                     .duration = std::chrono::system_clock::now() - ended.start_time};
    ended.classification = {.verdict = Verdict::permanent, .explanation = "internal error"};
    ended.next_step = Finish{StopCode::error};
    watchdog_.stop_buffering_timer();
    record_attempt(ended);
    throw;
  }
  ended.classification = classify_outcome(settings_.rules, ended.outcome);
  ended.next_step = decide_after_attempt(ended);

  const auto* wait = std::get_if<Wait>(&ended.next_step);
  if (!streams_.get_plan().shows_failed_stdout) {
    ended.discarded_bytes = delivery_.get_discardable_size();
  } else if (wait != nullptr) {
    delivery_.copy_stdout_to_log([this] { return find_forced_stop().has_value(); });
  }
  record_attempt(ended);

  const Verdict verdict = ended.classification.verdict;
  if (wait == nullptr || verdict == Verdict::success) return ended.next_step;
  // The hook may copy or move the directory that contains a staging directory.
  if (settings_.hooks.on_retry) tool_session_.discard_partial_downloads();
  const auto hook_result =
      hooks_.run_retry_hook(make_hook_context(scheduler_.get_deadline()), verdict, wait->duration);
  if (hook_result == HookRunner::RetryHookResult::abort) return Finish{StopCode::hook};
  return ended.next_step;
}

// Executes the command and the check, and terminates leftover processes where that is required.
Outcome RetryRunner::execute_command(AttemptPosition position) {
  detach_processes();
  streams_.discard_data_sink();

  const std::uint64_t number = scheduler_.get_attempt_count();
  const bool needs_output = settings_.hooks.check || needs_output_on_success(settings_.rules);
  Command command = tool_session_.begin_attempt();
  command.environment = make_environment(number, get_last_status());
  attempt_ = std::make_unique<Attempt>(
      ProcessSpec{.command = std::move(command),
                  .termination = settings_.termination,
                  .timeout = settings_.timeout,
                  .deadline = scheduler_.get_deadline(),
                  .idle_timeout = settings_.streams.idle_timeout,
                  .match_on_success =
                      needs_output ? MatchRequirement::required : MatchRequirement::not_required},
      position, tool_session_.get_stderr_filter(), streams_, supervisor_);
  watchdog_.start_buffering_timer();
  Outcome outcome = attempt_->wait_for_outcome();
  watchdog_.stop_buffering_timer();
  watchdog_.check_retry_blockers();
  tool_session_.end_attempt(outcome);

  SupervisedProcess& process = attempt_->get_process();
  if (const int error_code = process.get_subprocess().get_exec_error();
      error_code != 0 && outcome.started) {
    events_.emit_event(
        Notice{Verbosity::normal, describe_start_failure({settings_.command.front(), error_code})});
  }

  // An exit that follows a signal such as SIGHUP cancels the run, unless it is a final success and
  // there is no --output. A signal handler that exits with status 0 may leave truncated output.
  if (const auto signal = process.find_exit_causing_signal();
      signal && (!is_final_success(settings_, outcome) || settings_.streams.output_file)) {
    signals_.cancel_run(*signal);
    outcome.cancelled = true;
  }

  if (settings_.hooks.check && outcome.started && !outcome.timeout && !outcome.cancelled) {
    outcome.check_status = hooks_.run_check({make_environment(number, outcome.get_status()),
                                             attempt_.get(), scheduler_.get_deadline()});
  }
  tool_session_.check_downloads(outcome);
  if (outcome.timeout || (settings_.kills_leftovers && !outcome.cancelled &&
                          classify_outcome(settings_.rules, outcome).exit_status != 0)) {
    terminate_leftover_processes(KillScope::descendants);
  }
  return outcome;
}

Decision RetryRunner::decide_after_attempt(const AttemptEnded& attempt) {
  const Outcome& outcome = attempt.outcome;
  if (outcome.cancelled) return Finish{StopCode::cancelled};
  if (!outcome.started) return Finish{StopCode::cannot_start};
  if (outcome.check_status && signals_.is_cancelled()) return Finish{StopCode::cancelled};

  const HttpResponse response = settings_.streams.retry_after ? outcome.response : HttpResponse{};
  return scheduler_.request_decision(AttemptResult{attempt.classification.verdict, outcome.duration,
                                                   response.retry_after, find_forced_stop(),
                                                   response.amazon_retry_after});
}

void RetryRunner::record_attempt(const AttemptEnded& attempt) {
  last_attempt_ = attempt;
  events_.emit_event(attempt);
}

void RetryRunner::terminate_leftover_processes(KillScope scope) {
  if (!attempt_) return;
  supervisor_.terminate_leftover_processes(attempt_->get_process(), scope);
  Subprocess& subprocess = attempt_->get_process().get_subprocess();
  const Millis kill_after = settings_.termination.kill_after;
  if (subprocess.consume_kill_flag() && kill_after > Millis{}) {
    events_.emit_event(
        Notice{Verbosity::normal, "sent SIGKILL to the processes that were still running after " +
                                      format_duration(kill_after) + " (--kill-after)"});
  }
  has_surviving_processes_ = subprocess.has_surviving_processes();
}

// Releases the latest attempt and the hooks since then.
void RetryRunner::detach_processes() {
  supervisor_.detach_processes();
  hooks_.release_processes();
  attempt_.reset();
}

// Delivers stdout, emits the last status line, writes the report and runs the --on-give-up hook.
// Each step can fail or be cancelled, which changes the exit status that later steps see.
void RetryRunner::finish_run() {
  run_and_record_error([this] {
    if (!attempt_) return;
    for (const auto& input : streams_.get_inputs()) input->detach();
    delivery_status_ =
        delivery_.deliver_stdout(*attempt_, files_.get_stdout_file(), get_exit_status());
  });

  const ExitStatus exit = get_exit_status();
  const RunEnded end{.stop_code = exit.stop_code,
                     .stop_reason = get_stop_reason(exit.stop_code),
                     .exit_status = exit.status,
                     .elapsed = scheduler_.get_elapsed_time(),
                     .attempt_count = last_attempt_ ? last_attempt_->number : 0,
                     .limiter_wait = scheduler_.get_limiter_wait(),
                     .queue_wait = scheduler_.get_queue_wait(),
                     .store_error = scheduler_.get_last_store_error()};
  events_.emit_event(end);

  const auto flush_output = [this] { delivery_.flush_output(get_exit_status()); };
  const auto run_and_print_error = [&](const std::function<void()>& operation) {
    if (run_and_record_error(operation)) return;
    events_.emit_event(Notice{Verbosity::quiet, internal_error_.value_or("")});
    run_and_record_error(flush_output);
  };
  // The report is written before the hook runs, so that the hook can read it.
  run_and_print_error([&] {
    flush_output();
    if (OutputFile* file = files_.get_report_file(); file != nullptr && file->is_open()) {
      delivery_.write_file(*file, events_.serialize_report(end), get_exit_status());
    }
    events_.check_events_file();
  });
  run_and_print_error([&] {
    if (exit.stop_code != StopCode::success) {
      hooks_.run_give_up_hook(make_hook_context(std::nullopt), exit.stop_code);
    }
    flush_output();
    detach_processes();
  });
}

// Returns a code if no further attempt is possible, whatever the strategy allows.
std::optional<StopCode> RetryRunner::find_forced_stop() const {
  if (has_surviving_processes_) return StopCode::cannot_stop;
  if (streams_.is_reader_closed()) return StopCode::reader_closed;
  if (attempt_ && attempt_->get_stdout_error() != 0) return StopCode::error;
  if (watchdog_.get_retry_blocker()) return StopCode::committed;
  return std::nullopt;
}

// Returns the status with which the run would exit now.
ExitStatus RetryRunner::get_exit_status() const {
  RunSummary summary{.stop_code = finish_.code,
                     .cancel_signals = signals_.get_cancel_signals(),
                     .delivery_status = delivery_status_,
                     .has_output_file = settings_.streams.output_file.has_value(),
                     .has_surviving_processes = has_surviving_processes_,
                     .has_internal_error = internal_error_.has_value()};
  if (last_attempt_) {
    summary.last_outcome = last_attempt_->outcome;
    summary.classification = last_attempt_->classification;
  }
  return compute_exit_status(summary);
}

// Collects the data that explains `code`.
StopReason RetryRunner::get_stop_reason(StopCode code) const {
  std::optional<stop::ProcessesSurvived> surviving_processes;
  if (has_surviving_processes_) surviving_processes = {.has_procfs = proc::is_usable()};

  if (code == StopCode::error && internal_error_) return stop::InternalError{*internal_error_};
  if (code == StopCode::cancelled) {
    assert(signals_.is_cancelled());
    return stop::Cancelled{signals_.get_cancel_signals().front(), surviving_processes};
  }
  if (code == StopCode::cannot_stop && surviving_processes) return *surviving_processes;
  if (code == StopCode::cannot_start && attempt_) {
    return stop::StartFailed{settings_.command.front(),
                             attempt_->get_process().get_subprocess().get_exec_error()};
  }
  if (const auto& blocker = watchdog_.get_retry_blocker(); code == StopCode::committed && blocker) {
    return *blocker;
  }
  if (code == StopCode::deadline || code == StopCode::retry_after) {
    if (unopened_fifo_ != nullptr)
      return stop::FifoWithoutReader{unopened_fifo_->get_display_name()};
    if (finish_.rejected_wait) return stop::WaitRejected{*finish_.rejected_wait};
  }
  return {};
}

std::vector<std::string> RetryRunner::make_environment(std::uint64_t attempt_number,
                                                       std::optional<int> last_status) const {
  return make_attempt_environment(identity_,
                                  {attempt_number, settings_.strategy.max_attempts, last_status});
}

HookContext RetryRunner::make_hook_context(std::optional<Instant> deadline) const {
  return {make_environment(last_attempt_ ? last_attempt_->number : 0, get_last_status()),
          attempt_.get(), deadline};
}

std::optional<int> RetryRunner::get_last_status() const {
  return last_attempt_ ? std::optional{last_attempt_->outcome.get_status()} : std::nullopt;
}

// Calls `operation`. If it throws, records the message as an internal error and returns false.
bool RetryRunner::run_and_record_error(const std::function<void()>& operation) {
  try {
    operation();
    return true;
  } catch (const std::exception& error) {
    internal_error_ = error.what();
    return false;
  }
}

}  // namespace retry
