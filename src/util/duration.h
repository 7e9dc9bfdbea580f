#pragma once

#include <chrono>
#include <limits>

namespace retry {

// The type of every duration and time offset in the backoff formulas. A double does not wrap on
// overflow, represents whole milliseconds exactly, and is the type that most SDKs compute in.
using Millis = std::chrono::duration<double, std::milli>;

inline constexpr Millis kUnlimited{std::numeric_limits<double>::infinity()};

// The maximum finite duration. Twice this value fits in the 64-bit nanosecond count of a clock.
inline constexpr Millis kMaxDuration = std::chrono::days{36500};

}  // namespace retry
