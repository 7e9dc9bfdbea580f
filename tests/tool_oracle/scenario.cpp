#include "tool_oracle/scenario.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "support/random_generator.h"
#include "tool_oracle/options.h"

namespace retry::tool_oracle {
namespace {

using test::RandomGenerator;

constexpr std::size_t kMaxOptionCount = 4;

bool draw_boolean(RandomGenerator& random, double probability) {
  return random.next_double() < probability;
}

template <class T>
const T& draw_element(RandomGenerator& random, const std::vector<T>& elements) {
  return elements.at(random.next_integer(elements.size() - 1));
}

// `choices` has pairs of a value and its relative weight.
template <class T>
T draw_weighted(RandomGenerator& random, const std::vector<std::pair<T, std::size_t>>& choices) {
  std::vector<T> values;
  for (const auto& [value, weight] : choices) values.insert(values.end(), weight, value);
  return draw_element(random, values);
}

void draw_tool(RandomGenerator& random, Scenario& scenario) {
  using enum ToolKind;
  const auto kind =
      draw_weighted<ToolKind>(random, {{curl, 42}, {wget, 38}, {wget2, 12}, {busybox, 8}});
  std::vector<const Tool*> candidates;
  for (const Tool& tool : get_tools()) {
    if (tool.kind == kind) candidates.push_back(&tool);
  }
  scenario.tool =
      candidates.empty() ? &draw_element(random, get_tools()) : draw_element(random, candidates);
  scenario.program_name = scenario.tool->kind == curl ? "curl" : "wget";
  if (scenario.tool->kind == wget2 && draw_boolean(random, 0.7)) scenario.program_name = "wget2";
}

void add_option(RandomGenerator& random, const AllowedOption& allowed, Scenario& scenario) {
  if (scenario.has_option(allowed.name)) return;
  Option option;
  option.name = allowed.name;
  if (!allowed.values.empty()) option.value = draw_element(random, allowed.values);
  // wget2 1.99 can hang at the end of a list of URLs on stdin.
  if (scenario.tool->kind == ToolKind::wget2 && option.name == "input-file")
    option.value = allowed.values.front();
  option.prefers_short_name = draw_boolean(random, 0.7);
  const ToolKind kind = scenario.tool->kind;
  if (draw_boolean(random, 0.25) && format_config_line(kind, option.name, option.value)) {
    using enum OptionSource;
    option.source = kind == ToolKind::wget
                        ? random.choose_element({default_config, named_config, execute})
                        : random.choose_element({default_config, named_config});
  }
  const std::size_t position = random.next_integer(scenario.options.size());
  scenario.options.insert(scenario.options.begin() + static_cast<std::ptrdiff_t>(position), option);
}

void draw_options(RandomGenerator& random, Scenario& scenario) {
  const OptionPool& pool = get_option_pool(*scenario.tool);
  const auto option_count =
      draw_weighted<std::size_t>(random, {{0, 2}, {1, 4}, {2, 5}, {3, 5}, {kMaxOptionCount, 4}});
  // Most of curl's file options have no effect without -o or -O, which its combinations include.
  if (option_count > 0 && draw_boolean(random, scenario.tool->kind == ToolKind::curl ? 0.8 : 0.5)) {
    for (const AllowedOption& option : draw_element(random, pool.combinations)) {
      add_option(random, option, scenario);
    }
  }
  while (scenario.options.size() < option_count) {
    const OptionList& options = draw_boolean(random, 0.55) ? pool.file_options : pool.other_options;
    add_option(random, draw_element(random, options), scenario);
  }
  scenario.bundles_short_options = draw_boolean(random, 0.4);
  scenario.has_internal_retries =
      draw_boolean(random, 0.2) &&
      (scenario.tool->kind == ToolKind::wget || scenario.tool->kind == ToolKind::wget2);
}

void draw_invocation(RandomGenerator& random, Scenario& scenario) {
  using enum Invocation;
  // retry may give up on `xargs` and `path_in_line` by design, so their weights contribute directly
  // to the measured give-up rate.
  const std::vector<std::pair<Invocation, std::size_t>> weights{
      {direct, 50},  {env, 4}, {timeout, 4},      {nice, 3},     {xargs, 1},       {line, 12},
      {pipeline, 4}, {sh, 7},  {substitution, 7}, {variable, 7}, {path_in_line, 1}};
  scenario.invocation = draw_weighted(random, weights);
  scenario.variable_argument_count = 1 + random.next_integer(4);
  scenario.stdout_kind = random.choose_element({StdoutKind::file, StdoutKind::pipe});
}

void draw_urls(RandomGenerator& random, Scenario& scenario) {
  auto url_count = draw_weighted<std::size_t>(random, {{1, 7}, {2, 2}, {3, 1}});
  if (scenario.has_option("next") || scenario.has_option("parallel")) {
    url_count = std::max<std::size_t>(url_count, 2);
  }
  const std::size_t first_resource = random.next_integer(kResourceNames.size() - 1);
  for (std::size_t offset = 0; offset < url_count; ++offset) {
    scenario.requested_resources.push_back((first_resource + offset) % kResourceNames.size());
  }
  scenario.script.faulty_resource = draw_element(random, scenario.requested_resources);
  scenario.target_resource = draw_boolean(random, 0.8)
                                 ? scenario.script.faulty_resource
                                 : draw_element(random, scenario.requested_resources);
  if (scenario.is_recursive() && draw_boolean(random, 0.7)) {
    scenario.requested_resources = {kPageResource};
  }
  scenario.query = draw_weighted<std::string>(
      random, {{"", 17}, {"?id=1", 2}, {"?token=" + std::string(300, 'x'), 1}});
}

void draw_script(RandomGenerator& random, Scenario& scenario) {
  ServerScript& script = scenario.script;
  script.is_chunked = draw_boolean(random, 0.3);
  script.interrupts_chunk = script.is_chunked && draw_boolean(random, 0.25);
  script.has_redirect = draw_boolean(random, 0.15);
  const bool uses_header_name =
      scenario.has_option("remote-header-name") || scenario.has_option("content-disposition");
  script.has_content_disposition = draw_boolean(random, uses_header_name ? 0.7 : 0.1);
  script.supports_ranges = draw_boolean(random, 0.8);
  script.line_count = draw_weighted<std::size_t>(random, {{300, 4}, {3'000, 5}, {25'000, 1}});
  scenario.follows_redirects = script.has_redirect && draw_boolean(random, 0.9);

  scenario.ending = draw_weighted<Ending>(
      random,
      {{Ending::normal, 86}, {Ending::sigterm, 8}, {Ending::sighup, 2}, {Ending::deadline, 4}});
  // After SIGHUP, wget logs to wget-log. Its own retry then produces a response to log.
  if (scenario.ending == Ending::sighup && scenario.tool->kind == ToolKind::wget)
    scenario.has_internal_retries = true;
  using enum Fault;
  if (scenario.ending != Ending::normal) {
    script.faults = draw_weighted<std::vector<Fault>>(
        random, {{{stall}, 2}, {{truncated, stall}, 1}, {{unavailable, stall}, 1}});
    return;
  }
  if (draw_boolean(random, 0.16)) {
    script.faults = {random.choose_element({truncated, unavailable, not_found})};
    script.repeats_last_fault = true;
    return;
  }
  script.faults = draw_weighted<std::vector<Fault>>(random, {{{}, 6},
                                                             {{truncated}, 36},
                                                             {{unavailable}, 20},
                                                             {{truncated_old_version}, 14},
                                                             {{truncated, truncated}, 8},
                                                             {{truncated, unavailable}, 8},
                                                             {{unavailable, truncated}, 8}});
}

DirectoryState draw_directory_state(RandomGenerator& random) {
  using enum DirectoryState;
  const std::vector<std::pair<DirectoryState, std::size_t>> weights{
      {empty, 36},        {older_file, 14}, {hard_link, 6},           {symlink, 6},
      {partial_file, 11}, {up_to_date, 9},  {concurrent_similar, 12}, {concurrent_same, 6}};
  return draw_weighted(random, weights);
}

}  // namespace

const Option* Scenario::find_option(std::string_view name) const {
  const auto option = std::ranges::find(options, name, &Option::name);
  return option != options.end() ? &*option : nullptr;
}

bool Scenario::is_recursive() const {
  return has_option("recursive") || has_option("mirror") || has_option("page-requisites");
}

Scenario generate_scenario(std::uint64_t seed, std::size_t index) {
  RandomGenerator random((seed << 32U) + index);
  Scenario scenario;
  scenario.seed = seed;
  scenario.index = index;
  draw_tool(random, scenario);
  draw_options(random, scenario);
  draw_invocation(random, scenario);
  draw_urls(random, scenario);
  draw_script(random, scenario);
  scenario.directory_state = draw_directory_state(random);
  return scenario;
}

std::string format_scenario(const Scenario& scenario) {
  constexpr std::array kDirectoryStateNames{
      "empty",        "older-file", "hard-link",          "symlink",
      "partial-file", "up-to-date", "concurrent-similar", "concurrent-same"};
  constexpr std::array kEndingNames{"normal", "SIGTERM", "SIGHUP", "deadline"};
  return std::format("tool={} directory={} ending={} stdout={} {}", scenario.tool->path,
                     kDirectoryStateNames.at(static_cast<std::size_t>(scenario.directory_state)),
                     kEndingNames.at(static_cast<std::size_t>(scenario.ending)),
                     scenario.stdout_kind == StdoutKind::file ? "file" : "pipe",
                     format_script(scenario.script));
}

}  // namespace retry::tool_oracle
