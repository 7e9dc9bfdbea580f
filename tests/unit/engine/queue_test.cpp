
#include <format>
#include <map>

#include "support/random_generator.h"
#include "support/simulated_run.h"
#include "support/testing.h"

namespace retry::test {
namespace {

using namespace std::chrono_literals;
using RunIds = std::vector<std::uint64_t>;

constexpr std::string_view kSingleSlotOptions = "--scope s --concurrency 1 -d 0";

bool is_queued(const Decision& decision) {
  const auto* wait = std::get_if<Wait>(&decision);
  return wait != nullptr && wait->cause == Wait::Cause::queue;
}

TEST_CASE("option --rate: reserves evenly spaced starts in FIFO order and allows no burst") {
  SimulatedScope scope;
  const auto start_run = [&](std::uint64_t run_id, const std::string& extra_options = "") {
    return describe_decision(
        SimulatedRun(scope, "--scope s --rate 50/s " + extra_options, run_id).decide_next());
  };
  CHECK(start_run(1) == "attempt");
  CHECK(start_run(2) == "wait 20");
  CHECK(start_run(3, "--deadline 30ms") == "deadline");
  CHECK(start_run(4) == "wait 40");
  scope.get_clock() += 1min;
  CHECK(start_run(5) == "attempt");
  CHECK(start_run(6) == "wait 20");
  CHECK(scope.state.queue.entries.empty());
}

TEST_CASE("option --rate: without a scope, delays attempts without consuming them") {
  SimulatedScope scope;
  SimulatedRun run(scope, "--rate 1/h -d 1s -n 3");
  CHECK(describe_decision(run.run_attempt(kRetryableFailure)) == "wait 1000");
  CHECK(describe_decision(run.run_attempt(kRetryableFailure)) == "wait 1000");
  CHECK(scope.get_clock() == 1h);
  CHECK(describe_decision(run.run_attempt(kRetryableFailure)) == "attempts");
  CHECK(scope.get_clock() == 2h);
}

TEST_CASE("option --rate: a run that is killed while queued consumes no reservation") {
  SimulatedScope scope;
  constexpr std::string_view kLowRateOptions = "--scope s --rate 1/m";
  SimulatedRun(scope, kLowRateOptions, 1).run_attempt(kSuccess);
  CHECK(is_queued(SimulatedRun(scope, kLowRateOptions, 2).decide_next()));
  SimulatedRun third_run(scope, kLowRateOptions, 3);
  SimulatedRun fourth_run(scope, kLowRateOptions, 4);
  third_run.decide_next();
  for (; scope.get_clock() < 50s; scope.get_clock() += 1s) {
    REQUIRE(is_queued(fourth_run.decide_next()));
    REQUIRE(is_queued(third_run.decide_next()));
  }
  CHECK(is_queued(fourth_run.decide_next()));
  CHECK(describe_decision(third_run.decide_next()) == "wait 10000");
}

TEST_CASE("QueueGate: assigns slots in FIFO order and enqueues a retry at the tail") {
  SimulatedScope scope;
  SimulatedRun first_run(scope, kSingleSlotOptions, 1);
  SimulatedRun second_run(scope, kSingleSlotOptions, 2);
  SimulatedRun third_run(scope, kSingleSlotOptions, 3);
  CHECK(describe_decision(first_run.decide_next()) == "attempt");
  CHECK(std::get<Wait>(second_run.decide_next()).wake_topic == Topic::queue_slot);
  CHECK(is_queued(third_run.decide_next()));

  first_run.finish_attempt(kRetryableFailure);
  CHECK(scope.notified_runs == RunIds{2});
  CHECK(is_queued(first_run.decide_next()));
  CHECK(is_queued(third_run.decide_next()));
  CHECK(describe_decision(second_run.decide_next()) == "attempt");
  second_run.finish_attempt(kPermanentFailure);
  second_run.send_request(operation::Leave{});
  CHECK(scope.notified_runs == RunIds{3});
}

TEST_CASE("QueueGate: a run that is queued at its deadline ends without an attempt") {
  SimulatedScope scope;
  SimulatedRun(scope, kSingleSlotOptions, 1).decide_next();
  const Decision decision =
      SimulatedRun(scope, std::string{kSingleSlotOptions} + " --deadline 5s", 2).run_attempt();
  CHECK(describe_decision(decision) == "deadline");
  CHECK(is_queued(std::get<Finish>(decision).rejected_wait.value()));
  CHECK(scope.get_clock() == 5s);
}

TEST_CASE("QueueGate: a slot expires one lease duration after its last renewal") {
  SimulatedScope scope;
  SimulatedRun holder(scope, kSingleSlotOptions, 1);
  SimulatedRun waiter(scope, kSingleSlotOptions, 2);
  holder.decide_next();
  while (scope.get_clock() < 1min) {
    REQUIRE(is_queued(waiter.decide_next()));
    scope.get_clock() += kLeaseRenewalInterval;
    holder.send_request(operation::Renew{});
  }
  waiter.run_attempt(kSuccess);
  CHECK(scope.get_clock() == 1min + kLeaseDuration);
}

TEST_CASE("QueueGate: a renewal reacquires a slot that the store has lost") {
  SimulatedScope scope;
  SimulatedRun holder(scope, kSingleSlotOptions, 1);
  holder.decide_next();
  scope.state = {};
  holder.send_request(operation::Renew{});
  CHECK(is_queued(SimulatedRun(scope, kSingleSlotOptions, 2).decide_next()));
}

TEST_CASE(
    "QueueGate: with a liveness check, a suspended run retains its slot and a dead run does not") {
  SimulatedScope scope;
  Liveness liveness = Liveness::alive;
  scope.liveness_check = [&](std::uint64_t) { return liveness; };
  SimulatedRun(scope, kSingleSlotOptions, 1).decide_next();
  SimulatedRun(scope, kSingleSlotOptions, 2).decide_next();
  scope.get_clock() += 1min;
  SimulatedRun third_run(scope, kSingleSlotOptions, 3);
  CHECK(describe_decision(third_run.decide_next()) == "wait 100");
  CHECK(scope.state.queue.entries.size() == 2);
  liveness = Liveness::dead;
  CHECK(describe_decision(third_run.decide_next()) == "attempt");
}

TEST_CASE("QueueGate: postpones a run without adding an entry if the queue is full") {
  SimulatedScope scope;
  RunState state;
  const Strategy strategy = parse_strategy(kSingleSlotOptions);
  std::size_t queued_count = 0;
  for (std::uint64_t run_id = 1; run_id <= kMaxQueueLength + 10; ++run_id) {
    state = make_initial_state(strategy, run_id, run_id);
    if (is_queued(decide_next_step(strategy, state, std::nullopt, {}, scope.state))) ++queued_count;
  }
  CHECK(queued_count == kMaxQueueLength + 9);
  CHECK(scope.state.queue.entries.size() == kMaxQueueLength);
}

TEST_CASE("QueueGate: enforces both limits without starvation when random runs are killed") {
  RandomGenerator generator(8);
  for (int round = 0; round < 20; ++round) {
    const std::size_t concurrency = 1 + generator.next_integer(4);
    const int interval_ms = generator.pick_one({1, 300, 15'000});
    const std::string options =
        std::format("--scope s --concurrency {} --rate 1/{}ms -n 2 -d 0", concurrency, interval_ms);
    CAPTURE(options, round);
    SimulatedScope scope;
    struct Client {
      SimulatedRun run;
      Millis next_event_time;
      std::optional<Millis> attempt_end_time{};
    };
    std::map<std::uint64_t, Client> clients;
    for (std::uint64_t run_id = 1; run_id <= 12; ++run_id) {
      clients.emplace(run_id, Client{{scope, options, run_id}, 5s * generator.next_double()});
    }
    for (Millis last_start_time = -1h; !clients.empty();) {
      const auto next_client = std::ranges::min_element(
          clients, {}, [](auto& entry) { return entry.second.next_event_time; });
      auto& [run, event_time, attempt_end_time] = next_client->second;
      scope.get_clock() = event_time;
      REQUIRE(event_time < 20min);
      if (attempt_end_time > event_time) {
        run.send_request(operation::Renew{});
        event_time = std::min(event_time + kLeaseRenewalInterval, *attempt_end_time);
        continue;
      }
      if (!attempt_end_time) run.send_request(operation::Renew{});
      const Decision decision = std::exchange(attempt_end_time, std::nullopt)
                                    ? run.finish_attempt(kRetryableFailure)
                                    : run.decide_next();
      if (std::holds_alternative<Finish>(decision) || generator.next_double() < 0.01) {
        clients.erase(next_client);
      } else if (const auto* wait = std::get_if<Wait>(&decision)) {
        event_time += std::min<Millis>(wait->duration + 1us, kLeaseRenewalInterval);
      } else {
        attempt_end_time = event_time + 14s * generator.next_double();
        REQUIRE((event_time - std::exchange(last_start_time, event_time)).count() >
                interval_ms - 0.01);
        const auto running_count = std::ranges::count_if(
            clients, [](const auto& client) { return client.second.attempt_end_time.has_value(); });
        REQUIRE(static_cast<std::size_t>(running_count) <= concurrency);
      }
    }
  }
}

}  // namespace
}  // namespace retry::test
