#pragma once

#include <string>
#include <string_view>

#include "engine/scope_state.h"

namespace retry {

// Returns the output of --scope-status: a table with one row for each mechanism.
std::string format_scope_status(std::string_view scope_name, const ScopeState& scope_state);
// Returns the output of --scope-status --json: one JSON object and a newline.
std::string format_scope_status_json(std::string_view scope_name, const ScopeState& scope_state);

}  // namespace retry
