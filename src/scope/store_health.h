#pragma once

#include <string>

#include "util/clock.h"
#include "util/duration.h"

namespace retry {

// Tracks the failures of a store and determines when it may be called again.
class StoreHealth {
 public:
  enum class State {
    available,
    // A call failed, but the request is repeated at a fixed interval until the store timeout.
    retrying,
    // The run uses local state, and tries the store again after an exponential backoff.
    unavailable,
  };

  // `retry_interval` applies in State::retrying, and `initial_backoff` in State::unavailable.
  StoreHealth(Millis retry_interval, Millis initial_backoff)
      : retry_interval_(retry_interval), initial_backoff_(initial_backoff) {}

  void mark_available() { state_ = State::available; }
  // Enters State::retrying because of the error message `cause`. The store must not be unavailable.
  void mark_retrying(std::string cause, Instant now);
  // Enters State::unavailable, or doubles the backoff if that is already the state.
  void mark_unavailable(Instant now);

  bool is_retrying() const { return state_ == State::retrying; }
  bool is_unavailable() const { return state_ == State::unavailable; }
  bool is_call_allowed(Instant now) const {
    return state_ == State::available || now >= retry_time_;
  }

  // Returns the earliest time of the next call. The store must not be available.
  Instant get_retry_time() const;
  // Returns the latest argument of mark_retrying(). The state must be State::retrying.
  const std::string& get_failure_cause() const;

 private:
  Millis retry_interval_;
  Millis initial_backoff_;
  State state_ = State::available;
  Millis backoff_{};
  Instant retry_time_;
  std::string failure_cause_;
};

}  // namespace retry
