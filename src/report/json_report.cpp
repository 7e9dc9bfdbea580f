#include "report/json_report.h"

#include <array>
#include <ctime>
#include <format>

#include "report/json_values.h"

namespace retry {
namespace {

constexpr std::size_t kMaxReportedAttempts = 1000;

std::string format_timestamp(std::chrono::system_clock::time_point time) {
  const auto whole_seconds = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = whole_seconds.time_since_epoch().count();
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", ::gmtime_r(&seconds, &parts));
  return std::format("{}.{:03}Z", text.data(),
                     (time - whole_seconds) / std::chrono::milliseconds{1});
}

std::string_view get_outcome_name(StopCode code) {
  if (code == StopCode::success) return "success";
  return code == StopCode::cancelled ? "cancelled" : "gave_up";
}

Json to_json_object(const AttemptEnded& attempt) {
  const Outcome& outcome = attempt.outcome;
  const auto* wait = std::get_if<Wait>(&attempt.next_step);
  const Rule* rule = attempt.classification.rule;
  return {
      {"number", attempt.number},
      {"started_at", format_timestamp(attempt.start_time)},
      {"duration_ms", to_json(outcome.duration)},
      {"exit_status", outcome.get_status()},
      {"signal", outcome.signal ? Json(*outcome.signal) : Json()},
      {"timed_out", outcome.timeout.has_value()},
      {"verdict", to_string(attempt.classification.verdict)},
      {"rule", rule == nullptr ? Json() : Json((rule->profile.empty() ? "--" : "") + rule->name)},
      {"profile", rule == nullptr || rule->profile.empty() ? Json() : Json(rule->profile)},
      {"wait_ms", to_json(wait != nullptr ? wait->duration : Millis{})}};
}

Json to_json_object(const Wait& wait) {
  constexpr std::array kCauses{"backoff",  "retry_after", "shortened", "skipped", "limiter",
                               "recovery", "scope_hint",  "rate",      "queue",   "resumed"};
  return {{"wait_ms", to_json(wait.duration)},
          {"cause", kCauses.at(static_cast<std::size_t>(wait.cause))}};
}

Json to_json_object(const RunEnded& end) {
  return {{"outcome", get_outcome_name(end.stop_code)},
          {"reason", to_string(end.stop_code)},
          {"exit_status", end.exit_status},
          {"elapsed_ms", to_json(end.elapsed)},
          {"limiter_wait_ms", to_json(end.limiter_wait)},
          {"queue_wait_ms", to_json(end.queue_wait)},
          {"store_error", end.store_error ? Json(*end.store_error) : Json()},
          {"attempt_count", end.attempt_count}};
}

Json to_json_object(const RunLabel& label) {
  return {{"version", 1},
          {"run_id", label.run_id},
          {"name", label.name ? Json(*label.name) : Json()},
          {"program", label.program},
          {"policy", label.policy}};
}

}  // namespace

void JsonReport::add_attempt(const AttemptEnded& attempt) {
  if (attempts_.size() == kMaxReportedAttempts) attempts_.pop_front();
  attempts_.push_back(attempt);
}

std::string JsonReport::serialize(const RunEnded& end) const {
  Json attempts = Json::array();
  for (const AttemptEnded& attempt : attempts_) attempts.push_back(to_json_object(attempt));
  Json report = to_json_object(label_);
  report.update(to_json_object(end));
  report["attempts"] = std::move(attempts);
  return format_json_line(report);
}

std::string format_event_lines(const RunLabel& label, const Event& event,
                               std::chrono::system_clock::time_point now) {
  const auto format_line = [&](const char* name, const Json& fields) {
    Json entry{{"event", name}, {"time", format_timestamp(now)}};
    entry.update(to_json_object(label));
    entry.update(fields);
    return format_json_line(entry);
  };
  if (const auto* started = std::get_if<AttemptStarted>(&event))
    return format_line("attempt_started", {{"number", started->number}});
  if (const auto* ended = std::get_if<AttemptEnded>(&event)) {
    const auto* wait = std::get_if<Wait>(&ended->next_step);
    return format_line("attempt_ended", to_json_object(*ended)) +
           (wait != nullptr ? format_line("wait", to_json_object(*wait)) : "");
  }
  if (const auto* waiting = std::get_if<WaitStarted>(&event))
    return format_line("wait", to_json_object(waiting->wait));
  if (const auto* store = std::get_if<StoreChanged>(&event)) {
    return store->error ? format_line("store_failed", {{"error", *store->error}})
                        : format_line("store_recovered", Json::object());
  }
  const auto* end = std::get_if<RunEnded>(&event);
  return end != nullptr ? format_line("run_ended", to_json_object(*end)) : "";
}

}  // namespace retry
