#pragma once

#include <optional>
#include <string>

#include "tools/curl/curl_editor.h"
#include "tools/staging/call_staging.h"

namespace retry {

// Stages the files of each operation that would not overwrite them. Returns the text to remove from
// curl's stderr, which may be empty. Returns std::nullopt, and stages nothing, if the files of any
// such operation cannot be staged.
std::optional<std::string> stage_curl_files(const ToolCall& call, const CurlCommand& command,
                                            CallStaging& staging, CurlEditor& editor);

}  // namespace retry
