#include "runner/attempt.h"

#include <array>
#include <cassert>

namespace retry {

Attempt::Attempt(ProcessSpec spec, AttemptPosition position, StderrFilter* stderr_filter,
                 StreamSet& streams, ProcessSupervisor& supervisor)
    : streams_(streams),
      supervisor_(supervisor),
      stdout_sink_(streams.open_stdout_sink(position)),
      stdout_file_(stdout_sink_.get_buffer_fd()) {
  stdout_monitor_ = streams.create_monitor(kStdout, matches_);
  stderr_monitor_ = streams.create_monitor(kStderr, matches_);
  assert(stderr_filter == nullptr || (stderr_monitor_ && !streams.get_plan().shares_pipe));
  if (stderr_monitor_) stderr_monitor_->set_filter(stderr_filter);
  connect_outputs(spec);
  for (const auto& input : streams.get_inputs()) {
    input->begin_attempt(position, spec.command.redirects);
  }
  process_ = supervisor.start_process(std::move(spec));
}

// A stream gets a pipe only if it is spooled or monitored. Otherwise the command inherits it, or
// writes to the buffer file directly.
void Attempt::connect_outputs(ProcessSpec& spec) {
  const StreamPlan& plan = streams_.get_plan();
  OutputSink& log_sink = streams_.get_log_sink();
  Redirects& redirects = spec.command.redirects;
  if (stdout_file_) {
    for (const int fd : plan.stdout_fds) {
      redirects.push_back({value_or_throw(duplicate_descriptor(*stdout_file_)), fd});
    }
  }

  const bool pipes_stdout =
      !stdout_file_ && (plan.stdout_plan.is_monitored || stdout_sink_.is_buffered());
  const bool pipes_stderr = plan.stderr_plan.is_monitored || log_sink.is_buffered();
  if (plan.shares_pipe && pipes_stdout && pipes_stderr) {
    spec.pumps.emplace_back(log_sink, stdout_monitor_.get(), std::array{kStdout, kStderr},
                            redirects);
    return;
  }
  if (pipes_stdout) {
    spec.pumps.emplace_back(stdout_sink_, stdout_monitor_.get(), plan.stdout_fds, redirects);
  }
  if (pipes_stderr) {
    spec.pumps.emplace_back(log_sink, stderr_monitor_.get(), std::array{kStderr}, redirects);
  }
}

Outcome Attempt::wait_for_outcome() {
  // A buffer file is matched only after the exit, because the command may seek in it.
  const bool monitors_file = stdout_file_ && stdout_monitor_;
  supervisor_.wait_for_exit(*process_, [this, monitors_file] {
    return monitors_file && !process_->get_outcome().cancelled &&
           stdout_monitor_->process_file_chunk(stdout_file_.value_or(-1));
  });
  if (monitors_file) stdout_monitor_->finish_stream(process_->get_match_requirement());

  process_->finalize_outcome();
  buffer_error_code_ = get_error_code(stdout_sink_.check_buffer_space());
  for (const auto& input : streams_.get_inputs()) input->end_attempt();

  Outcome outcome = process_->get_outcome();
  outcome.matched_rules = matches_.matched_rules;
  outcome.response = matches_.response_parser.get_response(std::chrono::system_clock::now());
  return outcome;
}

const OutputCapture& Attempt::get_capture(int fd) const {
  const auto& monitor = fd == kStdout ? stdout_monitor_ : stderr_monitor_;
  assert(monitor != nullptr);
  const auto& capture = monitor->get_capture();
  assert(capture.has_value());
  return *capture;
}

int Attempt::get_stdout_error() const {
  if (buffer_error_code_ != 0) return buffer_error_code_;
  const Writer& writer = stdout_sink_.get_writer();
  const bool uses_writer = stdout_file_ || process_->has_written_to_stdout_pipe();
  return uses_writer && writer.has_lost_data() ? writer.get_error_code() : 0;
}

}  // namespace retry
