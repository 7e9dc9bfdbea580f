#pragma once

#include <string>
#include <vector>

#include "config/profile.h"
#include "config/settings.h"

namespace retry {

// Applies the profiles that -a and --profile select in `command_line_settings` to `settings`, and
// returns them in ascending priority. Also sets `settings.calls`. `command` is the arguments after
// retry's options. Throws Error if a profile is unknown or invalid.
std::vector<Profile> apply_selected_profiles(const Settings& command_line_settings,
                                             const std::vector<std::string>& command,
                                             Settings& settings);

// Sets `settings.adapter_names` and `settings.streams.headers` from `profiles`. If a rule requires
// the HTTP response and no profile has a "headers" key, the program determines the adapter. Throws
// Error if it has none and --retry-after is off, because the rule could never match.
void select_tool_adapters(const std::vector<Profile>& profiles, Settings& settings);

}  // namespace retry
