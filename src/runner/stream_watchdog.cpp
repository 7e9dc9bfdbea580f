#include "runner/stream_watchdog.h"

#include <algorithm>

#include "report/messages.h"

namespace retry {

namespace {

constexpr std::chrono::seconds kBufferingWarningDelay{10};

}  // namespace

void StreamWatchdog::start_buffering_timer() {
  if (warning_ != BufferingWarning::never) warning_time_ = Clock::now() + kBufferingWarningDelay;
}

void StreamWatchdog::handle_events(const Poller& /*poller*/) {
  check_retry_blockers();
  if (has_expired(warning_time_)) check_buffering();
}

void StreamWatchdog::check_retry_blockers() {
  const auto blocker = streams_.enforce_retry_blockers();
  if (!blocker || retry_blocker_) return;
  retry_blocker_ = blocker;
  events_.emit_event(Notice{blocker->is_on_live_stream() ? Verbosity::verbose : Verbosity::normal,
                            "retries disabled: " + describe_retry_blocker(*blocker)});
}

// If the input is starved while stdout is buffered, the caller may be waiting for that output
// before it sends more input, which is a deadlock.
void StreamWatchdog::check_buffering() {
  start_buffering_timer();
  OutputSink* const sink = streams_.get_data_sink();
  if (sink == nullptr || sink->get_buffered_size() == 0) return;
  if (warning_ == BufferingWarning::if_input_is_starved &&
      std::ranges::none_of(streams_.get_inputs(), &Input::is_starved)) {
    return;
  }
  warning_ = BufferingWarning::never;
  stop_buffering_timer();
  events_.emit_event(Notice{Verbosity::normal,
                            "stdout is buffered until the attempt ends; --stdout live streams it"});
}

}  // namespace retry
