// Simulates concurrent runs on a virtual clock and prints a Markdown table of the results.
#include <algorithm>
#include <array>
#include <cassert>
#include <format>
#include <fstream>
#include <map>
#include <print>

#include "cli/command_line.h"
#include "config/value_parsers.h"
#include "simulator/chart.h"
#include "simulator/scenarios.h"
#include "util/error.h"
#include "util/format.h"
#include "util/strings.h"

namespace retry::sim {
namespace {

constexpr const char* kUsage =
    "usage: simulate outage|rate-limit|contention [NAME=VALUE...] 'RETRY OPTIONS'...\n"
    "  clients=100 length=15s arrival=500ms latency=10ms rate=50 burst=10 trials=1 svg=FILE";

// The parsed command line of the simulator.
struct Experiment {
  Statistics (*scenario)(const Settings&, const ScenarioParameters&, std::uint64_t) = nullptr;
  ScenarioParameters parameters{};
  std::uint64_t trial_count = 1;
  std::string svg_path{};                       // Empty if no chart is requested.
  std::vector<std::string_view> option_sets{};  // The retry options of each table row.
};

// Returns the value of `result`, or throws its message as an Error.
template <class Value>
Value get_parsed_value(const ParseResult<Value>& result) {
  if (!result) throw Error{result.error()};
  return *result;
}

// Applies a NAME=VALUE argument to `experiment`. Throws Error if `name` or `value` is invalid.
void set_parameter(std::string_view name, std::string_view value, Experiment& experiment) {
  ScenarioParameters& parameters = experiment.parameters;
  const std::map<std::string_view, std::function<void()>> setters{
      {"clients", [&] { parameters.client_count = get_parsed_value(parse_count(value, 1)); }},
      {"length", [&] { parameters.duration = get_parsed_value(parse_duration(value)); }},
      {"arrival", [&] { parameters.arrival_period = get_parsed_value(parse_duration(value)); }},
      {"latency",
       [&] {
         parameters.latency = std::max(Millis{0.01}, get_parsed_value(parse_duration(value)));
       }},
      {"rate",
       [&] { parameters.rate = static_cast<double>(get_parsed_value(parse_count(value, 1))); }},
      {"burst",
       [&] { parameters.burst = static_cast<double>(get_parsed_value(parse_count(value, 0))); }},
      {"trials", [&] { experiment.trial_count = get_parsed_value(parse_count(value, 1)); }},
      {"svg", [&] { experiment.svg_path = value; }}};
  if (!setters.contains(name)) throw Error{"unknown parameter " + quote_text(name)};
  setters.at(name)();
}

// Parses `arguments`, which exclude the program name. Throws Error if they are invalid.
Experiment parse_experiment(std::span<char*> arguments) {
  if (arguments.size() < 2) throw Error{"expected a scenario and at least one set of options"};
  Experiment experiment{std::array{simulate_outage, simulate_rate_limit, simulate_contention}.at(
      get_parsed_value(parse_choice(arguments[0], {"outage", "rate-limit", "contention"})))};
  for (const std::string_view argument : arguments.subspan(1)) {
    if (argument.starts_with('-')) {
      experiment.option_sets.push_back(argument);
    } else {
      const std::size_t separator_index = argument.find('=');
      set_parameter(argument.substr(0, separator_index), argument.substr(separator_index + 1),
                    experiment);
    }
  }
  return experiment;
}

// Returns the maximum number of elements of the sorted `times` in any one-second window.
double compute_peak_rate(const std::vector<Millis>& times) {
  assert(std::ranges::is_sorted(times));
  std::size_t max_count = 0;
  for (std::size_t first = 0, last = 0; last < times.size(); ++last) {
    while (times[last] - times[first] >= std::chrono::seconds{1}) ++first;
    max_count = std::max(max_count, last - first + 1);
  }
  return static_cast<double>(max_count);
}

constexpr std::array kColumnNames{"calls",
                                  "failed",
                                  "give-ups",
                                  "mean finish (ms)",
                                  "last finish (ms)",
                                  "peak store requests/s",
                                  "largest record (bytes)"};

// Returns the value of each column in kColumnNames for one trial.
std::array<double, kColumnNames.size()> compute_metrics(const Statistics& statistics) {
  Millis total{};
  for (const Millis time : statistics.success_times) total += time;
  const bool has_successes = !statistics.success_times.empty();
  return {static_cast<double>(statistics.call_times.size()),
          static_cast<double>(statistics.failed_call_count),
          static_cast<double>(statistics.give_up_count),
          has_successes ? total.count() / static_cast<double>(statistics.success_times.size()) : 0,
          has_successes ? statistics.success_times.back().count() : 0,
          compute_peak_rate(statistics.store_request_times),
          static_cast<double>(statistics.max_record_bytes)};
}

// Runs all trials of `experiment` with the retry options `options` and prints the mean of each
// metric as a table row. Returns the call times of the first trial.
Series run_trials(const Experiment& experiment, std::string_view options) {
  std::vector<std::string_view> arguments = split_string(options, ' ');
  std::erase(arguments, "");
  arguments.insert(arguments.end(), {"--throttle-on", "1", "simulated"});
  const Settings settings = parse_command_line(arguments);

  Series series{std::string{options}, {}};
  std::array<double, kColumnNames.size()> means{};
  for (std::uint64_t trial = 1; trial <= experiment.trial_count; ++trial) {
    const Statistics statistics = experiment.scenario(settings, experiment.parameters, trial);
    if (trial == 1) series.call_times = statistics.call_times;
    const auto metrics = compute_metrics(statistics);
    for (std::size_t column = 0; column < means.size(); ++column) {
      means.at(column) += metrics.at(column) / static_cast<double>(experiment.trial_count);
    }
  }
  std::print("| `{}` | {} |\n", options,
             join_strings(means | std::views::transform(
                                      [](double mean) { return std::format("{:.0f}", mean); }),
                          " | "));
  return series;
}

void run_simulator(std::span<char*> arguments) {
  const Experiment experiment = parse_experiment(arguments);
  std::print("| options | {} |\n|---|---|---|---|---|---|---|---|\n",
             join_strings(kColumnNames, " | "));
  std::vector<Series> series;
  series.reserve(experiment.option_sets.size());
  for (const std::string_view options : experiment.option_sets) {
    series.push_back(run_trials(experiment, options));
  }
  if (experiment.svg_path.empty()) return;

  const bool is_outage = experiment.scenario == simulate_outage;
  const std::string title =
      std::format("Calls per second from {} clients: {}{}", experiment.parameters.client_count,
                  arguments[0], is_outage ? " (shaded)" : "");
  std::ofstream file(experiment.svg_path);
  file << render_load_chart(
      title, series, is_outage ? std::optional{experiment.parameters.duration} : std::nullopt);
  if (!file.flush()) throw Error{"cannot write", experiment.svg_path, errno};
}

}  // namespace
}  // namespace retry::sim

int main(int argc, char** argv) try {
  retry::sim::run_simulator({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "simulate: %s\n%s\n", error.what(), retry::sim::kUsage);
  return 2;
}
