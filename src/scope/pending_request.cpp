#include "scope/pending_request.h"

#include <cassert>

namespace retry {
namespace {

// The store timeout is counted in this many intervals, so a suspension by SIGTSTP consumes at most
// one and is not mistaken for an unresponsive store.
constexpr int kTimeoutIntervalCount = 4;

}  // namespace

void PendingRequest::start(const Request& request, Instant now) {
  state_ = State::waiting;
  request_ = request;
  ++sequence_number_;
  remaining_interval_count_ = kTimeoutIntervalCount;
  start_interval(now);
}

void PendingRequest::update_timeout(Instant now) {
  if (state_ != State::waiting || now < interval_end_time_) return;
  if (--remaining_interval_count_ > 0) {
    start_interval(now);
  } else {
    state_ = State::timed_out;
  }
}

void PendingRequest::mark_completed() {
  assert(state_ != State::completed);
  state_ = State::completed;
}

std::optional<Instant> PendingRequest::get_update_time() const {
  return state_ == State::waiting ? std::optional{interval_end_time_} : std::nullopt;
}

void PendingRequest::start_interval(Instant now) {
  interval_end_time_ = add_duration(now, timeout_ / kTimeoutIntervalCount);
}

}  // namespace retry
