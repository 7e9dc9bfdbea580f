#include "simulator/scenarios.h"

#include <cmath>
#include <numbers>

namespace retry::sim {
namespace {

// Schedules one call of `start_client` per client, at equal intervals in the arrival period.
void schedule_arrivals(EventScheduler& scheduler, const ScenarioParameters& parameters,
                       const std::function<void()>& start_client) {
  for (std::size_t client_index = 0; client_index < parameters.client_count; ++client_index) {
    scheduler.schedule_after(parameters.arrival_period * static_cast<double>(client_index) /
                                 static_cast<double>(parameters.client_count),
                             start_client);
  }
}

// Returns a service whose round-trip time is uniformly distributed between 0.5 and 1.5 times
// `latency`. It calls `compute_verdict` at the midpoint of each round trip.
Service make_service(EventScheduler& scheduler, Millis latency, JavaRandom& random,
                     const std::function<Verdict()>& compute_verdict) {
  return [&scheduler, latency, &random, compute_verdict](const VerdictCallback& respond) {
    const Millis one_way_delay = latency * (0.5 + random.next_double()) / 2;
    scheduler.schedule_after(one_way_delay, [&scheduler, one_way_delay, compute_verdict, respond] {
      scheduler.schedule_after(one_way_delay,
                               [respond, verdict = compute_verdict()] { respond(verdict); });
    });
  };
}

}  // namespace

Statistics simulate_outage(const Settings& settings, const ScenarioParameters& parameters,
                           std::uint64_t seed) {
  EventScheduler scheduler;
  JavaRandom random = JavaRandom::create_from_mixed_seed(seed);
  const auto compute_verdict = [&] {
    return scheduler.get_time() < parameters.duration ? Verdict::retry : Verdict::success;
  };
  Fleet fleet(settings, scheduler,
              make_service(scheduler, parameters.latency, random, compute_verdict), seed);
  schedule_arrivals(scheduler, parameters, [&] { fleet.start_run(); });
  scheduler.run_until_idle();
  return fleet.get_statistics();
}

Statistics simulate_rate_limit(const Settings& settings, const ScenarioParameters& parameters,
                               std::uint64_t seed) {
  EventScheduler scheduler;
  JavaRandom random = JavaRandom::create_from_mixed_seed(seed);
  double excess = -1;
  Millis last_accept_time{};
  const auto compute_verdict = [&] {
    const double leaked =
        parameters.rate * (scheduler.get_time() - last_accept_time).count() / 1000;
    const double new_excess = std::max(0.0, excess - leaked + 1);
    if (new_excess > parameters.burst) return Verdict::throttle;
    excess = new_excess;
    last_accept_time = scheduler.get_time();
    return Verdict::success;
  };
  Fleet fleet(settings, scheduler,
              make_service(scheduler, parameters.latency, random, compute_verdict), seed);
  // A run that a gate denies consumes no virtual time. Delay the next run by 1 ms so that the clock
  // always advances.
  std::function<void()> start_next_run = [&] {
    if (scheduler.get_time() < parameters.duration) {
      fleet.start_run([&] { scheduler.schedule_after(Millis{1}, start_next_run); });
    }
  };
  schedule_arrivals(scheduler, parameters, start_next_run);
  scheduler.run_until_idle();
  return fleet.get_statistics();
}

Statistics simulate_contention(const Settings& settings, const ScenarioParameters& parameters,
                               std::uint64_t seed) {
  EventScheduler scheduler;
  JavaRandom random = JavaRandom::create_from_mixed_seed(seed);
  const auto sample_network_delay = [&] {
    // The Box-Muller transform converts two uniform samples to a normal one.
    const double radius = std::sqrt(-2 * std::log(1 - random.next_double()));
    return Millis{
        std::abs(10 + 2 * radius * std::cos(2 * std::numbers::pi * random.next_double()))};
  };
  std::uint64_t version = 0;
  const auto write_if_unchanged = [&](std::uint64_t read_version, const VerdictCallback& respond) {
    const Verdict verdict = read_version == version ? Verdict::success : Verdict::retry;
    if (verdict == Verdict::success) ++version;
    scheduler.schedule_after(sample_network_delay(), [respond, verdict] { respond(verdict); });
  };
  const auto read_then_write = [&](const VerdictCallback& respond) {
    scheduler.schedule_after(sample_network_delay(), [&, respond] {
      scheduler.schedule_after(
          sample_network_delay() + sample_network_delay(),
          [&, respond, read_version = version] { write_if_unchanged(read_version, respond); });
    });
  };
  Fleet fleet(settings, scheduler, read_then_write, seed);
  for (std::size_t client_index = 0; client_index < parameters.client_count; ++client_index) {
    fleet.start_run();
  }
  scheduler.run_until_idle();
  return fleet.get_statistics();
}

}  // namespace retry::sim
