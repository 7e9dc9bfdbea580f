#pragma once

#include "tools/tool_adapter.h"

namespace retry {

// Returns true if `call` runs tests with pytest, go, cargo, ctest or jest.
bool is_test_runner_call(const ToolCall& call);

}  // namespace retry
