#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <vector>

#include "differential/combination.h"

namespace retry::differential {

// One value for each of two dimensions. The members are indexes into get_dimensions() and
// Dimension::values, and `first_dimension` is less than `second_dimension`.
struct ValuePair {
  std::size_t first_dimension;
  std::size_t first_value;
  std::size_t second_dimension;
  std::size_t second_value;

  auto operator<=>(const ValuePair&) const = default;
};

// Returns the values of `combination` for every pair of dimensions.
std::vector<ValuePair> get_value_pairs(const Combination& combination);
// Returns every pair that occurs in at least one feasible combination.
std::set<ValuePair> compute_feasible_pairs();

std::vector<Combination> generate_random_sample(std::size_t combination_count, std::uint64_t seed);
// Returns a small set of combinations that covers every feasible pair.
std::vector<Combination> generate_pairwise_sample(std::uint64_t seed);

}  // namespace retry::differential
