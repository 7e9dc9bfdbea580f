#include "tools/registry.h"

#include <algorithm>
#include <array>

#include "tools/curl/curl_adapter.h"
#include "tools/git/git_adapter.h"
#include "tools/repeat_hazard.h"
#include "tools/staging/call_staging.h"
#include "tools/wget/wget_adapter.h"
#include "util/strings.h"

namespace retry {

namespace {

struct AdapterEntry {
  std::string_view name;  // Also the name of the program, without a version.
  std::unique_ptr<ToolAdapter> (*make_adapter)(const ToolCall&, RunJournal&);
};

constexpr std::array kAdapters{AdapterEntry{"curl", make_curl_adapter},
                               AdapterEntry{"git", make_git_adapter},
                               AdapterEntry{"wget", make_wget_adapter}};

const AdapterEntry* find_adapter_entry(std::string_view program_name) {
  const auto* entry = std::ranges::find_if(kAdapters, [program_name](const AdapterEntry& adapter) {
    return matches_program_name(program_name, adapter.name);
  });
  return entry != kAdapters.end() ? entry : nullptr;
}

}  // namespace

std::string_view find_adapter_name(std::string_view program_name) {
  const AdapterEntry* entry = find_adapter_entry(program_name);
  return entry != nullptr ? entry->name : "";
}

bool is_header_adapter(std::string_view adapter_name) {
  return std::ranges::contains(split_string(kHeaderAdapterNames, '|'), adapter_name);
}

std::unique_ptr<ToolAdapter> make_tool_adapter(const ToolCall& call, RunJournal& journal) {
  const AdapterEntry* entry = find_adapter_entry(call.program.name);
  return entry != nullptr ? entry->make_adapter(call, journal) : nullptr;
}

std::string find_file_retry_blocker(RunJournal& journal) {
  constexpr RepeatHazard kHazard{
      "another file has replaced a download, and would not be overwritten",
      "curl -o FILE or wget -O FILE", RepeatHazard::Scope::all_files};
  return Publisher::has_replaced_file(journal) ? kHazard.format() : "";
}

void advance_tool_state(RunJournal& journal) {
  discard_partial_files(journal);
  Publisher::mark_files_replaceable(journal);
}

void finish_tool_state(RunJournal& journal) {
  remove_empty_clone_directories(journal);
  publish_partial_files(journal);
}

}  // namespace retry
