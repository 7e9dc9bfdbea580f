#include "backoff/random.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace retry {
namespace {

constexpr std::uint64_t kMultiplier = 0x5DEECE66D;
constexpr std::uint64_t kIncrement = 11;
constexpr unsigned kStateBits = 48;
constexpr std::uint64_t kStateMask = (std::uint64_t{1} << kStateBits) - 1;

}  // namespace

JavaRandom JavaRandom::create_from_seed(std::uint64_t seed) {
  JavaRandom random;
  random.state_ = (seed ^ kMultiplier) & kStateMask;
  return random;
}

JavaRandom JavaRandom::create_from_mixed_seed(std::uint64_t seed) {
  // One step of SplitMix64.
  seed += 0x9E3779B97F4A7C15;
  seed = (seed ^ (seed >> 30U)) * 0xBF58476D1CE4E5B9;
  seed = (seed ^ (seed >> 27U)) * 0x94D049BB133111EB;
  return create_from_seed(seed ^ (seed >> 31U));
}

double JavaRandom::next_double() {
  const std::uint64_t high = generate_bits(26);
  const std::uint64_t low = generate_bits(27);
  return static_cast<double>((high << 27U) + low) * 0x1p-53;
}

std::uint64_t JavaRandom::generate_bits(unsigned bit_count) {
  assert(bit_count <= kStateBits);
  state_ = (state_ * kMultiplier + kIncrement) & kStateMask;
  return state_ >> (kStateBits - bit_count);
}

double scale_to_integer_range(double low, double high, double random_value) {
  assert(random_value >= 0 && random_value <= kMaxRandomValue);
  if (high <= low) return low;
  return std::min(high, low + std::floor(random_value * (high - low + 1)));
}

}  // namespace retry
