#pragma once

#include <optional>

#include "engine/decision.h"
#include "os/poller.h"

namespace retry {

// A run's wait for a notification from its store, between a response and the next request.
class Subscription {
 public:
  // A result of Store::listen() that was obtained before the latest request was submitted, so that
  // it reports every notification since the response.
  struct Listener {
    Topic topic;
    int fd;
  };

  enum class State {
    idle,
    connecting,  // The run waits for a topic for which it has no Listener.
    listening,   // The run waits for the descriptor of its Listener.
    notified,    // The run should submit another request.
  };

  // Returns to State::idle and discards the Listener. The topic is retained.
  void reset();
  // Sets the Listener that came with a response. The state must be State::idle.
  void set_listener(Listener listener);
  // Starts to wait for a notification on `topic`.
  void subscribe(Topic topic);
  // Enters State::notified if the run is waiting for a notification.
  void notify_subscriber();

  State get_state() const { return state_; }
  // Returns the latest argument of subscribe(), or std::nullopt if it was never called.
  std::optional<Topic> get_topic() const { return topic_; }

  void register_events(Poller& poller) const;
  void handle_events(const Poller& poller);

 private:
  State state_ = State::idle;
  std::optional<Topic> topic_;
  std::optional<Topic> listener_topic_;
  int listener_fd_ = -1;
};

}  // namespace retry
