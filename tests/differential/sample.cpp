#include "differential/sample.h"

#include <algorithm>

#include "support/random_generator.h"

namespace retry::differential {
namespace {

constexpr std::size_t kCandidateCount = 10;

Combination apply_pair(Combination combination, const ValuePair& pair) {
  get_dimensions()[pair.first_dimension].set_index(combination, pair.first_value);
  get_dimensions()[pair.second_dimension].set_index(combination, pair.second_value);
  return combination;
}

// The result may be infeasible. A signal or a sibling reader often ends a run early, so each is
// selected less often than a uniform distribution would select it.
Combination generate_combination(test::RandomGenerator& generator) {
  Combination combination;
  for (const Dimension& dimension : get_dimensions()) {
    dimension.set_index(combination, generator.next_integer(dimension.values.size() - 1));
  }
  if (generator.next_double() < 0.5) combination.sibling = SiblingReader::no;
  if (generator.next_double() < 0.5) {
    combination.signal = Signal::none;
    combination.target = SignalTarget::process;
    combination.disposition = Disposition::handle;
  }
  return combination;
}

}  // namespace

std::vector<ValuePair> get_value_pairs(const Combination& combination) {
  const auto& dimensions = get_dimensions();
  std::vector<ValuePair> pairs;
  for (std::size_t first = 0; first < dimensions.size(); ++first) {
    for (std::size_t second = first + 1; second < dimensions.size(); ++second) {
      pairs.push_back({first, dimensions[first].get_index(combination), second,
                       dimensions[second].get_index(combination)});
    }
  }
  return pairs;
}

std::set<ValuePair> compute_feasible_pairs() {
  // No value of this combination excludes a value of another dimension.
  const Combination unconstrained{.signal = Signal::term};
  std::set<ValuePair> pairs;
  for (ValuePair pair : get_value_pairs(unconstrained)) {
    const std::size_t first_count = get_dimensions()[pair.first_dimension].values.size();
    const std::size_t second_count = get_dimensions()[pair.second_dimension].values.size();
    for (pair.first_value = 0; pair.first_value < first_count; ++pair.first_value) {
      for (pair.second_value = 0; pair.second_value < second_count; ++pair.second_value) {
        if (apply_pair(unconstrained, pair).is_feasible()) pairs.insert(pair);
      }
    }
  }
  return pairs;
}

std::vector<Combination> generate_random_sample(std::size_t combination_count, std::uint64_t seed) {
  test::RandomGenerator generator(seed);
  std::vector<Combination> sample;
  while (sample.size() < combination_count) {
    const Combination combination = generate_combination(generator);
    if (combination.is_feasible()) sample.push_back(combination);
  }
  return sample;
}

// A greedy algorithm. Each iteration generates kCandidateCount combinations that contain the first
// uncovered pair, and selects the one that contains the most uncovered pairs.
std::vector<Combination> generate_pairwise_sample(std::uint64_t seed) {
  test::RandomGenerator generator(seed);
  std::vector<Combination> sample;
  std::set<ValuePair> uncovered_pairs = compute_feasible_pairs();
  const auto count_uncovered_pairs = [&](const Combination& combination) {
    return std::ranges::count_if(get_value_pairs(combination), [&](const ValuePair& pair) {
      return uncovered_pairs.contains(pair);
    });
  };
  while (!uncovered_pairs.empty()) {
    std::vector<Combination> candidates;
    while (candidates.size() < kCandidateCount) {
      const Combination candidate =
          apply_pair(generate_combination(generator), *uncovered_pairs.begin());
      if (candidate.is_feasible()) candidates.push_back(candidate);
    }
    sample.push_back(std::ranges::max(candidates, {}, count_uncovered_pairs));
    for (const ValuePair& pair : get_value_pairs(sample.back())) uncovered_pairs.erase(pair);
  }
  return sample;
}

}  // namespace retry::differential
