#include "engine/step.h"

#include <algorithm>
#include <cassert>

namespace retry {
namespace {

// The maximum amount by which x-amz-retry-after increases the policy's delay.
constexpr Millis kMaxAmazonHintIncrease = std::chrono::seconds{5};
constexpr Millis kMinAttemptDurationEstimate = std::chrono::seconds{1};

// Computes one step of a run at the time `elapsed`.
class StepPlanner {
 public:
  StepPlanner(const Strategy& strategy, RunState& state, Millis elapsed)
      : strategy_(strategy), state_(state), schedule_(state.schedule), elapsed_(elapsed) {}

  Operation select_operation_before_attempt() const {
    if (is_deadline_expired()) return operation::None{};
    if (const auto* postponed = std::get_if<phase::Postponed>(&state_.phase)) {
      if (elapsed_ < postponed->pause_end_time) return operation::Peek{};
      return operation::Admit{};
    }
    if (const auto* reserved = std::get_if<phase::Reserved>(&state_.phase)) {
      const bool may_be_paused =
          strategy_.gate_config.probe_interval && elapsed_ >= reserved->start_time;
      if (may_be_paused) return operation::Confirm{};
      return operation::None{};
    }
    if (elapsed_ >= schedule_.next_attempt_time) {
      return operation::Admit{.time_to_next_attempt = predict_delay_after_skip()};
    }
    const auto* awaiting = std::get_if<phase::AwaitingRecovery>(&state_.phase);
    if (awaiting == nullptr) return operation::None{};
    if (elapsed_ < awaiting->deferred_start_time.value_or(kUnlimited)) return operation::Peek{};
    return operation::Admit{.is_deferred = true,
                            .time_to_next_attempt = get_time_to_next_attempt()};
  }

  // Modifies the run state, so the planner must have been constructed with a copy.
  Operation select_operation_after_attempt(const AttemptResult& result) {
    if (result.verdict == Verdict::permanent) return operation::None{};
    const bool has_next_attempt = std::holds_alternative<Wait>(decide_after_attempt(result, {}));
    if (result.verdict == Verdict::success) {
      return operation::Success{has_next_attempt, result.duration, result.retry_after};
    }
    return operation::Failure{result.verdict == Verdict::throttle, has_next_attempt,
                              result.duration, result.retry_after};
  }

  WaitLimits get_wait_limits() const {
    WaitLimits limits{.is_first_attempt = state_.attempt_count == 0,
                      .max_retry_after = strategy_.max_retry_after};
    if (strategy_.deadline) limits.time_to_deadline = std::max(Millis{}, get_time_to_deadline());
    return limits;
  }

  Decision decide_before_attempt(const Request& request, const Response& response) {
    if (is_deadline_expired()) return make_deadline_finish();
    const AttemptKind attempt_kind = get_attempt_kind(request);
    if (response.denial) {
      return std::visit([&](const auto& denial) { return handle_denial(denial, attempt_kind); },
                        *response.denial);
    }
    if (request.has_operation<operation::Admit>()) {
      state_.phase = phase::Reserved{attempt_kind, elapsed_ + response.start_delay};
      if (response.start_delay > Millis{})
        return make_wait(response.start_delay, Wait::Cause::rate);
    }
    if (const auto* reserved = std::get_if<phase::Reserved>(&state_.phase)) {
      if (elapsed_ >= reserved->start_time) return start_attempt(attempt_kind);
      return make_wait(reserved->start_time - elapsed_, Wait::Cause::resumed);
    }
    if (auto* postponed = std::get_if<phase::Postponed>(&state_.phase)) {
      return resume_pause(*postponed, response.is_pause_over);
    }
    return resume_wait(response.is_down);
  }

  Decision decide_after_attempt(const AttemptResult& result, const Response& response) {
    state_.last_result = result;
    if (result.verdict == Verdict::permanent) return Finish{StopCode::permanent};
    if (result.duration >= strategy_.reset_after.value_or(kUnlimited))
      schedule_.backoff_progress = {};
    return result.verdict == Verdict::success ? decide_after_success(result)
                                              : decide_after_failure(result, response);
  }

