#include <cstdio>
#include <cstdlib>
#include <print>

#include "differential/caller.h"
#include "differential/comparison.h"
#include "differential/protocol.h"
#include "differential/sample.h"
#include "differential/streams.h"
#include "support/testing.h"

namespace retry::differential {
namespace {

constexpr std::size_t kShardCount = 4;
constexpr int kMaxFailureCount = 5;

std::size_t get_numeric_variable(const char* name, std::size_t default_value) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoul(value) : default_value;
}

// Returns the random sample followed by the pairwise sample. The random one finds bugs that depend
// on three or more dimensions; scripts/stress increases its size.
std::vector<Combination> generate_full_sample() {
  const std::size_t seed = get_numeric_variable("RETRY_DIFFERENTIAL_SEED", 1);
  auto sample = generate_random_sample(get_numeric_variable("RETRY_DIFFERENTIAL_CASES", 500), seed);
  sample.append_range(generate_pairwise_sample(seed));
  return sample;
}

void check_shard(std::size_t shard_index) {
  const std::vector<Combination> sample = generate_full_sample();
  int failure_count = 0;
  for (std::size_t index = shard_index; index < sample.size() && failure_count < kMaxFailureCount;
       index += kShardCount) {
    const Comparison comparison(sample[index]);
    if (comparison.has_mismatch()) {
      // Print directly, because Catch2 would wrap the shell command in the report.
      std::println("{}", comparison.format_report());
      std::fflush(stdout);
      ++failure_count;
    }
  }
  CHECK(failure_count == 0);
}

TEST_CASE("retry: matches the bare command, shard 1") { check_shard(0); }
TEST_CASE("retry: matches the bare command, shard 2") { check_shard(1); }
TEST_CASE("retry: matches the bare command, shard 3") { check_shard(2); }
TEST_CASE("retry: matches the bare command, shard 4") { check_shard(3); }

TEST_CASE("generate_full_sample: covers every feasible pair of values") {
  std::set<ValuePair> covered_pairs;
  for (const Combination& combination : generate_full_sample()) {
    covered_pairs.insert_range(get_value_pairs(combination));
  }
  CHECK((covered_pairs == compute_feasible_pairs()));
}

// Guards against a vacuous comparison: two runs that both did nothing would be equal.
TEST_CASE("observe_bare_command: records the behavior that the combination selects") {
  const auto observe_field = [](const std::string& assignments, Field field) {
    return observe_bare_command(parse_combination(assignments)).at(field);
  };
  for (const std::string input : {"file", "growing", "no-reopen", "pipe", "socket", "terminal"}) {
    const Combination combination = parse_combination("read=part size=64K+1 fd=3 input=" + input);
    const Observation bare = observe_bare_command(combination);
    CAPTURE(input);
    CHECK(bare.at(Field::status) == format_exit_status(0));
    CHECK((bare.at(Field::bytes_read) == generate_input(combination).substr(0, 65537)));
    CHECK((bare.at(Field::unread_input) == generate_input(combination).substr(65537)));
    CHECK((bare.at(Field::stdout_data) == generate_text(TextKind::output, 65537)));
  }
  CHECK(observe_field("action=lock-input", Field::lock) == "held");
  CHECK(observe_field("action=set-terminal-modes", Field::terminal_modes) !=
        observe_field("", Field::terminal_modes));
  CHECK_THAT(observe_field("action=seek-output output=file", Field::stdout_data),
             test::contains_substring("header update"));
  CHECK(observe_field("child=write output=terminal", Field::stdout_data).size() == 8192);
  CHECK(observe_field("sibling=yes input=pipe", Field::sibling_read).size() == 1000);
  CHECK(observe_field("output=full-file", Field::status) ==
        format_exit_status(kWriteErrorExitStatus));
  CHECK(observe_field("output=early-exit", Field::status) == format_signal(SIGPIPE));
  CHECK(observe_field("signal=TERM target=all", Field::signals) == format_signal(SIGTERM) + "\n");
  CHECK(observe_field("signal=HUP target=group disposition=default", Field::status) ==
        format_signal(SIGHUP));
}

}  // namespace
}  // namespace retry::differential
