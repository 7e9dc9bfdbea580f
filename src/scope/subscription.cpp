#include "scope/subscription.h"

#include <cassert>

namespace retry {

void Subscription::reset() {
  state_ = State::idle;
  listener_topic_.reset();
}

void Subscription::set_listener(Listener listener) {
  assert(state_ == State::idle);
  listener_topic_ = listener.topic;
  listener_fd_ = listener.fd;
}

void Subscription::subscribe(Topic topic) {
  topic_ = topic;
  if (state_ == State::notified) return;
  state_ = listener_topic_ == topic ? State::listening : State::connecting;
}

void Subscription::notify_subscriber() {
  if (state_ != State::idle) state_ = State::notified;
}

void Subscription::register_events(Poller& poller) const {
  if (state_ == State::listening) poller.add_descriptor(listener_fd_, PollEvent::readable);
}

void Subscription::handle_events(const Poller& poller) {
  // The descriptor remains ready, so polling it again would make the event loop spin.
  if (state_ == State::listening && poller.get_readiness(listener_fd_)) state_ = State::notified;
}

}  // namespace retry