 private:
  AttemptKind get_attempt_kind(const Request& request) const {
    if (const auto* postponed = std::get_if<phase::Postponed>(&state_.phase))
      return postponed->attempt_kind;
    if (const auto* reserved = std::get_if<phase::Reserved>(&state_.phase))
      return reserved->attempt_kind;
    const auto* admit = std::get_if<operation::Admit>(&request.operation);
    return admit != nullptr && admit->is_deferred ? AttemptKind::deferred : AttemptKind::scheduled;
  }

  Finish make_deadline_finish() const {
    if (state_.gate_state.queue_status != RunGateState::QueueStatus::waiting)
      return {StopCode::deadline};
    return {StopCode::deadline, make_wait({}, Wait::Cause::queue)};
  }

  static Decision handle_denial(const Finish& finish, AttemptKind) { return finish; }

  Decision handle_denial(const Postpone& postpone, AttemptKind attempt_kind) {
    state_.phase = phase::Postponed{attempt_kind};
    if (postpone.cause == Wait::Cause::queue) {
      const auto topic =
          strategy_.gate_config.concurrency ? std::optional{Topic::queue_slot} : std::nullopt;
      Wait queue_wait = make_wait(std::clamp(get_time_to_deadline(), Millis{}, postpone.duration),
                                  postpone.cause, topic);
      queue_wait.estimated_queue_time = postpone.estimated_queue_time;
      return queue_wait;
    }
    Wait wait = make_wait(postpone.duration, postpone.cause);
    if (reaches_deadline(wait.duration)) return Finish{StopCode::deadline, wait};
    if (postpone.cause != Wait::Cause::scope_hint) return wait;
    // Add jitter so that paused runs do not resume simultaneously.
    const Millis max_extra_delay =
        std::min(strategy_.max_retry_after, get_time_to_deadline()) - postpone.duration;
    wait = make_wait(postpone.duration + generate_recovery_jitter(max_extra_delay / 2),
                     postpone.cause, Topic::recovery);
    state_.phase = phase::Postponed{attempt_kind, wait.end_time};
    return wait;
  }

  Decision handle_denial(const Skip& skip, AttemptKind attempt_kind) {
    if (attempt_kind == AttemptKind::scheduled) {
      schedule_.next_attempt_time = elapsed_ + generate_delay(schedule_);
      ++schedule_.used_attempt_count;
      if (schedule_.deferred_attempt_count++ == 0) schedule_.first_skip_time = elapsed_;
    }
    phase::AwaitingRecovery awaiting;
    if (skip.probe_delay) awaiting.deferred_start_time = elapsed_ + *skip.probe_delay;
    return await_recovery(awaiting, attempt_kind == AttemptKind::scheduled ? Wait::Cause::skipped
                                                                           : Wait::Cause::resumed);
  }

  Start start_attempt(AttemptKind attempt_kind) {
    state_.phase = phase::Running{attempt_kind};
    ++state_.attempt_count;
    if (attempt_kind == AttemptKind::deferred) {
      assert(schedule_.deferred_attempt_count > 0);
      --schedule_.deferred_attempt_count;
    }
    const bool success_ends_run =
        state_.consecutive_success_count + 1 >= strategy_.required_success_count;
    return {.is_last = attempt_kind == AttemptKind::scheduled && is_last_scheduled_attempt() &&
                       success_ends_run};
  }

  // Schedules another attempt, with the policy's first delay, if --consecutive requires one.
  Decision decide_after_success(const AttemptResult& result) {
    if (++state_.consecutive_success_count >= strategy_.required_success_count)
      return Finish{StopCode::success};
    if (result.forced_stop) return Finish{*result.forced_stop};
    schedule_.backoff_progress = {};
    const Millis delay = generate_delay(schedule_);
    schedule_.backoff_progress = {};
    return schedule_attempt(delay, std::nullopt);
  }

  Decision decide_after_failure(const AttemptResult& result, const Response& response) {
    state_.consecutive_success_count = 0;
    const Decision decision = schedule_retry(result);
    const auto* wait = std::get_if<Wait>(&decision);
    if (wait == nullptr) return decision;
    if (response.denial) return std::get<Finish>(*response.denial);
    const bool may_start_deferred =
        schedule_.deferred_attempt_count > 0 && response.is_down && !result.retry_after;
    return may_start_deferred ? await_recovery({}, wait->cause) : decision;
  }

