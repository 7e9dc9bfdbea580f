#include "runner/scheduler.h"

#include <algorithm>
#include <utility>

namespace retry {

namespace {

// Returns null if the run has no scope.
std::unique_ptr<Store> make_scope_store(const Settings& settings, std::uint64_t run_number) {
  if (!settings.scope) return nullptr;
  return make_store(settings.store.value_or(DirectoryStoreAddress{}), *settings.scope, run_number);
}

// An unresponsive store may use at most a quarter of the deadline.
Scope::Timing compute_scope_timing(const Strategy& strategy) {
  return {.store_timeout = std::min(kStoreTimeout, strategy.deadline.value_or(kUnlimited) / 4)};
}

}  // namespace

Scheduler::Scheduler(const Settings& settings, const RunIdentity& identity, EventLoop& loop,
                     const SignalRouter& signals, EventDispatcher& events)
    : strategy_(settings.strategy),
      loop_(loop),
      signals_(signals),
      events_(events),
      scope_(make_scope_store(settings, identity.number), compute_scope_timing(strategy_),
             [this](const std::optional<std::string>& error) {
               if (error) last_store_error_ = error;
               events_.emit_event(StoreChanged{error});
             }),
      state_(
          make_initial_state(strategy_, settings.seed.value_or(identity.seed), identity.number)) {
  if (strategy_.deadline) deadline_ = add_duration(start_time_, *strategy_.deadline);
}

Decision Scheduler::request_decision(const std::optional<AttemptResult>& result) {
  const Request request = make_request(strategy_, state_, result, get_elapsed_time());
  scope_.submit(request);
  loop_.run_until([this] { return !scope_.is_pending() || signals_.is_cancelled(); });
  if (scope_.is_pending()) return Finish{StopCode::cancelled};

  const Decision decision = decide_next_step(strategy_, state_, result, get_elapsed_time(), request,
                                             scope_.get_response());
  if (const auto* wait = std::get_if<Wait>(&decision)) report_wait(*wait, result);
  return decision;
}

// Emits WaitStarted, except for a wait that AttemptEnded reports or that only continues an earlier
// one.
void Scheduler::report_wait(const Wait& wait, const std::optional<AttemptResult>& result) {
  if (wait.cause == Wait::Cause::resumed) return;
  const Wait previous = std::exchange(last_wait_, wait);
  const bool is_still_queued = previous.cause == Wait::Cause::queue &&
                               wait.cause == Wait::Cause::queue &&
                               (previous.estimated_queue_time || !wait.estimated_queue_time);
  if (!result && !is_still_queued) events_.emit_event(WaitStarted{wait});
}

Decision Scheduler::perform_wait(const Wait& wait,
                                 const std::function<std::optional<StopCode>()>& find_forced_stop) {
  if (wait.wake_topic) scope_.subscribe(*wait.wake_topic);
  if (const auto code = find_forced_stop()) return Finish{*code};

  const Instant wait_start_time = Clock::now();
  const Instant end_time = add_duration(start_time_, wait.end_time);
  const auto is_due = [&] { return has_expired(end_time) || scope_.is_notified(); };
  const auto is_over = [&] { return signals_.is_cancelled() || is_due() || find_forced_stop(); };
  {
    Countdown countdown = events_.create_countdown(wait, end_time);
    loop_.poll_once();  // handles signals even if the delay is zero
    const auto redraw_countdown = [&] { return countdown.redraw().value_or(end_time); };
    while (!is_over()) loop_.run_until(is_over, redraw_countdown);
  }

  const Millis duration = Clock::now() - wait_start_time;
  if (wait.cause == Wait::Cause::limiter) limiter_wait_ += duration;
  if (wait.cause == Wait::Cause::queue || wait.cause == Wait::Cause::rate) queue_wait_ += duration;
  if (signals_.is_cancelled()) return Finish{StopCode::cancelled};
  if (const auto code = is_due() ? std::nullopt : find_forced_stop()) return Finish{*code};
  return request_decision(std::nullopt);
}

void Scheduler::leave_scope() {
  scope_.leave();
  loop_.run_until([this] { return !scope_.is_pending(); });
}

}  // namespace retry
