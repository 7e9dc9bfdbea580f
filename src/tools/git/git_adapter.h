#pragma once

#include <memory>

#include "tools/run_journal.h"
#include "tools/tool_adapter.h"

namespace retry {

// Returns an adapter that keeps the directory of a failed `git clone` from blocking the next
// attempt. The adapter creates a missing destination itself, and empties it before a later attempt
// if it is still the same directory and no clone into it has succeeded. It never empties a
// directory that it did not create. All state is in `journal`, which must outlive the adapter.
//
// Returns null unless parse_git_clone_command() accepts `call`, GIT_WORK_TREE is unset, and git
// runs with retry's user and working directory. Does not modify the file system.
std::unique_ptr<ToolAdapter> make_git_adapter(const ToolCall& call, RunJournal& journal);

// Removes each directory that an adapter has created for a clone that did not succeed, if it is
// empty and has not been replaced. Ignores errors of the file system. Call it at the end of a run.
void remove_empty_clone_directories(RunJournal& journal);

}  // namespace retry
