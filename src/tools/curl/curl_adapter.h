#pragma once

#include <memory>

#include "tools/run_journal.h"
#include "tools/tool_adapter.h"

namespace retry {

// Returns an adapter that makes curl fail on an HTTP error, reads its response headers, and stages
// the files that curl would not overwrite. `journal` must outlive it.
std::unique_ptr<ToolAdapter> make_curl_adapter(const ToolCall& call, RunJournal& journal);

}  // namespace retry
