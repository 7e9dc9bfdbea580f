#pragma once

#include <cstdint>

namespace retry {

// The maximum value that JavaRandom::next_double() can return.
inline constexpr double kMaxRandomValue = 1.0 - 0x1p-53;

// The linear congruential generator that java.util.Random specifies, so that a seed produces the
// same delays as it does in a Java client.
class JavaRandom {
 public:
  // Equivalent to `new java.util.Random(seed)`.
  static JavaRandom create_from_seed(std::uint64_t seed);

  // Hashes `seed` first, because java.util.Random returns almost equal first values for consecutive
  // seeds.
  static JavaRandom create_from_mixed_seed(std::uint64_t seed);

  // Returns a uniformly distributed value in [0, 1), as Random.nextDouble() does.
  double next_double();

 private:
  // Advances the state and returns its `bit_count` most significant bits.
  std::uint64_t generate_bits(unsigned bit_count);

  std::uint64_t state_ = 0;
};

// Maps `random_value`, in [0, 1), uniformly to an integer in [`low`, `high`]. Returns `low` if
// `high` is less than `low`.
double scale_to_integer_range(double low, double high, double random_value);

}  // namespace retry
