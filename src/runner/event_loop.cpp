#include "runner/event_loop.h"

namespace retry {

void EventLoop::run_once(std::optional<Instant> deadline) {
  poller_.clear();
  poller_.add_deadline(deadline);
  for (const EventSource& source : sources_) source.register_events(poller_);
  value_or_throw(poller_.wait());
  for (const EventSource& source : sources_) source.handle_events(poller_);
}

}  // namespace retry
