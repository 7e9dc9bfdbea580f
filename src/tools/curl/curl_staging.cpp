#include "tools/curl/curl_staging.h"

#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "os/fs/path.h"
#include "tools/curl/curl_files.h"
#include "tools/tool_config.h"

namespace retry {

namespace {

// The operations that have the same target directory. They share a staging directory, so that each
// finds the files of the earlier ones.
struct CurlStagingGroup {
  StagingRequest request;
  std::vector<ExpectedName> names{};
  std::vector<std::size_t> operation_indices{};
  std::string tool_directory{};
};

// Runs curl in the staging directory, which is possible only if no other path is relative.
bool stage_in_working_directory(const ToolCall& call, const CurlCommand& command,
                                CallStaging& staging, CurlEditor& editor) {
  if (command.operations.size() > 1 || command.may_use_relative_path ||
      !is_independent_of_working_directory(call)) {
    return false;
  }
  const CurlOperation& operation = command.operations.front();
  const auto request = make_staging_request(operation).and_then(to_working_directory_request);
  const StagingDirectory* directory =
      request ? staging.add_directory(*request, list_expected_names(operation)) : nullptr;
  if (directory == nullptr) return false;
  editor.set_working_directory(directory->get_tool_directory());
  if (const auto& path = operation.header_file; path && path != "-" && path != "%") {
    editor.append_options(0, {"--dump-header", value_or_throw(make_absolute_path(*path))});
  }
  return true;
}

}  // namespace

std::optional<std::string> stage_curl_files(const ToolCall& call, const CurlCommand& command,
                                            CallStaging& staging, CurlEditor& editor) {
  std::map<std::pair<std::string, std::string>, CurlStagingGroup> groups;
  for (std::size_t index = 0; index < command.operations.size(); ++index) {
    const CurlOperation& operation = command.operations[index];
    if (!get_conflict_policy(operation)) continue;
    if (depends_on_output_directory(operation)) {
      if (!stage_in_working_directory(call, command, staging, editor)) return std::nullopt;
      return "";
    }
    const auto request = make_staging_request(operation);
    if (!request) return std::nullopt;
    CurlStagingGroup& group =
        groups.try_emplace({request->directory, request->subdirectory}, *request).first->second;
    if (group.request != *request) return std::nullopt;
    group.names.append_range(list_expected_names(operation));
    group.operation_indices.push_back(index);
  }

  std::string inserted_text;
  for (CurlStagingGroup& group : groups | std::views::values) {
    const StagingDirectory* directory = staging.add_directory(group.request, group.names);
    if (directory == nullptr) {
      staging.remove_directories();
      return std::nullopt;
    }
    // curl would take a path that starts with a dash for an option.
    const std::string& path = directory->get_tool_directory();
    group.tool_directory = (path.starts_with('-') ? "./" : "") + path;
    inserted_text = directory->get_inserted_text();
  }
  for (const CurlStagingGroup& group : groups | std::views::values) {
    for (const std::size_t index : group.operation_indices) {
      editor.append_options(index, {"--output-dir", group.tool_directory});
    }
  }
  return inserted_text;
}

}  // namespace retry
