#pragma once

#include <optional>

#include "io/stream_set.h"
#include "runner/event_dispatcher.h"

namespace retry {

// Checks the streams after each iteration of the event loop. It records the first retry blocker,
// and warns once if stdout stays buffered for a long time.
class StreamWatchdog {
 public:
  StreamWatchdog(StreamSet& streams, EventDispatcher& events)
      : streams_(streams), events_(events), warning_(streams.get_plan().buffering_warning) {}

  // The timer for the buffering warning runs only during an attempt.
  void start_buffering_timer();
  void stop_buffering_timer() { warning_time_.reset(); }

  void register_events(Poller& poller) const { poller.add_deadline(warning_time_); }
  void handle_events(const Poller& poller);

  // Call this after moving stream data outside the event loop.
  void check_retry_blockers();
  const std::optional<RetryBlocker>& get_retry_blocker() const { return retry_blocker_; }

 private:
  void check_buffering();

  StreamSet& streams_;
  EventDispatcher& events_;
  BufferingWarning warning_;
  std::optional<Instant> warning_time_;
  std::optional<RetryBlocker> retry_blocker_;
};

}  // namespace retry
