#pragma once

#include <memory>

#include "tools/run_journal.h"
#include "tools/tool_adapter.h"

namespace retry {

// Returns an adapter for GNU wget, wget2 or BusyBox's wget that reads its responses, and stages the
// files that it would not overwrite. `journal` must outlive it.
std::unique_ptr<ToolAdapter> make_wget_adapter(const ToolCall& call, RunJournal& journal);

}  // namespace retry
