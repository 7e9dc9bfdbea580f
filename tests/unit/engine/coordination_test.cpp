#include <format>

#include "engine/gates/outage.h"
#include "support/random_generator.h"
#include "support/simulated_run.h"
#include "support/testing.h"

namespace retry::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kCoordinateOptions =
    "--scope s --coordinate --probe-interval 10s -d 1s -n 4";
constexpr std::string_view kBreakerOptions =
    "--scope s --breaker 3 --breaker-cooldown 1m -d 1s -n forever";

void start_outage(SimulatedScope& scope) {
  for (const std::uint64_t run_id : {101U, 102U, 103U}) {
    // The deadline rules out skipping, so the attempt fails at the current time.
    SimulatedRun(scope, std::string{kCoordinateOptions} + " --deadline 2s", run_id)
        .run_attempt(kRetryableFailure);
  }
}

Decision decide_after_wait(SimulatedRun& run, const Decision& wait) {
  run.advance_clock(wait);
  return run.decide_next();
}

// Returns the decision of `run` for a retry that is due just after three other runs have failed.
Decision skip_one_attempt(SimulatedScope& scope, SimulatedRun& run) {
  const Decision wait = run.run_attempt(kRetryableFailure);
  start_outage(scope);
  return decide_after_wait(run, wait);
}

TEST_CASE("OutageGate: the scope is down after three distinct runs fail, and up after a success") {
  SimulatedScope scope;
  SimulatedRun repeating_run(scope, kCoordinateOptions, 1);
  for (int attempt = 0; attempt < 4; ++attempt) repeating_run.run_attempt(kRetryableFailure);
  SimulatedRun(scope, kCoordinateOptions, 2).run_attempt(kRetryableFailure);
  SimulatedRun(scope, kCoordinateOptions, 3).run_attempt(kPermanentFailure);
  CHECK_FALSE(is_down(scope.state));
  SimulatedRun(scope, kCoordinateOptions, 4).run_attempt(kThrottledFailure);
  CHECK(is_down(scope.state));
  CHECK(describe_decision(SimulatedRun(scope, kCoordinateOptions, 5).run_attempt(kSuccess)) ==
        "success");
  CHECK_FALSE(is_down(scope.state));
}

TEST_CASE("OutageGate: failures within a probe interval of a success are not an outage") {
  SimulatedScope scope;
  SimulatedRun(scope, kCoordinateOptions, 9).run_attempt(kSuccess);
  SimulatedRun run(scope, kCoordinateOptions);
  CHECK(describe_decision(skip_one_attempt(scope, run)) == "attempt");
  CHECK_FALSE(is_down(scope.state));
  scope.get_clock() = 10s;
  CHECK(is_down(scope.state));
}

TEST_CASE("OutageGate: skips scheduled attempts except the last") {
  SimulatedScope scope;
  SimulatedRun run(scope, kCoordinateOptions);
  const Decision skip_wait = skip_one_attempt(scope, run);
  CHECK(std::get<Wait>(skip_wait).cause == Wait::Cause::skipped);
  CHECK(std::get<Wait>(skip_wait).wake_topic == Topic::recovery);
  CHECK(describe_decision(decide_after_wait(run, decide_after_wait(run, skip_wait))) ==
        "last attempt");
  CHECK(scope.get_clock() == 3s);
}

