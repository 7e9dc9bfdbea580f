#include "simulator/fleet.h"

#include <cassert>

#include "scope/record_format.h"

namespace retry::sim {

void EventScheduler::schedule_after(Millis delay, std::function<void()> action) {
  assert(delay >= Millis{});
  events_.push({now_ + delay, ++scheduled_count_, std::move(action)});
}

void EventScheduler::run_until_idle() {
  while (!events_.empty()) {
    const Event event = events_.top();
    events_.pop();
    now_ = event.time;
    event.action();
  }
}

Fleet::Fleet(const Settings& settings, EventScheduler& scheduler, Service service,
             std::uint64_t seed)
    : settings_(settings), scheduler_(scheduler), service_(std::move(service)), seed_(seed) {}

void Fleet::start_run(std::function<void()> on_finish) {
  const std::uint64_t run_id = to_run_id(runs_.size());
  // Mix the seed here, because a policy with `uses_java_seed` would produce correlated jitter from
  // consecutive run IDs.
  const auto seed = static_cast<std::uint64_t>(
      JavaRandom::create_from_mixed_seed(~run_id).next_double() * 0x1p53);
  runs_.push_back({make_initial_state(settings_.strategy, seed, run_id),
                   {},
                   scheduler_.get_time(),
                   std::move(on_finish)});
  advance_run(runs_.size() - 1, std::nullopt);
}

Response Fleet::submit_request(Run& run, const Request& request) {
  const bool is_shared = settings_.scope && request.needs_scope_state();
  ScopeState& scope_state = is_shared ? shared_state_ : run.local_state;
  scope_state.age = is_shared ? scheduler_.get_time() : scheduler_.get_time() - run.start_time;
  Response response = apply_request(scope_state, request);
  if (!is_shared) return response;

  if (statistics_.store_request_times.empty() ||
      scope_state.queue.entries.size() > max_queue_length_) {
    max_queue_length_ = scope_state.queue.entries.size();
    statistics_.max_record_bytes = encode_record(SavedRecord{scope_state}).size();
  }
  statistics_.store_request_times.push_back(scheduler_.get_time());
  if (response.has_recovered) {
    for (const std::size_t run_index : recovery_subscribers_) schedule_wakeup(run_index, {});
  }
  for (const std::uint64_t run_id : response.runs_to_wake) {
    const std::size_t run_index = run_id - to_run_id(0);
    if (queue_slot_subscribers_.contains(run_index)) schedule_wakeup(run_index, {});
  }
  return response;
}

Decision Fleet::decide_step(Run& run, const std::optional<AttemptResult>& result) {
  const Millis elapsed = scheduler_.get_time() - run.start_time;
  const Request request = make_request(settings_.strategy, run.state, result, elapsed);
  ++run.step_count;
  return decide_next_step(settings_.strategy, run.state, result, elapsed, request,
                          submit_request(run, request));
}

void Fleet::advance_run(std::size_t run_index, const std::optional<AttemptResult>& result) {
  assert(run_index < runs_.size());
  recovery_subscribers_.erase(run_index);
  queue_slot_subscribers_.erase(run_index);
  const Decision decision = decide_step(runs_[run_index], result);
  const RunState& state = runs_[run_index].state;
  if (state.gate_state.queue_status == RunGateState::QueueStatus::running) {
    schedule_lease_renewal(run_index);
  }
  if (const auto* wait = std::get_if<Wait>(&decision)) {
    if (wait->wake_topic == Topic::recovery) recovery_subscribers_.insert(run_index);
    if (wait->wake_topic == Topic::queue_slot) queue_slot_subscribers_.insert(run_index);
    // Add 1 microsecond of timer latency, so that floating-point rounding cannot wake the run
    // before `wait->end_time`.
    schedule_wakeup(run_index, wait->duration + Millis{1e-3});
  } else if (const auto* finish = std::get_if<Finish>(&decision)) {
    if (state.gate_state.is_registered()) {
      submit_request(runs_[run_index],
                     {operation::Leave{}, state.run_id, settings_.strategy.gate_config});
    }
    if (finish->code == StopCode::success) {
      statistics_.success_times.push_back(scheduler_.get_time());
    } else {
      ++statistics_.give_up_count;
    }
    if (runs_[run_index].on_finish) scheduler_.schedule_after({}, runs_[run_index].on_finish);
  } else {
    statistics_.call_times.push_back(scheduler_.get_time());
    service_([this, run_index, start_time = scheduler_.get_time()](Verdict verdict) {
      if (verdict != Verdict::success) ++statistics_.failed_call_count;
      advance_run(run_index, AttemptResult{verdict, scheduler_.get_time() - start_time});
    });
  }
}

void Fleet::schedule_lease_renewal(std::size_t run_index) {
  scheduler_.schedule_after(
      kLeaseRenewalInterval, [this, run_index, step_count = runs_[run_index].step_count] {
        Run& run = runs_[run_index];
        if (run.step_count != step_count) return;
        submit_request(run, {operation::Renew{}, to_run_id(run_index),
                             settings_.strategy.gate_config, run.state.gate_state});
        schedule_lease_renewal(run_index);
      });
}

void Fleet::schedule_wakeup(std::size_t run_index, Millis delay) {
  scheduler_.schedule_after(delay, [this, run_index, step_count = runs_[run_index].step_count] {
    if (runs_[run_index].step_count == step_count) advance_run(run_index, std::nullopt);
  });
}

}  // namespace retry::sim
