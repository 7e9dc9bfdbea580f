#include "tool_oracle/intended_differences.h"

#include <algorithm>
#include <utility>

namespace retry::tool_oracle {
namespace {

bool has_fault(const RunResult& result, Fault fault) {
  return std::ranges::contains(result.exchanges, fault, &Exchange::fault);
}

bool has_truncated_body(const RunResult& result) {
  return has_fault(result, Fault::truncated) || has_fault(result, Fault::truncated_old_version) ||
         has_fault(result, Fault::stall);
}

bool resumes_on_request(const Scenario& scenario) {
  return scenario.has_option("continue") || scenario.has_option("c") ||
         scenario.has_option("continue-at");
}

bool can_join_versions(const Scenario& scenario, const RunResult& actual) {
  return has_fault(actual, Fault::truncated_old_version) &&
         (scenario.has_internal_retries || resumes_on_request(scenario));
}

void replace_old_version(RunResult& result) {
  const auto replace_markers = [](std::string& content) {
    std::ranges::replace(content, std::to_underlying(Version::old),
                         std::to_underlying(Version::current));
  };
  replace_markers(result.stdout_data);
  for (auto& [path, entry] : result.directory) {
    replace_markers(entry.content);
    if (entry.modification_time == kOldLastModifiedTime)
      entry.modification_time = kLastModifiedTime;
  }
}

void clear_http_error_status(RunResult& result) {
  if (result.status == 22) result.status = 0;
  result.stdout_data.clear();  // The remainder of a shell line runs only after status 0.
}

bool prints_resumed_response(const Scenario& scenario, const RunResult& actual) {
  return scenario.has_option("continue-at") && has_truncated_body(actual) &&
         (scenario.has_option("dump-header") || scenario.has_option("write-out"));
}

void clear_stdout(RunResult& result) { result.stdout_data.clear(); }

bool receives_sighup(const Scenario& scenario, const RunResult& /*actual*/) {
  return scenario.ending == Ending::sighup && scenario.tool->kind == ToolKind::wget;
}

void remove_wget_log(RunResult& result) { result.directory.erase("wget-log"); }

bool removes_existing_output(const Scenario& scenario, const RunResult& actual) {
  return scenario.has_option("remove-on-error") &&
         (has_truncated_body(actual) || has_fault(actual, Fault::unavailable)) &&
         scenario.directory_state != DirectoryState::empty;
}

bool uses_concurrent_file(const Scenario& scenario, const RunResult& /*actual*/) {
  return scenario.directory_state == DirectoryState::concurrent_same &&
         (scenario.tool->kind == ToolKind::wget2 ||
          (scenario.has_option("no-clobber") && scenario.has_option("continue-at")) ||
          (scenario.has_option("skip-existing") && scenario.has_option("time-cond")));
}

void clear_directory(RunResult& result) { result.directory.clear(); }

bool uses_temporary_names(const Scenario& scenario, const RunResult& /*actual*/) {
  return scenario.has_option("delete-after") || scenario.has_option("accept") ||
         scenario.has_option("reject");
}

void remove_temporary_files(RunResult& result) {
  std::erase_if(result.directory, [](const auto& entry) { return entry.first.ends_with(".tmp"); });
}

bool loses_current_version(const Scenario& scenario, const RunResult& actual) {
  return has_fault(actual, Fault::truncated_old_version) &&
         (scenario.has_option("etag-compare") || scenario.has_option("time-cond"));
}

void clear_modification_times(RunResult& result) {
  for (auto& [path, entry] : result.directory) entry.modification_time = 0;
}

bool has_wget2_log(const Scenario& scenario, const RunResult& /*actual*/) {
  return scenario.tool->kind == ToolKind::wget2 &&
         (scenario.has_option("output-file") || scenario.has_option("append-output"));
}

void remove_log_file(RunResult& result) { result.directory.erase("wget.log"); }

bool suppresses_error_pages(const Scenario& scenario, const RunResult& /*actual*/) {
  return scenario.has_option("content-on-error");
}

void remove_robots_file(RunResult& result) {
  std::erase_if(result.directory,
                [](const auto& entry) { return entry.first.ends_with("robots.txt"); });
}

bool has_parallel_transfers(const Scenario& scenario, const RunResult& /*actual*/) {
  return scenario.has_option("parallel");
}

void sort_stdout(RunResult& result) { std::ranges::sort(result.stdout_data); }

bool ignores_truncation(const Scenario& scenario, const RunResult& actual) {
  return has_truncated_body(actual) &&
         (scenario.tool->kind == ToolKind::wget2 || scenario.has_option("ignore-length") ||
          scenario.has_option("ignore-content-length"));
}

bool ignores_truncated_chunk(const Scenario& scenario, const RunResult& actual) {
  return has_truncated_body(actual) && scenario.script.interrupts_chunk &&
         scenario.tool->kind == ToolKind::wget;
}

// The unmodified command is no reference if its result depends on a race with another process, or
// on the uninitialized bytes that wget2 -k can write.
bool ignores_truncation_in_race(const Scenario& scenario, const RunResult& actual) {
  const bool is_concurrent = scenario.directory_state == DirectoryState::concurrent_same ||
                             scenario.directory_state == DirectoryState::concurrent_similar;
  return (is_concurrent || scenario.has_option("convert-links")) && scenario.script.is_chunked &&
         (ignores_truncation(scenario, actual) || ignores_truncated_chunk(scenario, actual));
}

bool has_retried_internally(const Scenario& scenario, const RunResult& actual) {
  if (scenario.has_internal_retries && has_truncated_body(actual)) return true;
  return has_fault(actual, Fault::unavailable) &&
         (scenario.has_option("retry") ||
          (scenario.has_internal_retries && scenario.has_option("retry-on-http-error")));
}

bool ignores_http_error(const Scenario& scenario, const RunResult& /*actual*/) {
  if (scenario.tool->kind == ToolKind::wget2)
    return scenario.invocation == Invocation::path_in_line;
  if (scenario.tool->kind != ToolKind::curl) return false;
  const Option* write_out = scenario.find_option("write-out");
  return scenario.invocation == Invocation::path_in_line ||
         (scenario.invocation == Invocation::substitution && write_out != nullptr &&
          write_out->value->contains("http_code"));
}

}  // namespace

bool replaces_file_of_other_size(const Scenario& scenario, const RunResult& actual) {
  const bool has_retried = has_truncated_body(actual) || has_fault(actual, Fault::unavailable);
  const bool has_compared_sizes =
      std::ranges::contains(actual.exchanges, "HEAD", &Exchange::method);
  const bool has_newer_file = scenario.directory_state == DirectoryState::partial_file ||
                              scenario.directory_state == DirectoryState::concurrent_same;
  const bool continues_file =
      scenario.has_option("continue") && scenario.directory_state != DirectoryState::empty;
  return (scenario.has_option("timestamping") || scenario.has_option("mirror")) && has_retried &&
         (continues_file || (has_compared_sizes && has_newer_file));
}

bool saves_empty_error_pages(const Scenario& scenario, const RunResult& /*actual*/) {
  return scenario.tool->kind == ToolKind::wget2 && scenario.has_option("content-on-error") &&
         (scenario.has_option("continue") || scenario.has_option("timestamping") ||
          scenario.has_option("mirror"));
}

bool resumes_complete_file(const Scenario& scenario, const RunResult& actual) {
  return scenario.has_option("continue-at") &&
         std::ranges::contains(actual.exchanges, 416, &Exchange::http_status);
}

const std::vector<IntendedDifference>& get_intended_differences() {
  static const std::vector<IntendedDifference> differences{
      {"wget's own retries, wget -c and curl -C - append to a prefix without validating it, so "
       "they can join two versions of a resource",
       can_join_versions, replace_old_version},
      {"curl -C - on a complete file succeeds, though some versions exit with status 22 after the "
       "416",
       resumes_complete_file, clear_http_error_status},
      {"GNU wget creates wget-log on SIGHUP", receives_sighup, remove_wget_log},
      {"curl --remove-on-error removes an existing output file or link after a truncated body",
       removes_existing_output, clear_directory},
      {"wget2, or a later attempt of curl, finds a file that another process has created meanwhile",
       uses_concurrent_file, clear_directory},
      {"after a failure, wget -m and -c -N compare sizes, and so also replace a newer file",
       replaces_file_of_other_size, clear_directory},
      {"retry disables --content-on-error for wget2 -c and -N, which saves the body of a 304 or "
       "416",
       saves_empty_error_pages, clear_directory},
      {"retry creates the log file of wget2 even if it stays empty", has_wget2_log,
       remove_log_file},
      {"where retry disables --content-on-error, a missing robots.txt leaves no file",
       suppresses_error_pages, remove_robots_file},
      {"wget exits with status 0 after a truncated chunked body, while another process creates "
       "files",
       ignores_truncation_in_race, clear_directory},
      {"wget leaves NAME.tmp after a failure if it would have deleted the file",
       uses_temporary_names, remove_temporary_files},
      {"curl downloads an up-to-date file again if a failed attempt has overwritten it",
       loses_current_version, clear_modification_times},
      {"after curl -C - has resumed, -D - and -w describe the response with the remainder",
       prints_resumed_response, clear_stdout},
      {"curl -Z interleaves the stdout of its transfers in any order", has_parallel_transfers,
       sort_stdout},
      {"wget2, and a tool that is told to ignore Content-Length, exits with status 0 after a "
       "truncated body",
       ignores_truncation, nullptr},
      {"GNU wget exits with status 0 if the connection is closed within a chunk",
       ignores_truncated_chunk, nullptr},
      {"a tool's own retry can leave a wrong result with status 0, as wget's does with --backups "
       "or --start-pos",
       has_retried_internally, nullptr},
      {"curl and wget2 ignore an HTTP error if a line calls them by path, or captures the HTTP "
       "status that -w prints",
       ignores_http_error, nullptr},
  };
  return differences;
}

}  // namespace retry::tool_oracle
