#include "runner/event_dispatcher.h"

#include "os/environment.h"
#include "report/messages.h"

namespace retry {

EventDispatcher::EventDispatcher(const Settings& settings, const RunIdentity& identity,
                                 StreamSet& streams, const FileInfo& stderr_info)
    : streams_(streams),
      verbosity_(settings.verbosity),
      is_terminal_(stderr_info.kind == FileKind::terminal &&
                   get_environment_variable("TERM") != "dumb"),
      label_{identity.run_id, settings.message, get_program_name(settings.command.front()),
             settings.strategy.backoff.policy->name},
      status_lines_({.label = label_.name.value_or(label_.program),
                     .verbosity = verbosity_,
                     .uses_color = is_terminal_ && !get_environment_variable("NO_COLOR"),
                     .github_annotations = settings.emits_github_annotations},
                    settings.strategy, make_log_writer(), [&streams](std::string_view text) {
                      streams.get_log_sink().get_writer().write(text);
                    }) {
  if (settings.report_path) report_.emplace(label_);
}

void EventDispatcher::attach_events_file(const OutputFile& file) {
  events_writer_ = &streams_.add_writer(file.get_fd());
  events_file_ = &file;
}

void EventDispatcher::check_events_file() const {
  if (events_writer_ != nullptr && events_writer_->get_error_code() != 0) {
    throw events_file_->make_write_error(events_writer_->get_error_code());
  }
}

void EventDispatcher::emit_event(const Event& event) {
  if (events_writer_ != nullptr) {
    events_writer_->write(format_event_lines(label_, event, std::chrono::system_clock::now()));
  }
  std::visit([this](const auto& alternative) { status_lines_.handle_event(alternative); }, event);
  if (const auto* attempt = std::get_if<AttemptEnded>(&event); attempt != nullptr && report_) {
    report_->add_attempt(*attempt);
  }
}

Countdown EventDispatcher::create_countdown(const Wait& wait, Instant end_time) const {
  const bool is_visible = is_terminal_ && verbosity_ != Verbosity::quiet &&
                          !streams_.get_log_sink().is_buffered() &&
                          wait.cause != Wait::Cause::queue;
  return {end_time, is_visible, make_log_writer()};
}

std::string EventDispatcher::serialize_report(const RunEnded& end) const {
  return report_ ? report_->serialize(end) : "";
}

TextWriter EventDispatcher::make_log_writer() const {
  return [&streams = streams_](std::string_view text) { streams.get_log_sink().write(text); };
}

}  // namespace retry
