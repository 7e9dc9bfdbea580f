#pragma once

#include <memory>
#include <string_view>

#include "tools/run_journal.h"
#include "tools/tool_adapter.h"

namespace retry {

// The values of a profile's "headers" key that name a tool adapter, separated by "|".
inline constexpr std::string_view kHeaderAdapterNames = "curl|wget";

// Returns the name of the adapter for the program `program_name`, or an empty string.
std::string_view find_adapter_name(std::string_view program_name);
// Returns true if the adapter `adapter_name` reports HTTP responses.
bool is_header_adapter(std::string_view adapter_name);

// Returns the adapter for one attempt of `call`, or null if the call needs none. `journal` must
// outlive it.
std::unique_ptr<ToolAdapter> make_tool_adapter(const ToolCall& call, RunJournal& journal);

// Returns why the files of the current attempt make another one unsafe, or an empty string.
std::string find_file_retry_blocker(RunJournal& journal);
// Prepares the state of all adapters for the next attempt. No call may be running.
void advance_tool_state(RunJournal& journal);
// Publishes or removes what the adapters have created. Call it at the end of a run. Throws Error if
// a download cannot be moved.
void finish_tool_state(RunJournal& journal);

}  // namespace retry
