// The expected values are from the tests of aws/aws-sdk-java-v2, under core/retries.
#include "support/simulated_run.h"
#include "support/testing.h"

namespace retry::test {
namespace {

std::int64_t get_token_count(const SimulatedScope& scope, std::string_view options) {
  return parse_strategy(options).gate_config.budget.value().capacity -
         scope.state.budget.spent_tokens;
}

// Executes one attempt for each of `results` and returns the stop code, or "unfinished".
std::string run_until_finished(SimulatedRun run, const std::vector<AttemptResult>& results) {
  for (const AttemptResult& result : results) {
    const Decision decision = run.run_attempt(result);
    if (std::holds_alternative<Finish>(decision)) return describe_decision(decision);
  }
  return "unfinished";
}

// StandardRetryStrategyTest.java, with the constants of versions 2.0 and 2.1.
TEST_CASE("policy aws-standard: matches the SDK's delays, token costs and refunds") {
  struct Expected {
    AttemptResult result;
    std::string decision;
    std::int64_t token_count;
  };
  const std::vector<std::pair<std::string, std::vector<Expected>>> scenarios{
      {"-d 1s -n 3 --budget 500 --max-delay 20000ms",
       {{kRetryableFailure, "wait 1000", 495},
        {kRetryableFailure, "wait 2000", 490},
        {kSuccess, "success", 495}}},
      {"-d 1s -n 3 --budget 500 --max-delay 20000ms",
       {{kRetryableFailure, "wait 1000", 495},
        {kRetryableFailure, "wait 2000", 490},
        {kRetryableFailure, "attempts", 490}}},
      {"-d 1s -n 3 --budget 5 --max-delay 20000ms",
       {{kRetryableFailure, "wait 1000", 0}, {kRetryableFailure, "budget", 0}}},
      {"-d 1s -n 3 --budget 0 --max-delay 20000ms", {{kRetryableFailure, "budget", 0}}},
      {"-d 1s -n 5 --budget 500 --max-delay 20000ms",
       {{kRetryableFailure, "wait 1000", 495},
        {kRetryableFailure, "wait 2000", 490},
        {kRetryableFailure, "wait 4000", 485},
        {kRetryableFailure, "wait 8000", 480},
        {kRetryableFailure, "attempts", 480}}},
      {"-d 1s -n 5 --budget 500 --max-delay 3000ms",
       {{kRetryableFailure, "wait 1000", 495},
        {kRetryableFailure, "wait 2000", 490},
        {kRetryableFailure, "wait 3000", 485},
        {kRetryableFailure, "wait 3000", 480},
        {kRetryableFailure, "attempts", 480}}},
      {"-d 1s -n 5 --budget 10 --max-delay 20000ms",
       {{kRetryableFailure, "wait 1000", 5},
        {kRetryableFailure, "wait 2000", 0},
        {kRetryableFailure, "budget", 0}}},
      {"-d 1s -n 5 --budget 15 --max-delay 20000ms",
       {{kRetryableFailure, "wait 1000", 10},
        {kRetryableFailure, "wait 2000", 5},
        {kSuccess, "success", 10},
        {kRetryableFailure, "wait 1000", 5},
        {kSuccess, "success", 10}}},
      {"-d 50ms --retry-cost 14 -n 3 --budget 500 --max-delay 20000ms",
       {{kRetryableFailure, "wait 50", 486},
        {kRetryableFailure, "wait 100", 472},
        {kSuccess, "success", 486}}},
      {"-d 50ms --retry-cost 14 -n 3 --budget 500 --max-delay 20000ms",
       {{kRetryableFailure, "wait 50", 486},
        {kRetryableFailure, "wait 100", 472},
        {kRetryableFailure, "attempts", 472}}},
      {"-d 50ms --retry-cost 14 -n 3 --budget 14 --max-delay 20000ms",
       {{kRetryableFailure, "wait 50", 0}, {kRetryableFailure, "budget", 0}}},
      {"-d 50ms --retry-cost 14 -n 3 --budget 0 --max-delay 20000ms",
       {{kRetryableFailure, "budget", 0}}},
      {"-d 50ms --retry-cost 14 -n 5 --budget 500 --max-delay 20000ms",
       {{kRetryableFailure, "wait 50", 486},
        {kRetryableFailure, "wait 100", 472},
        {kRetryableFailure, "wait 200", 458},
        {kRetryableFailure, "wait 400", 444},
        {kRetryableFailure, "attempts", 444}}},
      {"-d 50ms --retry-cost 14 -n 5 --budget 500 --max-delay 200ms",
       {{kRetryableFailure, "wait 50", 486},
        {kRetryableFailure, "wait 100", 472},
        {kRetryableFailure, "wait 200", 458},
        {kRetryableFailure, "wait 200", 444},
        {kRetryableFailure, "attempts", 444}}},
      {"-d 50ms --retry-cost 14 -n 5 --budget 20 --max-delay 20000ms",
       {{kRetryableFailure, "wait 50", 6}, {kRetryableFailure, "budget", 6}}},
      {"-d 50ms --retry-cost 14 -n 5 --budget 30 --max-delay 20000ms",
       {{kRetryableFailure, "wait 50", 16},
        {kRetryableFailure, "wait 100", 2},
        {kSuccess, "success", 16},
        {kRetryableFailure, "wait 50", 2},
        {kSuccess, "success", 16}}},
      {"-d 50ms --retry-cost 14 -n 3 --budget 500 --max-delay 20000ms",
       {{kThrottledFailure, "wait 1000", 495}, {kSuccess, "success", 500}}},
  };
  for (const auto& [parameters, steps] : scenarios) {
    const std::string options = "-p aws-standard --retry-cost 5 -j none " + parameters;
    CAPTURE(options);
    SimulatedScope scope;
    SimulatedRun run(scope, options);
    for (const auto& [result, decision, token_count] : steps) {
      const Decision actual = run.run_attempt(result);
      CHECK(describe_decision(actual) == decision);
      CHECK(get_token_count(scope, options) == token_count);
      if (std::holds_alternative<Finish>(actual)) run = SimulatedRun(scope, options);
    }
  }
}

// RetryStrategyCommonTest.java.
TEST_CASE("BudgetGate: matches the SDK's token counts for every aws policy") {
  struct Scenario {
    std::string options;
    std::vector<AttemptResult> results;
    std::string stop_reason;
    std::int64_t token_count;
  };
  const std::vector<Scenario> scenarios{
      {"-n 3 --budget 100 --retry-cost 5", {kSuccess}, "success", 100},
      {"-n 3 --budget 100 --retry-cost 5", {kRetryableFailure, kSuccess}, "success", 100},
      {"-n 3 --budget 100 --retry-cost 5",
       {kRetryableFailure, kRetryableFailure, kSuccess},
       "success",
       95},
      {"-n 3 --budget 100 --retry-cost 5",
       {kRetryableFailure, kRetryableFailure, kRetryableFailure, kSuccess},
       "attempts",
       90},
      {"-n 3 --budget 100 --retry-cost 5",
       {kRetryableFailure, kRetryableFailure, kRetryableFailure, kRetryableFailure, kSuccess},
       "attempts",
       90},
      {"-n 3 --budget 100 --retry-cost 5", {kPermanentFailure, kSuccess}, "permanent", 100},
      {"-n 3 --budget 100 --retry-cost 5",
       {kRetryableFailure, kPermanentFailure, kSuccess},
       "permanent",
       95},
      {"-n 5 --budget 10 --retry-cost 5",
       {kRetryableFailure, kRetryableFailure, kRetryableFailure, kSuccess},
       "budget",
       0},
      {"-n 3 --budget 100 --retry-cost 0",
       {kRetryableFailure, kRetryableFailure, kSuccess},
       "success",
       100},
  };
  const std::string policy = GENERATE("-p aws-standard ", "-p aws-legacy ", "-p aws-adaptive ");
  for (const auto& [options, results, stop_reason, token_count] : scenarios) {
    SimulatedScope scope;
    CHECK(run_until_finished({scope, policy + options}, results) == stop_reason);
    CHECK(get_token_count(scope, options) == token_count);
  }
}

// RetryStrategyCircuitBreakerRemembersStateTest.java at 3b1b7320.
TEST_CASE("BudgetGate: accumulates spent tokens across runs") {
  constexpr std::string_view kOptions = "-p aws-standard --retry-cost 5 --budget 50";
  SimulatedScope scope;
  for (const std::int64_t token_count : {45, 40, 35, 30, 25, 20, 15, 10, 5, 0}) {
    CHECK(run_until_finished({scope, kOptions}, {kRetryableFailure, kRetryableFailure, kSuccess}) ==
          (token_count > 0 ? "success" : "budget"));
    CHECK(get_token_count(scope, kOptions) == token_count);
  }
  CHECK(run_until_finished({scope, kOptions}, {kSuccess}) == "success");
  CHECK(get_token_count(scope, kOptions) == 1);
}

TEST_CASE("policy aws-standard: 60 failing runs make 95 attempts, or 160 if throttled") {
  const auto [result, expected_request_count] =
      GENERATE(table<AttemptResult, int>({{kRetryableFailure, 95}, {kThrottledFailure, 160}}));
  SimulatedScope scope;
  int request_count = 0;
  for (int call = 0; call < 60; ++call) {
    SimulatedRun run(scope, "-p aws-standard");
    for (++request_count; std::holds_alternative<Wait>(run.run_attempt(result));) ++request_count;
  }
  CHECK(request_count == expected_request_count);
}

TEST_CASE("x-amz-retry-after: increases the delay of an aws policy by at most 5 s") {
  const auto describe_delay = [](const std::string& options, double millis) {
    SimulatedScope scope;
    return describe_decision(SimulatedRun(scope, options + " -j none")
                                 .run_attempt({.amazon_retry_after = Millis{millis}}));
  };
  CHECK(describe_delay("-p aws-standard", 1) == "wait 50");
  CHECK(describe_delay("-p aws-standard", 1500) == "wait 1500");
  CHECK(describe_delay("-p aws-standard", 1e300) == "wait 5050");
  CHECK(describe_delay("-p aws-standard --retry-after --max-retry-after 1s", 1500) == "wait 1000");
  CHECK(describe_delay("-p exponential", 1500) == "wait 1000");
}

TEST_CASE("policy aws-legacy: a retry after a throttle costs no tokens") {
  SimulatedScope scope;
  CHECK(run_until_finished({scope, "-p aws-legacy --budget 0"},
                           {kThrottledFailure, kThrottledFailure, kThrottledFailure,
                            kThrottledFailure}) == "attempts");
  CHECK(scope.state.budget.spent_tokens == 0);
}

TEST_CASE("LimiterGate: concurrent throttles of last attempts reduce the rate once") {
  constexpr std::string_view kOptions = "--scope s -p aws-adaptive -n 1";
  SimulatedScope scope;
  for (int success_count = 0; success_count < 10; ++success_count)
    SimulatedRun(scope, kOptions).run_attempt(kSuccess);
  std::vector<SimulatedRun> concurrent_runs(9, {scope, kOptions});
  for (SimulatedRun& run : concurrent_runs) run.decide_next();
  for (SimulatedRun& run : concurrent_runs) {
    scope.get_clock() = {};  // All attempts started at time 0.
    CHECK(describe_decision(run.finish_attempt({Verdict::throttle, Millis{1}})) == "attempts");
  }
  CHECK(scope.state.limiter.enabled);
  CHECK_THAT(scope.state.limiter.fill_rate, is_close_to(0.7 * 22));
}

TEST_CASE("policy aws-adaptive: acquires a token after the backoff delay") {
  SimulatedScope scope;
  SimulatedRun run(scope, "-p aws-adaptive -j none");
  const Decision backoff = run.run_attempt(kThrottledFailure);
  CHECK(describe_decision(backoff) == "wait 1000");
  run.advance_clock(backoff);
  const Decision limited = run.decide_next();
  CHECK(describe_decision(limited) == "wait 1000");
  CHECK(describe_decision(SimulatedRun(scope, "-p aws-adaptive").decide_next()) == "wait 1000");
  CHECK(describe_decision(SimulatedRun(scope, "-p aws-adaptive --deadline 500ms").decide_next()) ==
        "deadline");
  run.advance_clock(limited);
  CHECK(describe_decision(run.decide_next()) == "attempt");
}

}  // namespace
}  // namespace retry::test
