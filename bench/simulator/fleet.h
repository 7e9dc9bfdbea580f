#pragma once

#include <functional>
#include <queue>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "config/settings.h"
#include "engine/step.h"

namespace retry::sim {

// A discrete-event scheduler with a virtual clock. Events with equal times run in FIFO order.
class EventScheduler {
 public:
  Millis get_time() const { return now_; }

  // Schedules `action` to run at get_time() + `delay`.
  void schedule_after(Millis delay, std::function<void()> action);

  // Runs events in time order, advancing the clock, until the queue is empty.
  void run_until_idle();

 private:
  struct Event {
    Millis time;
    std::uint64_t sequence_number;
    std::function<void()> action;

    // The order is reversed so that std::priority_queue returns the earliest event first.
    bool operator<(const Event& right) const {
      return std::tie(time, sequence_number) > std::tie(right.time, right.sequence_number);
    }
  };

  Millis now_{};
  std::uint64_t scheduled_count_ = 0;
  std::priority_queue<Event> events_;
};

using VerdictCallback = std::function<void(Verdict)>;

// A simulated server. It accepts one call and invokes `respond` from a later event.
using Service = std::function<void(VerdictCallback respond)>;

// The measurements of one trial. Each vector holds virtual times in ascending order.
struct Statistics {
  std::vector<Millis> call_times{};  // The start time of each call.
  std::vector<Millis> success_times{};
  std::uint64_t failed_call_count = 0;
  std::uint64_t give_up_count = 0;
  std::vector<Millis> store_request_times{};
  std::size_t max_record_bytes = 0;  // The size of the scope record at the maximum queue length.
};

// A set of concurrent simulated runs that use the production engine. They share one ScopeState if
// `settings.scope` is set.
class Fleet {
 public:
  Fleet(const Settings& settings, EventScheduler& scheduler, Service service, std::uint64_t seed);

  // Starts a run at the current virtual time. `on_finish`, if set, is called after the run ends.
  void start_run(std::function<void()> on_finish = {});
  const Statistics& get_statistics() const { return statistics_; }

 private:
  // The state of one simulated invocation of retry.
  struct Run {
    RunState state;
    ScopeState local_state;
    Millis start_time;
    std::function<void()> on_finish;
    std::uint64_t step_count = 0;  // Invalidates events that were scheduled before the last step.
  };

  std::uint64_t to_run_id(std::size_t run_index) const { return (seed_ << 32U) + run_index + 1; }

  // Applies `request` to the shared or the local scope state and wakes the runs that it notifies.
  Response submit_request(Run& run, const Request& request);
  Decision decide_step(Run& run, const std::optional<AttemptResult>& result);

  // Executes the next decision of a run. `result` is set if an attempt has just ended.
  void advance_run(std::size_t run_index, const std::optional<AttemptResult>& result);

  // Renews the run's lease every kLeaseRenewalInterval until its next step.
  void schedule_lease_renewal(std::size_t run_index);

  // Advances the run after `delay`, unless it executes another step first.
  void schedule_wakeup(std::size_t run_index, Millis delay);

  const Settings& settings_;
  EventScheduler& scheduler_;
  Service service_;
  std::uint64_t seed_;
  ScopeState shared_state_;
  std::size_t max_queue_length_ = 0;
  std::vector<Run> runs_;
  std::unordered_set<std::size_t> recovery_subscribers_;
  std::unordered_set<std::size_t> queue_slot_subscribers_;
  Statistics statistics_;
};

}  // namespace retry::sim
