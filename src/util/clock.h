#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

namespace retry {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

// Returns `start` + `duration`, rounded up to the resolution of the clock.
template <class Duration>
Instant add_duration(Instant start, Duration duration) {
  return start + std::chrono::ceil<Clock::duration>(duration);
}

// Returns false if `deadline` is std::nullopt.
inline bool has_expired(std::optional<Instant> deadline) {
  return deadline && Clock::now() >= *deadline;
}

// Returns the earlier of two deadlines, where std::nullopt means no deadline.
inline std::optional<Instant> pick_earlier(std::optional<Instant> left,
                                           std::optional<Instant> right) {
  return left && right ? std::min(left, right) : std::max(left, right);
}

}  // namespace retry
