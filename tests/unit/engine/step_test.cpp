#include "engine/delay_plan.h"
#include "support/simulated_run.h"
#include "support/testing.h"

namespace retry::test {
namespace {

using namespace std::chrono_literals;

// Returns the comma-separated decisions of a run after attempts with `results`.
std::string describe_decisions(std::string_view options,
                               const std::vector<AttemptResult>& results) {
  SimulatedScope scope;
  SimulatedRun run(scope, options);
  std::string text;
  for (const AttemptResult& result : results) {
    text += (text.empty() ? "" : ", ") + describe_decision(run.run_attempt(result));
  }
  return text;
}

AttemptResult make_failure(Millis duration) { return {.duration = duration}; }
AttemptResult make_hinted_failure(Millis server_hint) { return {.retry_after = server_hint}; }

TEST_CASE("decide_next_step: finishes without a delay after the last attempt") {
  CHECK(describe_decisions("-n 3 -j none",
                           {kRetryableFailure, kRetryableFailure, kRetryableFailure}) ==
        "wait 1000, wait 2000, attempts");
  CHECK(describe_decisions("--retries 1 -d 1", {kRetryableFailure, kSuccess}) ==
        "wait 1000, success");
  CHECK(describe_decisions("", {kPermanentFailure}) == "permanent");
  CHECK(describe_decisions("", {{.forced_stop = StopCode::committed}}) == "committed");
}

TEST_CASE(
    "option --attempts: defaults to the policy's limit, to unlimited with a deadline, or to 5") {
  CHECK(parse_strategy("").max_attempts == 5U);
  CHECK_FALSE(parse_strategy("--deadline 1m").max_attempts);
  CHECK(parse_strategy("--deadline 0").max_attempts == 5U);
  CHECK(parse_strategy("--deadline 1m -p aws-legacy").max_attempts == 4U);
  CHECK_FALSE(parse_strategy("-p aws-legacy -n -1").max_attempts);
  CHECK_FALSE(parse_strategy("--retries forever").max_attempts);
}

TEST_CASE("decide_next_step: sets is_last only if no further attempt is possible") {
  SimulatedScope scope;
  CHECK(describe_decision(SimulatedRun(scope, "-n 1").decide_next()) == "last attempt");
  CHECK(describe_decision(SimulatedRun(scope, "-n 2").decide_next()) == "attempt");
  CHECK(describe_decision(SimulatedRun(scope, "-n 1 --consecutive 2").decide_next()) == "attempt");
}

TEST_CASE("option --deadline: shortens one delay to leave time for an attempt") {
  const std::string options = "--deadline 12s -j none";
  CHECK(describe_decisions(options, {kRetryableFailure, kRetryableFailure, kRetryableFailure,
                                     kRetryableFailure, kRetryableFailure}) ==
        "wait 1000, wait 2000, wait 4000, wait 4000, deadline");
  CHECK(describe_decisions(
            options, {kRetryableFailure, kRetryableFailure, kRetryableFailure, make_failure(1s)}) ==
        "wait 1000, wait 2000, wait 4000, wait 2000");
  CHECK(describe_decisions(options, {kRetryableFailure, kRetryableFailure, kRetryableFailure,
                                     make_failure(1500ms)}) ==
        "wait 1000, wait 2000, wait 4000, deadline");
  CHECK(describe_decisions("--deadline 5s -d 1m", {kRetryableFailure}) == "deadline");
  CHECK(describe_decisions(options, {make_failure(12s)}) == "deadline");
}

TEST_CASE("Retry-After: increases the delay, or ends the run if it exceeds a limit") {
  CHECK(describe_decisions("-d 2", {make_hinted_failure(5s), make_hinted_failure(1s),
                                    kRetryableFailure}) == "wait 5000, wait 2000, wait 2000");
  CHECK(describe_decisions("", {make_hinted_failure(15min)}) == "wait 900000");
  CHECK(describe_decisions("", {make_hinted_failure(901s)}) == "retry_after");
  CHECK(describe_decisions("--deadline 10s", {make_hinted_failure(11s)}) == "retry_after");
  CHECK(describe_decisions("-n 1", {make_hinted_failure(24h)}) == "attempts");
}

TEST_CASE("option --consecutive: counts only failures and uses the first delay after a success") {
  CHECK(describe_decisions("--consecutive 2 -n 3 -j none",
                           {kRetryableFailure, kRetryableFailure, kSuccess, kSuccess}) ==
        "wait 1000, wait 2000, wait 1000, success");
  CHECK(describe_decisions("--consecutive 2 -n 2 -j none",
                           {kSuccess, kRetryableFailure, kSuccess, kRetryableFailure}) ==
        "wait 1000, wait 1000, wait 1000, attempts");
}

TEST_CASE("option --reset-after: resets the backoff after a long attempt") {
  CHECK(describe_decisions("--reset-after 1m -j none", {kRetryableFailure, make_failure(59s),
                                                        make_failure(60s), kRetryableFailure}) ==
        "wait 1000, wait 2000, wait 1000, wait 2000");
}

TEST_CASE("policy grpc: subtracts the attempt's duration from the delay") {
  CHECK(describe_decisions("-p grpc -j none", {make_failure(300ms), make_failure(5s)}) ==
        "wait 700, wait 0");
}

TEST_CASE("make_delay_plan: with a deadline, the ranges contain the samples of every seed") {
  const Strategy strategy = parse_strategy("--deadline 50s");
  const DelayPlan reference_plan = make_delay_plan(strategy, 0);
  for (std::uint64_t seed = 1; seed < 50; ++seed) {
    const DelayPlan plan = make_delay_plan(strategy, seed);
    for (std::size_t index = 0; index < std::min(reference_plan.delays.size(), plan.delays.size());
         ++index) {
      CHECK(plan.delays[index].sample >= reference_plan.delays[index].min);
      CHECK(plan.delays[index].sample <= reference_plan.delays[index].max);
    }
  }
}

TEST_CASE("make_delay_plan: lists all delays of a bounded run and 20 of an unbounded run") {
  const DelayPlan plan = make_delay_plan(parse_strategy(""), 1);
  CHECK(plan.delays.size() == 4);
  CHECK_THAT(plan.total_min.count(), is_close_to(12'000));
  CHECK_THAT(plan.total_max.count(), is_close_to(18'000));
  CHECK(make_delay_plan(parse_strategy("-n forever"), 1).delays.size() == 20);
  CHECK(make_delay_plan(parse_strategy("-n 1"), 1).delays.empty());
  CHECK(make_delay_plan(parse_strategy("-p aws-standard -n 500"), 1).delays.size() == 35);
  CHECK(make_delay_plan(parse_strategy("--deadline 20s"), 1).total_max <= 20s);
}

}  // namespace
}  // namespace retry::test
