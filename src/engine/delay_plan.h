#pragma once

#include <cstdint>
#include <vector>

#include "engine/strategy.h"

namespace retry {

// The number of delays in the plan of a strategy without an attempt limit.
inline constexpr std::uint64_t kUnboundedPlanDelayCount = 20;

// The maximum number of delays that --plan accepts.
inline constexpr std::uint64_t kMaxPlannedDelayCount = 1'000'000;

// The range of one delay over all random values.
struct PlannedDelay {
  Millis min{};
  Millis max{};
  Millis sample{};  // The delay for the seed that was passed to make_delay_plan().
};

// The sequence of delays that --plan prints.
struct DelayPlan {
  // The limit that ends the sequence, or its truncation at kUnboundedPlanDelayCount delays.
  enum class EndReason { attempts, deadline, budget, truncated };

  std::vector<PlannedDelay> delays{};
  Millis total_min{};
  Millis total_max{};
  EndReason end_reason = EndReason::truncated;
};

// Returns the delays of a run with local state in which every attempt fails immediately. It calls
// decide_next_step() as a real run does, with the jitter generator initialized from `seed`.
DelayPlan make_delay_plan(Strategy strategy, std::uint64_t seed);

}  // namespace retry
