#include "io/stream_set.h"

#include <algorithm>
#include <cassert>

#include "io/input/file_input.h"
#include "io/input/pipe_input.h"
#include "io/output/sink_factory.h"

namespace retry {

StreamSet::StreamSet(const StreamOptions& options, const Rules& rules,
                     const InheritedDescriptors& descriptors, OutputFile* output_file)
    : plan_(plan_streams(options, rules, descriptors)),
      spool_limit_(options.max_spool),
      output_file_(output_file),
      stdout_patterns_(plan_.stdout_plan.patterns),
      stderr_patterns_(plan_.stderr_plan.patterns) {
  if (options.has_user_patterns) {
    get_patterns(kStdout).compile();
    get_patterns(kStderr).compile();
  }

  Writer& stderr_writer = writers_.emplace_back(kStderr, descriptors.stderr_info.kind);
  log_sink_ = make_output_sink(plan_.stderr_plan.route, {stderr_writer, kStderr, spool_limit_});
  stdout_writer_ = plan_.shares_sink
                       ? &stderr_writer
                       : &writers_.emplace_back(kStdout, descriptors.stdout_info.kind);

  for (const InputSource& source : plan_.replayed_inputs) {
    if (source.info.kind == FileKind::regular) {
      inputs_.push_back(std::make_unique<FileInput>(source.fds));
    } else {
      inputs_.push_back(std::make_unique<PipeInput>(source.fds, source.info.kind, spool_limit_));
    }
  }
}

OutputSink& StreamSet::open_stdout_sink(AttemptPosition position) {
  if (plan_.shares_sink) return *log_sink_;
  if (!stdout_sink_) {
    stdout_sink_ =
        make_output_sink(plan_.stdout_plan.route, {.writer = *stdout_writer_,
                                                   .stream_fd = kStdout,
                                                   .limit = spool_limit_,
                                                   .output_file = output_file_,
                                                   .position = position,
                                                   .is_monitored = plan_.stdout_plan.is_monitored});
  }
  return *stdout_sink_;
}

OutputSink* StreamSet::get_data_sink() const {
  return is_log_route(plan_.stdout_plan.route) ? nullptr : stdout_sink_.get();
}

void StreamSet::discard_data_sink() {
  if (get_data_sink() != nullptr) std::exchange(stdout_sink_, nullptr)->discard();
}

void StreamSet::commit_logs() {
  if (stdout_sink_ && is_log_route(plan_.stdout_plan.route))
    stdout_sink_->commit(RunResult::failure);
  log_sink_->commit(RunResult::failure);
}

std::unique_ptr<OutputMonitor> StreamSet::create_monitor(int fd, MatchState& matches) {
  assert(fd == kStdout || fd == kStderr);
  const OutputPlan& output = fd == kStdout ? plan_.stdout_plan : plan_.stderr_plan;
  if (output.patterns.empty() && !output.is_captured) return nullptr;
  auto monitor = std::make_unique<OutputMonitor>(get_patterns(fd), matches);
  if (output.is_captured) monitor->enable_capture(spool_limit_);
  return monitor;
}

Writer& StreamSet::add_writer(int fd) {
  return writers_.emplace_back(fd, value_or_throw(stat_file(fd)).kind);
}

void StreamSet::register_events(Poller& poller) const {
  for (const auto& input : inputs_) input->register_events(poller);
  if (plan_.stops_on_reader_close && stdout_writer_->get_error_code() == 0) {
    poller.add_descriptor(kStdout, PollEvent::hangup);
  }
  for (const Writer& writer : writers_) writer.register_events(poller);
}

void StreamSet::handle_events(const Poller& poller) {
  for (const auto& input : inputs_) input->handle_events(poller);
  if (plan_.stops_on_reader_close && poller.get_readiness(kStdout).has_hangup) {
    stdout_writer_->set_error(EPIPE);
  }
  for (Writer& writer : writers_) {
    if (writer.handle_events(poller)) record_activity();
  }
}

void StreamSet::poll_stdout_reader() {
  if (plan_.stops_on_reader_close && poll_now(kStdout, PollEvent::hangup)) {
    stdout_writer_->set_error(EPIPE);
  }
}

bool StreamSet::has_pending_output() const {
  return std::ranges::any_of(writers_, &Writer::has_pending_output);
}

void StreamSet::abandon_pending_output() {
  for (Writer& writer : writers_) {
    if (writer.has_pending_output()) writer.set_error(ETIMEDOUT);
  }
}

std::optional<RetryBlocker> StreamSet::enforce_retry_blockers() {
  std::optional<RetryBlocker> blocker = find_log_blocker();
  if (blocker) commit_logs();

  OutputSink* const data_sink = get_data_sink();
  if (!blocker && data_sink != nullptr) blocker = data_sink->get_retry_blocker();
  for (const auto& input : inputs_) {
    if (!blocker) blocker = input->get_retry_blocker();
  }
  if (!blocker) return std::nullopt;

  if (data_sink != nullptr) data_sink->commit(RunResult::unknown);
  for (const auto& input : inputs_) input->disable_replay();
  return blocker;
}

Error StreamSet::make_stdout_error(int error_code) const {
  if (output_file_ != nullptr) return output_file_->make_write_error(error_code);
  return Error{"cannot write", "stdout", error_code};
}

// Equal pattern lists share one PatternSet, so that they are compiled once.
PatternSet& StreamSet::get_patterns(int fd) {
  return fd == kStdout || plan_.stdout_plan.patterns == plan_.stderr_plan.patterns
             ? stdout_patterns_
             : stderr_patterns_;
}

std::optional<RetryBlocker> StreamSet::find_log_blocker() const {
  if (const auto blocker = log_sink_->get_retry_blocker()) return blocker;
  if (!stdout_sink_ || !is_log_route(plan_.stdout_plan.route)) return std::nullopt;
  return stdout_sink_->get_retry_blocker();
}

}  // namespace retry