TEST_CASE("OutageGate: a recovery starts the deferred attempt and preserves the schedule") {
  SimulatedScope scope;
  SimulatedRun run(scope, "--scope s --coordinate --probe-interval 2s -d 1s,1m -n 3");
  skip_one_attempt(scope, run);
  CHECK(std::get<Wait>(run.decide_next()).cause == Wait::Cause::resumed);
  SimulatedRun(scope, "--scope s --coordinate -n 1", 9).run_attempt(kSuccess);

  const Decision jitter_wait = run.decide_next();
  CHECK(describe_decision(jitter_wait) == "wait 0");
  CHECK(describe_decision(decide_after_wait(run, jitter_wait)) == "attempt");
  const Decision remaining_wait = run.finish_attempt(kRetryableFailure);
  CHECK_THAT(std::get<Wait>(remaining_wait).end_time.count(), is_close_to(61'000));
  CHECK(describe_decision(decide_after_wait(run, remaining_wait)) == "last attempt");
}

TEST_CASE("OutageGate: a recovery does not interrupt a Retry-After delay") {
  SimulatedScope scope;
  SimulatedRun run(scope, "--scope s --coordinate --probe-interval 2s -d 1s,5s -n 9");
  CHECK(describe_decision(decide_after_wait(run, skip_one_attempt(scope, run))) == "attempt");
  CHECK_FALSE(std::get<Wait>(run.finish_attempt({.retry_after = 1min})).wake_topic);
}

TEST_CASE("OutageGate: delays first attempts only while at least four runs are retrying") {
  SimulatedScope scope;
  start_outage(scope);
  CHECK(describe_decision(SimulatedRun(scope, kCoordinateOptions, 1).decide_next()) == "attempt");
  SimulatedRun fourth_run(scope, kCoordinateOptions, 4);
  fourth_run.run_attempt(kRetryableFailure);

  SimulatedRun new_run(scope, kCoordinateOptions, 5);
  CHECK(std::get<Wait>(new_run.decide_next()).cause == Wait::Cause::skipped);
  CHECK(describe_decision(SimulatedRun(scope, "--scope s --coordinate -n 1", 6).decide_next()) ==
        "last attempt");
  CHECK(describe_decision(
            SimulatedRun(scope, "--scope s --coordinate --deadline 1s", 7).decide_next()) ==
        "attempt");
  CHECK(describe_decision(new_run.run_attempt(kRetryableFailure)) == "attempts");

  fourth_run.send_request(operation::Leave{});
  CHECK(describe_decision(SimulatedRun(scope, kCoordinateOptions, 8).decide_next()) == "attempt");
}

TEST_CASE("OutageGate: a first attempt has priority for the next probe") {
  constexpr std::string_view kOptions = "--scope s --coordinate -d 5s";
  SimulatedScope scope;
  std::vector<SimulatedRun> failing_runs;
  for (std::uint64_t run_id = 1; run_id <= 20; ++run_id)
    failing_runs.emplace_back(scope, kOptions, run_id).decide_next();
  for (SimulatedRun& run : failing_runs) run.finish_attempt(kRetryableFailure);
  scope.get_clock() = 1s;
  SimulatedRun new_run(scope, kOptions, 99);
  CHECK(describe_decision(new_run.decide_next()) == "wait 4000");

  scope.get_clock() = 5s;
  CHECK(std::get<Wait>(failing_runs.front().decide_next()).cause == Wait::Cause::skipped);
  for (SimulatedRun& run : failing_runs) run.decide_next();
  SimulatedRun(scope, "--scope s --coordinate -n 1", 98).run_attempt(kRetryableFailure);
  CHECK(describe_decision(new_run.decide_next()) == "attempt");
}

TEST_CASE("OutageGate: probes that killed runs reserved block others for at most 1.5 intervals") {
  constexpr std::string_view kLongDelayOptions = "--scope s --coordinate --probe-interval 1s -d 1h";
  SimulatedScope scope;
  start_outage(scope);
  SimulatedRun(scope, kCoordinateOptions, 4).run_attempt(kRetryableFailure);
  for (std::uint64_t run_id = 10; run_id < 30; ++run_id)
    SimulatedRun(scope, kLongDelayOptions, run_id).decide_next();
  scope.get_clock() = 1500ms;
  CHECK(describe_decision(SimulatedRun(scope, kLongDelayOptions, 5).decide_next()) == "attempt");
}

TEST_CASE("OutageGate: three persistently failing jobs never delay a healthy job") {
  SimulatedScope scope;
  std::uint64_t run_id = 0;
  for (int round = 0; round < 20; ++round) {
    std::vector<SimulatedRun> failing_runs;
    while (failing_runs.size() < 3) failing_runs.emplace_back(scope, kCoordinateOptions, ++run_id);
    for (SimulatedRun& run : failing_runs) run.run_attempt(kRetryableFailure);
    REQUIRE(describe_decision(SimulatedRun(scope, kCoordinateOptions, ++run_id).decide_next()) ==
            "attempt");
    for (SimulatedRun& run : failing_runs) {
      while (std::holds_alternative<Wait>(run.run_attempt(kRetryableFailure))) continue;
    }
  }
}

TEST_CASE("OutageGate: reserves one probe per interval and adds jitter after a recovery") {
  constexpr std::string_view kLongDelayOptions = "--scope s --coordinate --probe-interval 1s -d 1h";
  SimulatedScope scope;
  start_outage(scope);
  SimulatedRun(scope, kCoordinateOptions, 4).run_attempt(kRetryableFailure);
  SimulatedRun first_run(scope, kLongDelayOptions, 5);
  SimulatedRun second_run(scope, kLongDelayOptions, 6);
  SimulatedRun third_run(scope, kLongDelayOptions, 7);
  CHECK(describe_decision(first_run.decide_next()) == "wait 1000");
  CHECK(describe_decision(second_run.decide_next()) == "wait 2000");
  CHECK(describe_decision(third_run.decide_next()) == "wait 3000");
  CHECK(describe_decision(first_run.run_attempt(kRetryableFailure)) == "wait 3599000");
  CHECK(describe_decision(second_run.run_attempt(kSuccess)) == "success");
  CHECK(scope.get_clock() == 2s);
  const Wait jitter_wait = std::get<Wait>(third_run.decide_next());
  CHECK((jitter_wait.cause == Wait::Cause::recovery && jitter_wait.duration > 0s &&
         jitter_wait.duration < 1s));
}

TEST_CASE("PauseGate: a server hint pauses the other runs within their limits") {
  const std::string options = "--scope s --coordinate -d 1s ";
  SimulatedScope scope;
  SimulatedRun limited_run(scope, options + "--retry-after --max-retry-after 10s", 1);
  const Decision backoff = limited_run.run_attempt(kRetryableFailure);
  SimulatedRun hinted_run(scope, options, 2);
  const Decision hint_wait = hinted_run.run_attempt({.retry_after = 30s});

  const Wait pause_wait = std::get<Wait>(SimulatedRun(scope, options, 3).decide_next());
  CHECK((pause_wait.cause == Wait::Cause::scope_hint && pause_wait.duration > 30s &&
         pause_wait.duration < 31s));
  CHECK(describe_decision(SimulatedRun(scope, options + "--deadline 20s", 4).decide_next()) ==
        "attempt");
  CHECK(describe_decision(SimulatedRun(scope, "--scope s --breaker 9", 5).decide_next()) ==
        "attempt");
  CHECK(describe_decision(decide_after_wait(limited_run, backoff)) == "retry_after");
  CHECK(describe_decision(decide_after_wait(hinted_run, hint_wait)) == "attempt");
}

TEST_CASE("PauseGate: a paused run resumes early only if the response ends the pause") {
  const std::string options = "--scope s --coordinate -d 1s ";
  SimulatedScope scope;
  SimulatedRun(scope, options, 1).run_attempt({.retry_after = 10min});
  SimulatedRun paused_run(scope, options, 2);
  const Wait pause = std::get<Wait>(paused_run.decide_next());
  CHECK(describe_decision(paused_run.decide_next()) == describe_decision(pause));
  CHECK_FALSE(apply_request(scope.state, {operation::Peek{}}).is_pause_over);
  CHECK(apply_request(scope.state, {operation::Reset{}}).has_recovered);
  const Decision jitter_wait = paused_run.decide_next();
  CHECK(std::get<Wait>(jitter_wait).duration < 1s);
  CHECK(describe_decision(decide_after_wait(paused_run, jitter_wait)) == "attempt");
}

TEST_CASE("PauseGate: a server hint postpones a reserved start, and a later success clears it") {
  const std::string options = "--scope s --coordinate -d 1s --rate 1/s ";
  SimulatedScope scope;
  SimulatedRun hinted_run(scope, options, 1);
  SimulatedRun reserved_run(scope, options, 2);
  hinted_run.decide_next();
  const Decision rate_wait = reserved_run.decide_next();
  hinted_run.finish_attempt({.duration = 100ms, .retry_after = 1min});
  CHECK(std::get<Wait>(decide_after_wait(reserved_run, rate_wait)).cause ==
        Wait::Cause::scope_hint);

  apply_request(scope.state, {operation::Success{.duration = 1s}});
  CHECK(scope.state.pause.end_time > scope.get_clock());
  SimulatedRun(scope, options + "--deadline 5s", 3).run_attempt(kSuccess);
  CHECK(scope.state.pause == Pause{});
}

TEST_CASE("OutageGate: a rapidly failing run is recorded as the probe in one of eight intervals") {
  SimulatedScope scope;
  start_outage(scope);
  scope.get_clock() += 1s;
  SimulatedRun failing_run(scope, "--scope s --coordinate --probe-interval 1s -d 10ms -n forever");
  int recent_probe_count = 0;
  for (int attempt = 0; attempt < 8000; ++attempt) {
    failing_run.run_attempt(kRetryableFailure);
    recent_probe_count += has_recent_probe(scope.state, 2, 1s) ? 1 : 0;
  }
  CHECK(recent_probe_count > 900);
  CHECK(recent_probe_count < 1100);
}

TEST_CASE(
    "option --coordinate: preserves the attempt limit and the schedule under random outages") {
  RandomGenerator generator(3);
  for (int round = 0; round < 300; ++round) {
    const std::size_t max_attempts = 1 + generator.next_integer(12);
    const std::string options =
        std::format("-n {} -j full --deadline {}", max_attempts, generator.pick_one({0, 30, 200}));
    SimulatedScope reference_scope;
    SimulatedRun reference_run(reference_scope, options);
    while (std::holds_alternative<Wait>(reference_run.run_attempt(kRetryableFailure))) continue;

    SimulatedScope scope;
    SimulatedRun run(scope, options + " --scope s --coordinate --probe-interval 3s");
    std::size_t attempt_count = 0;
    Millis last_attempt_time{};
    for (Decision decision = run.decide_next(); !std::holds_alternative<Finish>(decision);) {
      if (std::holds_alternative<Start>(decision)) {
        ++attempt_count;
        last_attempt_time = scope.get_clock();
        decision = run.finish_attempt(kRetryableFailure);
        continue;
      }
      const Wait wait = std::get<Wait>(decision);
      scope.get_clock() = wait.end_time - (wait.wake_topic && generator.next_double() < 0.5
                                               ? wait.duration * generator.next_double()
                                               : 0s);
      if (generator.next_double() < 0.7) start_outage(scope);
      if (generator.next_double() < 0.3)
        SimulatedRun(scope, "--scope s --coordinate -n 1", 9).run_attempt(kSuccess);
      decision = run.decide_next();
    }
    CAPTURE(options, round);
    REQUIRE(attempt_count <= max_attempts);
    REQUIRE_THAT(last_attempt_time.count(), is_close_to(reference_scope.get_clock().count(), 1e-3));
  }
}

TEST_CASE("BreakerGate: while open, admits only one trial run per cooldown") {
  SimulatedScope scope;
  SimulatedRun failing_run(scope, kBreakerOptions);
  for (int attempt = 0; attempt < 3; ++attempt) {
    CHECK(describe_decision(SimulatedRun(scope, kBreakerOptions).decide_next()) == "attempt");
    failing_run.run_attempt(kRetryableFailure);
  }
  CHECK(describe_decision(SimulatedRun(scope, kBreakerOptions).decide_next()) == "breaker");

  scope.get_clock() += 1min;
  CHECK(describe_decision(SimulatedRun(scope, kBreakerOptions).decide_next()) == "attempt");
  // The trial run never reports a result.
  scope.get_clock() += 59s;
  CHECK(describe_decision(SimulatedRun(scope, kBreakerOptions).decide_next()) == "breaker");
  scope.get_clock() += 1s;
  SimulatedRun(scope, kBreakerOptions).run_attempt({.duration = 50s});
  scope.get_clock() += 59s;
  CHECK(describe_decision(SimulatedRun(scope, kBreakerOptions).decide_next()) == "breaker");
  scope.get_clock() += 1s;
  CHECK(describe_decision(SimulatedRun(scope, kBreakerOptions).run_attempt(kSuccess)) == "success");
  CHECK(describe_decision(SimulatedRun(scope, kBreakerOptions).decide_next()) == "attempt");
}

TEST_CASE("BreakerGate: a persistently failing run does not extend the cooldown") {
  SimulatedScope scope;
  SimulatedRun failing_run(scope, kBreakerOptions);
  while (scope.get_clock() < 70s) failing_run.run_attempt(kRetryableFailure);
  CHECK(describe_decision(SimulatedRun(scope, kBreakerOptions).run_attempt(kSuccess)) == "success");
  while (scope.get_clock() < 90s) failing_run.run_attempt(kRetryableFailure);
  CHECK(describe_decision(SimulatedRun(scope, kBreakerOptions).decide_next()) == "attempt");
}

}  // namespace
}  // namespace retry::test
