#pragma once

#include <string>
#include <vector>

#include "tools/staging/call_staging.h"
#include "tools/wget/wget_command.h"
#include "tools/wget/wget_log.h"

namespace retry {

// What makes wget save its files in a staging directory.
struct WgetStaging {
  std::vector<std::string> options{};
  std::string working_directory{};
  std::string inserted_text{};  // The text to remove from wget's log. It may be empty.
};

// Returns false if wget cannot be directed to any staging directory. `log` must be open.
bool can_stage_wget_files(const ToolCall& call, const WgetCommand& command, const WgetLog& log);

// Returns std::nullopt if the files of `request` cannot be staged. `log` must be open.
std::optional<WgetStaging> stage_wget_files(const ToolCall& call, const WgetCommand& command,
                                            const WgetLog& log, const StagingRequest& request,
                                            CallStaging& staging);

}  // namespace retry
