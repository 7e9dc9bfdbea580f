#include "report/plan_view.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <span>

#include "report/json_values.h"
#include "util/format.h"

namespace retry {
namespace {

constexpr std::size_t kMaxTableRowCount = 50;
constexpr double kMaxBarWidth = 32;

std::string format_duration_range(Millis min, Millis max) {
  const std::string min_text = format_duration(min);
  const std::string max_text = format_duration(max);
  return min_text == max_text ? min_text : min_text + " - " + max_text;
}

// Returns a bar of "#" up to `delay.min` and "-" up to `delay.max`, scaled so that `max_delay` has
// kMaxBarWidth columns.
std::string format_bar(const PlannedDelay& delay, Millis max_delay) {
  const auto to_column_count = [max_delay](Millis duration) {
    return duration > Millis{}
               ? static_cast<std::size_t>(std::ceil(duration / max_delay * kMaxBarWidth - 1e-6))
               : 0;
  };
  const std::size_t min_column_count = to_column_count(delay.min);
  return std::string(min_column_count, '#') +
         std::string(std::max(to_column_count(delay.max), min_column_count) - min_column_count,
                     '-');
}

std::string format_heading(const Strategy& strategy) {
  const std::string attempt_limit = !strategy.max_attempts ? "no limit on attempts"
                                    : strategy.max_attempts == 1
                                        ? "1 attempt"
                                        : std::format("{} attempts", *strategy.max_attempts);
  const std::string deadline =
      strategy.deadline ? ", deadline " + format_duration(*strategy.deadline) : "";
  return std::format("{}: {}{}\n", strategy.backoff.policy->name, attempt_limit, deadline);
}

std::string format_worst_case(const DelayPlan& plan, const Strategy& strategy) {
  const bool is_truncated = plan.end_reason == DelayPlan::EndReason::truncated;
  const std::string truncation_note =
      is_truncated ? std::format("These are the first {} delays.\n", plan.delays.size()) : "";
  if (strategy.deadline && (is_truncated || plan.end_reason == DelayPlan::EndReason::deadline ||
                            plan.total_max >= *strategy.deadline)) {
    return std::format("{}Worst case: {} in total, when the deadline ends the run.\n",
                       truncation_note, format_duration(*strategy.deadline));
  }
  if (is_truncated) {
    return std::format(
        "{}Worst case: {}.\n", truncation_note,
        strategy.gate_config.budget ? "until the retry budget is exhausted" : "unbounded");
  }
  return std::format("Worst case: {} of delays, excluding the attempts themselves.\n{}",
                     format_duration(plan.total_max),
                     plan.end_reason == DelayPlan::EndReason::budget
                         ? "The retry budget then ends the run.\n"
                         : "");
}

}  // namespace

void write_plan_table(const DelayPlan& plan, const Strategy& strategy, const TextWriter& write) {
  write(format_heading(strategy));
  const auto rows = std::span{plan.delays}.first(std::min(plan.delays.size(), kMaxTableRowCount));
  if (!rows.empty()) {
    constexpr auto kRowFormat = "{:>5}  {:<17}  {:<17}  {}";
    write("\n" +
          std::format(kRowFormat, "retry", "delay", "running total", "# minimum, - maximum\n"));
    const Millis max_delay = std::ranges::max(rows, {}, &PlannedDelay::max).max;
    PlannedDelay total;
    std::size_t retry_number = 0;
    for (const PlannedDelay& delay : rows) {
      total.min += delay.min;
      total.max = std::min(total.max + delay.max, plan.total_max);
      std::string row =
          std::format(kRowFormat, ++retry_number, format_duration_range(delay.min, delay.max),
                      format_duration_range(total.min, total.max), format_bar(delay, max_delay));
      write(row.erase(row.find_last_not_of(' ') + 1) + "\n");
    }
  }
  if (rows.size() < plan.delays.size()) {
    write(std::format("{:>5}  and {} more\n", "...", plan.delays.size() - rows.size()));
  }
  write("\n" + format_worst_case(plan, strategy));
}

// The output is streamed, because a JSON document with a million delays would occupy hundreds of
// megabytes.
void write_plan_json(const DelayPlan& plan, const Strategy& strategy, const TextWriter& write) {
  write(std::format(R"({{"policy":"{}","attempts":{},"waits":[)", strategy.backoff.policy->name,
                    strategy.max_attempts ? std::to_string(*strategy.max_attempts) : "null"));
  const auto format_millis = [](Millis time) { return to_json(time).dump(); };
  std::size_t retry_number = 0;
  for (const PlannedDelay& delay : plan.delays) {
    ++retry_number;
    write(std::format(R"({}{{"retry":{},"min_ms":{},"max_ms":{},"sample_ms":{}}})",
                      retry_number > 1 ? "," : "", retry_number, format_millis(delay.min),
                      format_millis(delay.max), format_millis(delay.sample)));
  }
  write(std::format("],\"total_min_ms\":{},\"total_max_ms\":{}}}\n", format_millis(plan.total_min),
                    format_millis(plan.total_max)));
}

}  // namespace retry
