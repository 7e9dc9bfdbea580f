#include "tool_oracle/comparison.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <ranges>
#include <span>
#include <utility>

#include "tool_oracle/intended_differences.h"
#include "util/strings.h"

namespace retry::tool_oracle {
namespace {

constexpr std::string_view kGiveUpMessage = "not retrying: cannot verify";
constexpr std::string_view kStagingPrefix = ".retry-";
constexpr std::size_t kMaxStderrLineCount = 12;

const Entry* find_entry(const Snapshot& snapshot, const std::string& path) {
  const auto entry = snapshot.find(path);
  return entry != snapshot.end() ? &entry->second : nullptr;
}

bool has_content_at(const Snapshot& snapshot, const std::string& path, const std::string& content) {
  const Entry* entry = find_entry(snapshot, path);
  return entry != nullptr && entry->content == content;
}

bool has_content(const Snapshot& snapshot, const std::string& content) {
  return std::ranges::contains(snapshot | std::views::values, content, &Entry::content);
}

// Returns true if `path` still has the type, mode and content of `original`.
bool is_entry_intact(const Snapshot& snapshot, const std::string& path, const Entry& original) {
  const Entry* entry = find_entry(snapshot, path);
  return entry != nullptr && entry->type == original.type && entry->mode == original.mode &&
         entry->content == original.content;
}

std::set<std::string> collect_paths(const Snapshot& left, const Snapshot& right) {
  std::set<std::string> paths;
  paths.insert_range(left | std::views::keys);
  paths.insert_range(right | std::views::keys);
  return paths;
}

// Unless it is quiet, wget2 writes its log to stdout, even into a download. Then only the number of
// body lines is compared.
bool is_stdout_equal(const Scenario& scenario, const std::string& expected,
                     const std::string& actual) {
  if (scenario.tool->kind != ToolKind::wget2) return expected == actual;
  const Option* output = scenario.find_option("output-document");
  if (output == nullptr || output->value != "-") return true;
  if (scenario.has_option("quiet")) return expected == actual;
  constexpr char kMarker = std::to_underlying(Version::current);
  return std::ranges::count(expected, kMarker) == std::ranges::count(actual, kMarker);
}

// Returns "status", "stdout" and the paths in which the results differ.
std::vector<std::string> find_differences(const Scenario& scenario, const RunResult& expected,
                                          const RunResult& actual) {
  std::vector<std::string> subjects;
  if (expected.status != actual.status) subjects.emplace_back("status");
  if (!is_stdout_equal(scenario, expected.stdout_data, actual.stdout_data)) {
    subjects.emplace_back("stdout");
  }
  for (const std::string& path : collect_paths(expected.directory, actual.directory)) {
    const Entry* left = find_entry(expected.directory, path);
    const Entry* right = find_entry(actual.directory, path);
    if (left == nullptr || right == nullptr ||
        (is_log_path(path) ? left->mode != right->mode : *left != *right)) {
      subjects.push_back(path);
    }
  }
  return subjects;
}

// Returns "stdout", "stderr" and the paths whose content includes `text`.
std::set<std::string> find_text(const RunResult& result, std::string_view text) {
  std::set<std::string> subjects;
  if (result.stdout_data.contains(text)) subjects.emplace("stdout");
  if (result.stderr_data.contains(text)) subjects.emplace("stderr");
  for (const Snapshot* snapshot : {&result.directory, &result.other_entries}) {
    for (const auto& [path, entry] : *snapshot) {
      if (entry.content.contains(text)) subjects.insert(path);
    }
  }
  return subjects;
}

bool ends_with_http_error(const Scenario& scenario, const RunResult& result) {
  Fault last_fault = Fault::none;
  for (const Exchange& exchange : result.exchanges) {
    if (exchange.resource == scenario.script.faulty_resource) last_fault = exchange.fault;
  }
  return last_fault == Fault::unavailable || last_fault == Fault::not_found;
}

// Returns true for the plain invocations that retry must understand.
bool is_ordinary_invocation(const Scenario& scenario) {
  if (scenario.invocation != Invocation::direct) return false;
  std::set<std::string_view> names;
  for (const Option& option : scenario.options) names.insert(option.name);
  static const std::set<std::string> curl_sets{"", "output", "remote-name",
                                               "remote-header-name remote-name"};
  static const std::set<std::string> wget_sets{
      "",         "directory-prefix", "input-file",        "no-clobber",   "output-document",
      "continue", "recursive",        "force-directories", "timestamping", "mirror"};
  const std::string key = join_strings(names, " ");
  if (scenario.tool->kind == ToolKind::curl) return curl_sets.contains(key);
  return scenario.tool->kind == ToolKind::wget ? wget_sets.contains(key) : key.empty();
}

std::string format_content(const std::string& content) {
  return std::format("{} B {:?}", content.size(), content.substr(0, 17));
}

std::string format_entry(const Entry* entry) {
  if (entry == nullptr) return "-";
  if (entry->type == EntryType::symlink) return "-> " + entry->content;
  if (entry->type == EntryType::directory) return std::format("{:o} directory", entry->mode);
  std::string text = std::format("{:o} {}", entry->mode, format_content(entry->content));
  if (entry->modification_time != 0) text += std::format(" t={}", entry->modification_time);
  return entry->first_link.empty() ? text : text + " linked";
}

std::string format_stderr_tail(std::string_view label, std::string_view stderr_data) {
  std::vector<std::string_view> lines = split_string(stderr_data, '\n');
  std::erase(lines, "");
  std::string text;
  const std::size_t first_index = lines.size() - std::min(lines.size(), kMaxStderrLineCount);
  for (const std::string_view line : std::span(lines).subspan(first_index)) {
    text += std::format("  {}| {:.200}\n", label, line.substr(line.rfind('\r') + 1));
  }
  return text;
}

}  // namespace

Comparison::Comparison(Scenario scenario) : scenario_(std::move(scenario)), sandbox_(scenario_) {
  fixture_ = create_minimal_fixture(scenario_);
  reference_ = sandbox_.run_command(RunMode::reference, {}, fixture_);
  if (scenario_.directory_state != DirectoryState::empty) {
    fixture_ = create_fixture(scenario_, reference_.directory);
    reference_ = sandbox_.run_command(RunMode::reference, {}, fixture_);
  }
  actual_ = sandbox_.run_command(RunMode::retry, scenario_.script.faults, fixture_);
  check_properties();
  if (violations_.empty() || fixture_.concurrent_entries.empty()) return;

  // The other process races with the tool, so it is equally correct if its files come first.
  Fixture reordered_fixture = fixture_;
  reordered_fixture.initial_entries.merge(reordered_fixture.concurrent_entries);
  RunResult original_reference =
      std::exchange(reference_, sandbox_.run_command(RunMode::reference, {}, reordered_fixture));
  std::vector<Violation> original_violations = std::exchange(violations_, {});
  check_properties();
  if (violations_.empty()) return;
  reference_ = std::move(original_reference);
  violations_ = std::move(original_violations);
}

bool Comparison::has_given_up() const {
  const std::string_view messages = trim_whitespace(actual_.stderr_data);
  return actual_.status != 0 && messages.substr(messages.rfind('\n') + 1).contains(kGiveUpMessage);
}

const std::vector<RunResult>& Comparison::get_faulty_results(RunMode mode) {
  std::vector<RunResult>& results = faulty_results_[mode];
  const std::span<const Fault> faults = scenario_.script.faults;
  while (results.size() < std::max<std::size_t>(faults.size(), 1)) {
    results.push_back(sandbox_.run_command(mode, faults.subspan(results.size()), fixture_));
  }
  return results;
}

bool Comparison::matches_unmodified_command() {
  return std::ranges::any_of(get_faulty_results(RunMode::unmodified), [&](RunResult result) {
    RunResult normalized = actual_;
    for (const IntendedDifference& difference : get_intended_differences()) {
      if (difference.normalize_result == nullptr || !difference.is_applicable(scenario_, actual_))
        continue;
      difference.normalize_result(result);
      difference.normalize_result(normalized);
    }
    return find_differences(scenario_, result, normalized).empty();
  });
}

void Comparison::check_properties() {
  if (reference_.has_timed_out) violations_.push_back({"watchdog", "bare"});
  if (actual_.has_timed_out) violations_.push_back({"watchdog", "retry"});
  if (actual_.status == 0) {
    check_successful_result();
  } else {
    check_required_success();
    check_finished_downloads();
  }
  check_foreign_entries();
  check_leaks();
}

void Comparison::check_successful_result() {
  RunResult expected = reference_;
  RunResult normalized = actual_;
  // The tool may skip the URL, because another process has created its file.
  const bool has_http_error =
      ends_with_http_error(scenario_, actual_) &&
      std::ranges::contains(reference_.exchanges, scenario_.script.faulty_resource,
                            &Exchange::resource);
  std::vector<std::string> subjects = find_differences(scenario_, expected, normalized);
  for (const IntendedDifference& difference : get_intended_differences()) {
    if (subjects.empty() && !has_http_error) return;
    if (!difference.is_applicable(scenario_, actual_)) continue;
    if (difference.normalize_result == nullptr) {
      if (matches_unmodified_command()) {
        applied_differences_.insert(difference.description);
        return;
      }
      continue;
    }
    difference.normalize_result(expected);
    difference.normalize_result(normalized);
    const auto previous =
        std::exchange(subjects, find_differences(scenario_, expected, normalized));
    if (subjects != previous) applied_differences_.insert(difference.description);
  }
  for (std::string& subject : subjects) violations_.push_back({"wrong-result", std::move(subject)});
  if (has_http_error) violations_.push_back({"http-error-ignored", ""});
}

void Comparison::check_required_success() {
  if (reference_.status != 0 || scenario_.script.repeats_last_fault ||
      scenario_.ending != Ending::normal || resumes_complete_file(scenario_, actual_)) {
    return;
  }
  if (!has_given_up()) {
    violations_.push_back({"no-recovery", "status"});
  } else if (is_ordinary_invocation(scenario_)) {
    violations_.push_back({"ordinary-invocation-refused", "status"});
  }
}

void Comparison::check_foreign_entries() {
  if (replaces_file_of_other_size(scenario_, actual_) ||
      saves_empty_error_pages(scenario_, actual_))
    return;
  for (const auto& [path, entry] : actual_.foreign_entries) {
    const Entry* reference_entry = find_entry(reference_.directory, path);
    const bool is_rewritten = reference_entry != nullptr &&
                              reference_entry->content == entry.content &&
                              reference_entry->modification_time != entry.modification_time;
    if (is_rewritten && entry.type == EntryType::file &&
        find_entry(actual_.directory, path) != nullptr)
      continue;
    // A file that the bare tool renames, as wget --backups does, must survive under some name.
    const bool may_move = !is_entry_intact(reference_.directory, path, entry);
    const auto has_survived = [&](const RunResult& result) {
      return may_move ? has_content(result.directory, entry.content)
                      : is_entry_intact(result.directory, path, entry);
    };
    if (!has_survived(actual_) && has_survived(reference_) &&
        std::ranges::all_of(get_faulty_results(RunMode::reference), has_survived)) {
      violations_.push_back({"file-lost", path});
    }
  }
}

void Comparison::check_finished_downloads() {
  // A response that the server has sent may be unread when a parallel transfer aborts the tool, or
  // when the deadline expires before the stall.
  if (scenario_.has_option("parallel") &&
      (scenario_.ending != Ending::normal || scenario_.has_option("fail-early"))) {
    return;
  }
  if (scenario_.ending == Ending::deadline &&
      !std::ranges::contains(actual_.exchanges, Fault::stall, &Exchange::fault)) {
    return;
  }
  std::set<std::size_t> finished_resources;
  for (const Exchange& exchange : actual_.exchanges) {
    if (exchange.fault == Fault::stall) break;
    if (exchange.resource != scenario_.script.faulty_resource && exchange.method != "HEAD" &&
        exchange.http_status / 100 == 2) {
      finished_resources.insert(exchange.resource);
    }
  }
  for (const std::size_t resource : finished_resources) {
    const std::string& body = get_body(scenario_.script, resource, Version::current);
    for (const auto& [path, entry] : reference_.directory) {
      if (entry.content == body && !has_content_at(actual_.directory, path, body) &&
          has_content_at(get_faulty_results(RunMode::reference).front().directory, path, body)) {
        violations_.push_back({"download-lost", path});
      }
    }
  }
}

void Comparison::check_leaks() {
  for (const std::string& path : collect_paths(actual_.directory, actual_.other_entries)) {
    // wget2 always leaves its lock files, and wget leaves its WARC files if it is terminated.
    const bool is_temporary = path.starts_with("../tmp/") &&
                              !reference_.other_entries.contains(path) &&
                              !scenario_.has_option("warc-file");
    if (is_temporary || path.contains(kStagingPrefix)) {
      violations_.push_back({"temporary-file-left", path});
    }
  }
  for (const std::string& subject : find_text(actual_, kStagingPrefix)) {
    violations_.push_back({"staging-path-shown", subject});
  }
  if (scenario_.has_option("save-headers")) return;  // Every download then contains the cookie.
  for (const std::string& subject : find_text(actual_, kCookieValue)) {
    const auto has_cookie = [&](const RunResult& result) {
      return find_text(result, kCookieValue).contains(subject);
    };
    if (!has_cookie(reference_) &&
        std::ranges::none_of(get_faulty_results(RunMode::reference), has_cookie)) {
      violations_.push_back({"cookie-leaked", subject});
    }
  }
}

std::string Comparison::format_report() const {
  std::string report;
  for (const char* name : {kProgramVariable, kToolDirectoriesVariable}) {
    if (const char* value = std::getenv(name)) {
      report += std::format("{}={} ", name, quote_for_shell(value));
    }
  }
  report += std::format("{} {} {}\n  {}\n  {}", quote_for_shell(COMPARE_PROGRAM), scenario_.seed,
                        scenario_.index, format_scenario(scenario_),
                        format_command(sandbox_.get_command(RunMode::retry)));
  const auto add_row = [&](const std::string& subject, const std::string& bare,
                           const std::string& actual) {
    const bool is_marked = std::ranges::contains(violations_, subject, &Violation::subject);
    report += std::format("{} {:24.60} {:52} {}\n", is_marked ? '!' : ' ', subject, bare, actual);
  };
  report += std::format("  {:24} {:52} with retry\n", "", "bare, healthy server");
  add_row("status", std::to_string(reference_.status), std::to_string(actual_.status));
  add_row("requests", format_exchanges(reference_.exchanges), format_exchanges(actual_.exchanges));
  add_row("stdout", format_content(reference_.stdout_data), format_content(actual_.stdout_data));
  for (const std::string& path : collect_paths(reference_.directory, actual_.directory)) {
    add_row(path, format_entry(find_entry(reference_.directory, path)),
            format_entry(find_entry(actual_.directory, path)));
  }
  for (const auto& [path, entry] : actual_.foreign_entries) {
    report += std::format("  fixture: {:.60} {}\n", path, format_entry(&entry));
  }
  for (const std::string_view description : applied_differences_) {
    report += std::format("  intended: {}\n", description);
  }
  for (const Violation& violation : violations_) {
    report += std::format("  violation: {} {:.60}\n", violation.property, violation.subject);
  }
  if (reference_.status != 0) report += format_stderr_tail("bare", reference_.stderr_data);
  return report + format_stderr_tail("retry", actual_.stderr_data);
}

}  // namespace retry::tool_oracle