  // Schedules the attempt after a failure, or returns Finish if the run's own limits allow none.
  Decision schedule_retry(const AttemptResult& result) {
    const auto* running = std::get_if<phase::Running>(&state_.phase);
    const bool was_deferred = running != nullptr && running->attempt_kind == AttemptKind::deferred;
    if (result.forced_stop) return Finish{*result.forced_stop};
    if (reaches_deadline({})) return Finish{StopCode::deadline};
    if (!was_deferred && is_last_scheduled_attempt()) {
      return Finish{schedule_.is_next_attempt_final ? StopCode::deadline : StopCode::attempts};
    }
    if (const auto server_hint = result.retry_after;
        server_hint &&
        (*server_hint > strategy_.max_retry_after || reaches_deadline(*server_hint))) {
      return Finish{StopCode::retry_after};
    }
    if (was_deferred) return schedule_attempt(get_time_to_next_attempt(), result.retry_after);

    ++schedule_.used_attempt_count;
    Millis delay = generate_delay(schedule_);
    if (strategy_.backoff.policy->includes_attempt_duration)
      delay = std::max(Millis{}, delay - result.duration);
    if (const auto server_hint = result.amazon_retry_after;
        server_hint && strategy_.backoff.policy->honors_amazon_retry_after) {
      delay = std::max(delay, std::min({*server_hint, delay + kMaxAmazonHintIncrease,
                                        strategy_.max_retry_after}));
    }
    return schedule_attempt(delay, result.retry_after);
  }

  // Schedules the next attempt after `delay`. A delay that reaches the deadline is shortened, at
  // most once in a run. A longer `retry_after` takes precedence.
  Decision schedule_attempt(Millis delay, std::optional<Millis> retry_after) {
    auto cause = Wait::Cause::backoff;
    if (strategy_.deadline && reaches_deadline(delay)) {
      delay = get_time_to_deadline() - estimate_attempt_duration();
      if (schedule_.is_next_attempt_final || delay < compute_first_delay(strategy_.backoff)) {
        return Finish{StopCode::deadline};
      }
      schedule_.is_next_attempt_final = true;
      cause = Wait::Cause::shortened;
    }
    if (retry_after && *retry_after > delay) {
      delay = *retry_after;
      cause = Wait::Cause::retry_after;
    }
    schedule_.next_attempt_time = elapsed_ + delay;
    state_.phase = phase::Waiting{};
    return make_wait(delay, cause);
  }

  // Returns the delay that would follow if the due attempt were skipped. Returns std::nullopt if it
  // must not be skipped, because a later attempt is not guaranteed.
  std::optional<Millis> predict_delay_after_skip() const {
    if (!strategy_.gate_config.probe_interval || is_last_scheduled_attempt()) return std::nullopt;
    Schedule schedule_copy = schedule_;
    const Millis delay = generate_delay(schedule_copy);
    return reaches_deadline(delay + estimate_attempt_duration()) ? std::nullopt
                                                                 : std::optional{delay};
  }

  Wait await_recovery(const phase::AwaitingRecovery& awaiting, Wait::Cause cause) {
    state_.phase = awaiting;
    const Millis end_time =
        std::min(schedule_.next_attempt_time, awaiting.deferred_start_time.value_or(kUnlimited));
    return make_wait(std::max(Millis{}, end_time - elapsed_), cause,
                     awaiting.has_recovered ? std::nullopt : std::optional{Topic::recovery});
  }

  // Continues a wait that ended before the next scheduled attempt. After a recovery, schedules the
  // deferred attempt at a random time within one probe interval, or within a shorter range if the
  // attempt was skipped less than two intervals ago.
  Wait resume_wait(bool is_scope_down) {
    const auto* awaiting = std::get_if<phase::AwaitingRecovery>(&state_.phase);
    if (awaiting == nullptr) return make_wait(get_time_to_next_attempt(), Wait::Cause::resumed);
    if (is_scope_down || awaiting->has_recovered)
      return await_recovery(*awaiting, Wait::Cause::resumed);
    const Millis time_since_skip = elapsed_ - schedule_.first_skip_time;
    const Millis delay = generate_recovery_jitter(
        time_since_skip - strategy_.gate_config.probe_interval.value_or(Millis{}));
    return await_recovery({elapsed_ + delay, true}, Wait::Cause::recovery);
  }

