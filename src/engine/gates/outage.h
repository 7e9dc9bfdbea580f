#pragma once

#include <algorithm>

#include "engine/gates/gate.h"

namespace retry {

// Returns true if the scope is down and a run other than `run_id` has probed the service less than
// `interval` ago.
inline bool has_recent_probe(const ScopeState& scope_state, std::uint64_t run_id, Millis interval) {
  const Outage& outage = scope_state.outage;
  return is_down(scope_state) && outage.last_probe_run_id != run_id &&
         scope_state.age - outage.last_probe_time < interval;
}

// Detects an outage, records the latest probe, and makes the other runs skip their scheduled
// attempts. There is no leader and no lease, so a killed run cannot block other runs.
class OutageGate : public Gate {
 public:
  std::optional<Denial> check_admission(const GateContext& context,
                                        const operation::Admit& admit) const override {
    const auto interval = context.config.probe_interval;
    if (!interval || !admit.time_to_next_attempt || !is_down(context.scope_state))
      return std::nullopt;
    const bool may_skip = may_skip_attempt(context, admit, *interval);
    if (context.request.wait_limits.is_first_attempt) {
      if (admit.is_deferred) return std::nullopt;
      return check_first_attempt(context, may_skip, *interval, *admit.time_to_next_attempt);
    }
    if (!may_skip) return std::nullopt;
    return Skip{reserve_probe(context, *interval, *admit.time_to_next_attempt)};
  }

  void handle_start(const GateContext& context) const override {
    const auto interval = context.config.probe_interval;
    if (!interval || !is_down(context.scope_state) || is_in_probe_cooldown(context, *interval))
      return;
    if (!context.request.wait_limits.is_first_attempt)
      context.gate_state.last_probe_time = context.scope_state.age;
    record_probe(context);
  }

  void handle_success(const GateContext& context, const operation::Success&) const override {
    Outage& outage = context.scope_state.outage;
    const auto interval = context.config.probe_interval;
    outage = {.up_until = interval ? context.scope_state.age + *interval : outage.up_until};
    context.gate_state.is_retrying = false;
  }

  void handle_failure(const GateContext& context, const operation::Failure&) const override {
    if (!context.config.probe_interval) return;
    Outage& outage = context.scope_state.outage;
    const bool was_below_threshold = outage.failed_runs.size() < kOutageRunThreshold;
    add_run_id(outage.failed_runs, context.request.run_id, kOutageRunThreshold);
    context.gate_state.is_retrying =
        add_run_id(outage.retrying_runs, context.request.run_id, kFirstAttemptDelayThreshold);
    if (was_below_threshold && outage.failed_runs.size() == kOutageRunThreshold) {
      record_probe(context);
      outage.first_attempt_probe_time = context.scope_state.age;
    }
  }

  void handle_leave(const GateContext& context) const override {
    std::erase(context.scope_state.outage.retrying_runs, context.request.run_id);
    context.gate_state.is_retrying = false;
  }

 private:
  // For this many probe intervals after a run's probe, its retries are not recorded as probes. This
  // prevents a run that fails for unrelated reasons from starving the other runs.
  static constexpr double kProbeCooldownIntervalCount = 8;

  // A reserved probe may start slightly late. Other runs therefore skip for 1.5 intervals while a
  // first attempt has reserved the next probe, and a deferred attempt may follow the previous probe
  // after half an interval.
  static bool may_skip_attempt(const GateContext& context, const operation::Admit& admit,
                               Millis interval) {
    const Outage& outage = context.scope_state.outage;
    if (outage.first_attempt_probe_time > outage.last_probe_time) {
      return context.scope_state.age - outage.last_probe_time < 1.5 * interval;
    }
    return has_recent_probe(context.scope_state, context.request.run_id,
                            interval / (admit.is_deferred ? 2 : 1));
  }

  // The runs that have failed may be faulty themselves, so a first attempt waits only for other
  // first attempts. One of them is admitted per `interval`.
  static std::optional<Denial> check_first_attempt(const GateContext& context, bool may_skip,
                                                   Millis interval, Millis time_to_next_attempt) {
    Outage& outage = context.scope_state.outage;
    const bool is_widespread = outage.retrying_runs.size() >= kFirstAttemptDelayThreshold;
    if (!is_widespread) return std::nullopt;
    const Millis delay = outage.first_attempt_probe_time + interval - context.scope_state.age;
    if (!may_skip || delay <= Millis{}) {
      outage.first_attempt_probe_time =
          std::max(outage.first_attempt_probe_time, context.scope_state.age);
      return std::nullopt;
    }
    if (delay >= time_to_next_attempt) return Skip{};
    outage.first_attempt_probe_time += interval;
    return Skip{delay};
  }

  // Adds `run_id` to `run_ids` unless that has `max_count` elements. Returns true if `run_ids`
  // contains `run_id` afterwards.
  static bool add_run_id(std::vector<std::uint64_t>& run_ids, std::uint64_t run_id,
                         std::size_t max_count) {
    if (std::ranges::contains(run_ids, run_id)) return true;
    if (run_ids.size() >= max_count) return false;
    run_ids.push_back(run_id);
    return true;
  }

  // The run's `last_probe_time` exceeds the scope's age if the scope state has been reset since.
  static bool is_in_probe_cooldown(const GateContext& context, Millis interval) {
    const auto probe_time = context.gate_state.last_probe_time;
    return probe_time && *probe_time <= context.scope_state.age &&
           context.scope_state.age - *probe_time < kProbeCooldownIntervalCount * interval;
  }

  static void record_probe(const GateContext& context) {
    context.scope_state.outage.last_probe_time = context.scope_state.age;
    context.scope_state.outage.last_probe_run_id = context.request.run_id;
  }

  // Reserves the next free probe time and returns the delay until then, so that each interval has a
  // probe even if no attempt is scheduled in it. Returns std::nullopt if the run's next scheduled
  // attempt is due first or the run is in its probe cooldown.
  static std::optional<Millis> reserve_probe(const GateContext& context, Millis interval,
                                             Millis time_to_next_attempt) {
    Outage& outage = context.scope_state.outage;
    const Millis probe_time = std::max({outage.reserved_probe_time, outage.first_attempt_probe_time,
                                        outage.last_probe_time}) +
                              interval;
    const Millis delay = std::max(Millis{}, probe_time - context.scope_state.age);
    if (delay >= time_to_next_attempt || is_in_probe_cooldown(context, interval))
      return std::nullopt;
    outage.reserved_probe_time = probe_time;
    return delay;
  }
};

}  // namespace retry
