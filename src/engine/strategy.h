#pragma once

#include <cstdint>
#include <optional>

#include "backoff/backoff.h"
#include "engine/gate_config.h"

namespace retry {

// A policy with its resolved parameters, the run's limits and the gate configuration. It is
// constant during a run.
struct Strategy {
  Backoff backoff{};
  std::optional<std::uint64_t> max_attempts{};  // std::nullopt means unlimited.
  std::optional<Millis> deadline{};             // Relative to the start of the run.
  std::optional<Millis> reset_after{};  // An attempt of at least this duration resets the backoff.
  std::uint64_t required_success_count =
      1;  // The number of consecutive successes that ends the run.
  Millis max_retry_after = std::chrono::minutes{15};  // The maximum server hint to honor.
  GateConfig gate_config{};
};

}  // namespace retry
