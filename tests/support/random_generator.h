#pragma once

#include <cassert>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "backoff/random.h"

namespace retry::test {

// A seeded pseudorandom generator whose output does not depend on the standard library.
class RandomGenerator {
 public:
  explicit RandomGenerator(std::uint64_t seed)
      : random_(JavaRandom::create_from_mixed_seed(seed)) {}

  // Returns a uniformly distributed value in [0, 1).
  double next_double() { return random_.next_double(); }
  // Returns a uniformly distributed value in [0, `max_value`].
  std::size_t next_integer(std::size_t max_value) {
    return static_cast<std::size_t>(
        scale_to_integer_range(0, static_cast<double>(max_value), next_double()));
  }
  // Returns a log-uniformly distributed value in [0, `max_value`].
  std::size_t next_log_uniform(std::size_t max_value) {
    const double value = std::pow(static_cast<double>(max_value) + 1, next_double());
    return static_cast<std::size_t>(value) - 1;
  }
  template <class T>
  T pick_one(std::initializer_list<T> choices) {
    assert(choices.size() > 0);
    return choices.begin()[next_integer(choices.size() - 1)];
  }
  // Returns `byte_count` random ASCII bytes, including control characters.
  std::string generate_bytes(std::size_t byte_count) {
    std::string text(byte_count, '\0');
    for (char& byte : text) byte = static_cast<char>(next_double() * 127);
    return text;
  }

 private:
  JavaRandom random_;
};

}  // namespace retry::test
