#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <vector>

#include "os/poller.h"

namespace retry {

// The only event loop of a run. Whatever the run is waiting for, each iteration handles the events
// of every source: it transfers stream data, reaps children and routes signals. No source blocks.
class EventLoop {
 public:
  // `source` must have the methods register_events(Poller&) and handle_events(const Poller&), and
  // must outlive the loop's last iteration. Sources are called in the order of their addition.
  template <class Source>
  void add_source(Source& source) {
    sources_.push_back({[&source](Poller& poller) { source.register_events(poller); },
                        [&source](const Poller& poller) { source.handle_events(poller); }});
  }

  // Blocks until there is an event or `deadline` is reached, and handles all events.
  void run_once(std::optional<Instant> deadline);

  // Handles the pending events without blocking.
  void poll_once() { run_once(Clock::now()); }

  // Iterates until `predicate` is true or the deadline is reached, and returns whether it is true.
  // `get_deadline` is called before each iteration, and returns std::nullopt for no deadline.
  template <std::predicate Predicate, std::invocable DeadlineGetter>
  bool run_until(Predicate predicate, DeadlineGetter get_deadline) {
    while (!predicate()) {
      const std::optional<Instant> deadline = get_deadline();
      if (has_expired(deadline)) return false;
      run_once(deadline);
    }
    return true;
  }

  // Like the overload above, with a fixed `deadline`.
  template <std::predicate Predicate>
  bool run_until(Predicate predicate, std::optional<Instant> deadline = std::nullopt) {
    return run_until(predicate, [deadline] { return deadline; });
  }

 private:
  struct EventSource {
    std::function<void(Poller&)> register_events;
    std::function<void(const Poller&)> handle_events;
  };

  Poller poller_;
  std::vector<EventSource> sources_;
};

}  // namespace retry
