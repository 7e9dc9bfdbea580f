#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "backoff/adaptive_limiter.h"

namespace retry {

// The state of the retry budget. It stores the spent tokens rather than the remaining ones, so that
// a new budget is full for any capacity.
struct Budget {
  // The --budget of the last run that changed `spent_tokens`. Used only for display.
  std::int64_t capacity = 0;
  std::int64_t spent_tokens = 0;

  bool operator==(const Budget&) const = default;
};

// The state of outage detection and probe scheduling (--coordinate).
struct Outage {
  // The IDs of up to kOutageRunThreshold runs that have failed since the last success.
  std::vector<std::uint64_t> failed_runs{};
  Millis last_probe_time{};
  std::uint64_t last_probe_run_id = 0;
  // The IDs of up to kFirstAttemptDelayThreshold runs that have failed and not yet given up.
  std::vector<std::uint64_t> retrying_runs{};
  Millis reserved_probe_time{};  // The time of the last probe that a waiting run has reserved.
  Millis up_until{};             // One probe interval after the last success.
  // The time of the last probe that a first attempt has executed or reserved.
  Millis first_attempt_probe_time{};

  bool operator==(const Outage&) const = default;
};

// The number of distinct runs that must fail before the scope is down.
inline constexpr std::size_t kOutageRunThreshold = 3;
// The number of retrying runs from which first attempts are delayed. It exceeds
// kOutageRunThreshold, so that three jobs that fail for unrelated reasons never delay a healthy
// job.
inline constexpr std::size_t kFirstAttemptDelayThreshold = kOutageRunThreshold + 1;

// The state of the circuit breaker. `open_until` is std::nullopt while it is closed.
struct Breaker {
  std::uint64_t failure_count = 0;
  std::optional<Millis> open_until{};
  Millis cooldown{};
  std::uint64_t close_count = 0;

  bool operator==(const Breaker&) const = default;
};

// A pause of the whole scope, requested by a server hint that was received at `hint_time`.
struct Pause {
  Millis hint_time{};
  Millis end_time{};

  bool operator==(const Pause&) const = default;
};

// A run that holds a slot, or waits for a slot or a start time.
struct QueueEntry {
  // An entry is `notified` if it has been assigned a slot but its attempt has not started.
  enum class State { waiting, notified, running };

  std::uint64_t run_id = 0;
  std::chrono::seconds lease_expiry{};
  std::uint64_t concurrency = 0;  // The run's --concurrency, or 0 if it waits only for --rate.
  State state = State::waiting;

  bool operator==(const QueueEntry&) const = default;
};

inline constexpr std::size_t kMaxQueueLength = 2000;

// The state of --concurrency and --rate.
struct Queue {
  std::vector<QueueEntry> entries{};        // In order of arrival.
  std::optional<Millis> last_start_time{};  // The latest reserved start time.
  Millis start_interval{};                  // The --rate interval of the run that reserved it.

  bool operator==(const Queue&) const = default;
};

// The data that the runs of a scope share, with one member for each gate. All times are values of
// `age` rather than clock readings, so a backward clock step cannot reorder them.
struct ScopeState {
  Millis age{};
  Budget budget{};
  AdaptiveLimiter limiter{};
  Outage outage{};
  Breaker breaker{};
  Pause pause{};
  Queue queue{};

  bool operator==(const ScopeState&) const = default;
};

inline Millis get_remaining_pause(const ScopeState& scope_state) {
  return std::max(Millis{}, scope_state.pause.end_time - scope_state.age);
}

// Returns true during an outage. Failures within one probe interval of a success, such as those
// that a rate limit causes, are not an outage.
inline bool is_down(const ScopeState& scope_state) {
  return scope_state.outage.failed_runs.size() >= kOutageRunThreshold &&
         scope_state.age >= scope_state.outage.up_until;
}

}  // namespace retry
