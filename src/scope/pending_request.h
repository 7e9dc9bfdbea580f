#pragma once

#include <cstdint>
#include <optional>

#include "engine/request.h"
#include "util/clock.h"

namespace retry {

// The latest request of a run, and the store timeout while that request has no response.
class PendingRequest {
 public:
  enum class State {
    completed,  // There is no request, or it has a response.
    waiting,    // The request waits for a response from the store.
    timed_out,  // The store timeout has expired, and the request needs a local response.
  };

  explicit PendingRequest(Millis timeout) : timeout_(timeout) {}

  // Replaces the latest request with `request` and starts the timeout.
  void start(const Request& request, Instant now);
  // Advances the timeout to `now`, which may change the state to State::timed_out.
  void update_timeout(Instant now);
  void mark_completed();

  State get_state() const { return state_; }
  const Request& get_request() const { return request_; }
  // Returns a number that identifies the latest request. The first request has the number 1.
  std::uint64_t get_sequence_number() const { return sequence_number_; }
  // Returns the time at which update_timeout() is next due, or std::nullopt unless State::waiting.
  std::optional<Instant> get_update_time() const;

 private:
  void start_interval(Instant now);

  Millis timeout_;
  State state_ = State::completed;
  Request request_;
  std::uint64_t sequence_number_ = 0;
  int remaining_interval_count_ = 0;
  Instant interval_end_time_;
};

}  // namespace retry
