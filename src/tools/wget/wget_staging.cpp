#include "tools/wget/wget_staging.h"

#include "os/fs/path.h"
#include "tools/tool_config.h"
#include "tools/wget/wget_files.h"

namespace retry {

namespace {

// -P appears in a log that retry cannot filter, and affects --convert-file-only. For wget2, whose
// log is on stdout, it also changes some names. In these cases wget runs in the staging directory
// where that is possible.
bool can_run_in_staging_directory(const ToolCall& call, const WgetCommand& command,
                                  const WgetLog& log) {
  const auto& input = command.input_file;
  const bool has_relative_input =
      input && input != "-" && !input->starts_with('/') && !is_regular_file(*input);
  // With --content-disposition, only some versions of wget2 apply -P.
  const bool is_wget2 = command.variant == WgetVariant::wget2;
  const bool has_unknown_target =
      is_wget2 && command.uses_content_disposition && !command.directory_prefix.empty();
  // With -d, wget2 opens its log file before it has read all options.
  const bool opens_log_early = is_wget2 && command.log_file && command.prints_debug_log;
  return (is_wget2 || !log.is_filtered() || command.converts_links) && !has_unknown_target &&
         !has_relative_input && !opens_log_early && !command.may_use_relative_path &&
         is_independent_of_working_directory(call) &&
         to_working_directory_request({command.directory_prefix});
}

bool can_add_directory_prefix(const WgetCommand& command, const WgetLog& log) {
  const bool is_affected = command.uses_content_disposition || command.adjusts_extension ||
                           command.prints_headers || command.prints_debug_log;
  return log.is_filtered() && (command.variant != WgetVariant::wget2 || !is_affected);
}

}  // namespace

bool can_stage_wget_files(const ToolCall& call, const WgetCommand& command, const WgetLog& log) {
  // retry cannot empty a directory that root has created.
  const Program& program = call.program;
  return !program.runs_as_other_user && !program.changes_directory &&
         !(program.gains_privileges && creates_directories(command)) &&
         (can_run_in_staging_directory(call, command, log) ||
          can_add_directory_prefix(command, log));
}

std::optional<WgetStaging> stage_wget_files(const ToolCall& call, const WgetCommand& command,
                                            const WgetLog& log, const StagingRequest& request,
                                            CallStaging& staging) {
  if (!can_stage_wget_files(call, command, log)) return std::nullopt;
  const auto relocated_request = can_run_in_staging_directory(call, command, log)
                                     ? to_working_directory_request(request)
                                     : std::nullopt;
  const StagingDirectory* directory =
      staging.add_directory(relocated_request.value_or(request), list_expected_names(command));
  if (directory == nullptr) return std::nullopt;
  if (!relocated_request) {
    // The slash makes `inserted_text` match in the debug output of GNU wget.
    const char* const suffix = command.variant == WgetVariant::gnu ? "/" : "";
    return WgetStaging{.options = {"-P", directory->get_tool_directory() + suffix},
                       .inserted_text = directory->get_inserted_text()};
  }
  WgetStaging result{.working_directory = directory->get_tool_directory()};
  if (const auto& path = command.input_file; path && is_regular_file(*path)) {
    result.options = {"-i", value_or_throw(make_absolute_path(*path))};
  }
  if (const auto& path = command.log_file; path && path != "-" && !log.writes_log_file()) {
    result.options.insert(result.options.end(), {command.appends_to_log ? "-a" : "-o",
                                                 value_or_throw(make_absolute_path(*path))});
  }
  return result;
}

}  // namespace retry