  // Continues the wait for a pause, or replaces it with jitter if the pause has ended early.
  Wait resume_pause(phase::Postponed& postponed, bool is_pause_over) {
    const Millis remaining = std::max(Millis{}, postponed.pause_end_time - elapsed_);
    if (!is_pause_over) return make_wait(remaining, Wait::Cause::resumed, Topic::recovery);
    postponed.pause_end_time = {};
    return make_wait(generate_recovery_jitter(remaining), Wait::Cause::recovery);
  }

  // Returns a random duration of at most `max_jitter` and at most one probe interval.
  Millis generate_recovery_jitter(Millis max_jitter) {
    return std::clamp(max_jitter, Millis{},
                      strategy_.gate_config.probe_interval.value_or(Millis{})) *
           schedule_.recovery_generator.next_double();
  }

  Wait make_wait(Millis duration, Wait::Cause cause, std::optional<Topic> wake_topic = {}) const {
    return {duration, elapsed_ + duration, cause, wake_topic};
  }

  Millis generate_delay(Schedule& schedule) const {
    const auto throttled =
        state_.last_result.verdict == Verdict::throttle ? Throttled::yes : Throttled::no;
    return compute_next_delay(strategy_.backoff, schedule.backoff_progress, throttled,
                              schedule.jitter_generator.next_double());
  }

  Millis get_time_to_next_attempt() const {
    return std::max(Millis{}, schedule_.next_attempt_time - elapsed_);
  }
  Millis get_time_to_deadline() const { return strategy_.deadline.value_or(kUnlimited) - elapsed_; }

  // The deadline does not apply to a first attempt unless a gate has postponed it.
  bool is_deadline_expired() const {
    const bool is_postponed = std::holds_alternative<phase::Postponed>(state_.phase);
    return (state_.attempt_count > 0 || is_postponed) && reaches_deadline({});
  }

  bool is_last_scheduled_attempt() const {
    return schedule_.is_next_attempt_final ||
           (strategy_.max_attempts && schedule_.used_attempt_count + 1 >= *strategy_.max_attempts);
  }

  bool reaches_deadline(Millis delay) const {
    return strategy_.deadline && elapsed_ + delay >= *strategy_.deadline;
  }

  // Returns the time to leave for an attempt before the deadline.
  Millis estimate_attempt_duration() const {
    return std::max(2 * state_.last_result.duration, kMinAttemptDurationEstimate);
  }

  const Strategy& strategy_;
  RunState& state_;
  Schedule& schedule_;
  Millis elapsed_;
};

}  // namespace

RunState make_initial_state(const Strategy& strategy, std::uint64_t seed, std::uint64_t run_id) {
  assert(strategy.backoff.policy != nullptr);
  return {.run_id = run_id,
          .schedule = {make_jitter_generator(*strategy.backoff.policy, seed),
                       JavaRandom::create_from_mixed_seed(run_id)}};
}

Request make_request(const Strategy& strategy, const RunState& state,
                     const std::optional<AttemptResult>& result, Millis elapsed) {
  RunState state_copy = state;
  StepPlanner planner(strategy, state_copy, elapsed);
  const Operation operation = result ? planner.select_operation_after_attempt(*result)
                                     : planner.select_operation_before_attempt();
  return {operation, state.run_id, strategy.gate_config, state.gate_state,
          planner.get_wait_limits()};
}

Decision decide_next_step(const Strategy& strategy, RunState& state,
                          const std::optional<AttemptResult>& result, Millis elapsed,
                          const Request& request, const Response& response) {
  assert(request.run_id == state.run_id);
  state.gate_state = response.gate_state;
  StepPlanner planner(strategy, state, elapsed);
  return result ? planner.decide_after_attempt(*result, response)
                : planner.decide_before_attempt(request, response);
}

Decision decide_next_step(const Strategy& strategy, RunState& state,
                          const std::optional<AttemptResult>& result, Millis elapsed,
                          ScopeState& scope_state) {
  const Request request = make_request(strategy, state, result, elapsed);
  return decide_next_step(strategy, state, result, elapsed, request,
                          apply_request(scope_state, request));
}

}  // namespace retry
