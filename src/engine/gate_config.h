#pragma once

#include <cstdint>
#include <optional>

#include "util/duration.h"

namespace retry {

inline constexpr std::uint64_t kMaxConcurrency = 1000;

// The settings of --budget, --retry-cost and --throttle-cost, in tokens.
struct BudgetConfig {
  std::int64_t capacity = 0;
  std::int64_t retry_cost = 5;
  std::int64_t throttle_cost = 5;
};

// The breaker opens for `cooldown` after `threshold` consecutive failures.
struct BreakerConfig {
  std::uint64_t threshold = 0;
  Millis cooldown{};
};

// The gates that a run has enabled, and their settings. std::nullopt disables a gate.
struct GateConfig {
  bool is_shared = false;  // True if other runs use the same scope state.
  std::optional<BudgetConfig> budget{};
  bool is_adaptive = false;
  std::optional<Millis> probe_interval{};  // Set by --coordinate.
  std::optional<BreakerConfig> breaker{};
  std::optional<Millis> start_interval{};  // The time between two starts under --rate.
  std::optional<std::uint64_t> concurrency{};

  // Returns true if a gate that checks admission is enabled. The budget only checks retries.
  bool can_delay_attempt() const {
    return is_adaptive || probe_interval || breaker || start_interval || concurrency;
  }
};

}  // namespace retry
