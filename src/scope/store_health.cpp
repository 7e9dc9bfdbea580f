#include "scope/store_health.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace retry {
namespace {

constexpr Millis kMaxStoreBackoff = std::chrono::seconds{30};

}  // namespace

void StoreHealth::mark_retrying(std::string cause, Instant now) {
  assert(!is_unavailable());
  state_ = State::retrying;
  failure_cause_ = std::move(cause);
  retry_time_ = add_duration(now, retry_interval_);
}

void StoreHealth::mark_unavailable(Instant now) {
  backoff_ = is_unavailable() ? std::min(2 * backoff_, kMaxStoreBackoff) : initial_backoff_;
  state_ = State::unavailable;
  retry_time_ = add_duration(now, backoff_);
}

Instant StoreHealth::get_retry_time() const {
  assert(state_ != State::available);
  return retry_time_;
}

const std::string& StoreHealth::get_failure_cause() const {
  assert(is_retrying());
  return failure_cause_;
}

}  // namespace retry
