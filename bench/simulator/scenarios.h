#pragma once

#include "simulator/fleet.h"

namespace retry::sim {

// The workload and the service model of a scenario.
struct ScenarioParameters {
  std::size_t client_count = 100;
  Millis duration = std::chrono::seconds{15};  // The length of the outage or workload.
  Millis arrival_period = Millis{500};         // Clients start at equal intervals in this period.
  Millis latency = Millis{10};                 // The mean round-trip time of a call.
  double rate = 50;                            // The rate limit in calls per second.
  double burst = 10;                           // The number of calls allowed in excess of `rate`.
};

// Simulates one run per client against a service that fails every call until `parameters.duration`
// has elapsed.
Statistics simulate_outage(const Settings& settings, const ScenarioParameters& parameters,
                           std::uint64_t seed);

// Simulates clients that start consecutive runs for `parameters.duration` against a leaky bucket
// rate limiter equivalent to nginx's `limit_req ... nodelay`.
Statistics simulate_rate_limit(const Settings& settings, const ScenarioParameters& parameters,
                               std::uint64_t seed);

// Simulates the optimistic concurrency model of the AWS Architecture Blog's study of jitter. All
// clients start simultaneously. Each attempt reads a version number and then writes if the version
// is unchanged, which takes four one-way network delays of |Normal(10, 2)| ms.
Statistics simulate_contention(const Settings& settings, const ScenarioParameters& parameters,
                               std::uint64_t seed);

}  // namespace retry::sim
