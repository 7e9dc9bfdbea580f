#include "report/scope_view.h"

#include <format>

#include "report/json_values.h"
#include "util/format.h"

namespace retry {
namespace {

std::int64_t get_remaining_tokens(const Budget& budget) {
  return std::max<std::int64_t>(0, budget.capacity - budget.spent_tokens);
}

Millis get_remaining_cooldown(const ScopeState& scope_state) {
  return std::max(Millis{}, scope_state.breaker.open_until.value_or(Millis{}) - scope_state.age);
}

std::string format_breaker_status(const ScopeState& scope_state) {
  if (!scope_state.breaker.open_until) {
    return std::format("closed; consecutive failures: {}", scope_state.breaker.failure_count);
  }
  const Millis remaining_cooldown = get_remaining_cooldown(scope_state);
  return remaining_cooldown > Millis{} ? "open for another " + format_duration(remaining_cooldown)
                                       : "open; the next run is admitted as a trial";
}

Millis get_time_to_next_start(const ScopeState& scope_state) {
  const Queue& queue = scope_state.queue;
  if (!queue.last_start_time) return {};
  return std::max(Millis{}, *queue.last_start_time + queue.start_interval - scope_state.age);
}

std::ptrdiff_t count_waiting_runs(const Queue& queue) {
  return std::ranges::count(queue.entries, QueueEntry::State::waiting, &QueueEntry::state);
}

std::ptrdiff_t count_running_runs(const Queue& queue) {
  return std::ssize(queue.entries) - count_waiting_runs(queue);
}

}  // namespace

std::string format_scope_status(std::string_view scope_name, const ScopeState& scope_state) {
  const auto& [age, budget, limiter, outage, breaker, pause, queue] = scope_state;
  std::string text;
  const auto append_row = [&text](std::string_view label, const std::string& value) {
    text += std::format("{:13}{}\n", label, value);
  };
  const Millis start_delay = get_time_to_next_start(scope_state);
  const Millis remaining_pause = get_remaining_pause(scope_state);
  append_row("scope", escape_control_characters(scope_name));
  append_row("rate", start_delay > Millis{} ? "next start in " + format_duration(start_delay)
                                            : "next start now");
  append_row("concurrency", std::format("{} running, {} waiting", count_running_runs(queue),
                                        count_waiting_runs(queue)));
  append_row("budget", budget == Budget{}
                           ? "full"
                           : std::format("{} of {} tokens left", get_remaining_tokens(budget),
                                         budget.capacity));
  append_row("adaptive", limiter.enabled
                             ? std::format("{:.1f} attempts per second", limiter.fill_rate)
                             : "not limiting");
  append_row("coordinate",
             is_down(scope_state)
                 ? "down; last probed " + format_duration(age - outage.last_probe_time) + " ago"
                 : "no outage known");
  append_row("retry-after", remaining_pause > Millis{}
                                ? "paused for another " + format_duration(remaining_pause)
                                : "no pause");
  append_row("breaker", format_breaker_status(scope_state));
  return text;
}

std::string format_scope_status_json(std::string_view scope_name, const ScopeState& scope_state) {
  const auto& [age, budget, limiter, outage, breaker, pause, queue] = scope_state;
  const bool is_budget_used = budget != Budget{};
  return format_json_line(
      {{"version", 1},
       {"scope", scope_name},
       {"outage", {{"down", is_down(scope_state)}, {"failed_runs", outage.failed_runs.size()}}},
       {"budget",
        {{"capacity", is_budget_used ? Json(budget.capacity) : Json()},
         {"tokens", is_budget_used ? Json(get_remaining_tokens(budget)) : Json()}}},
       {"limiter",
        {{"enabled", limiter.enabled},
         {"fill_rate", limiter.fill_rate},
         {"measured_rate", limiter.measured_rate}}},
       {"breaker",
        {{"open", breaker.open_until.has_value()},
         {"failures", breaker.failure_count},
         {"remaining_ms", to_json(get_remaining_cooldown(scope_state))}}},
       {"pause", {{"remaining_ms", to_json(get_remaining_pause(scope_state))}}},
       {"rate", {{"next_start_ms", to_json(get_time_to_next_start(scope_state))}}},
       {"queue",
        {{"running", count_running_runs(queue)}, {"waiting", count_waiting_runs(queue)}}}});
}

}  // namespace retry
