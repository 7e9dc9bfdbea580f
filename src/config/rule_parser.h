#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "config/profile.h"
#include "engine/rules.h"
#include "util/error.h"

namespace retry {

// Parses `array`, the value of the "rules" key of the profile at `profile_location`.
ParseResult<std::vector<Rule>> parse_rules(const nlohmann::json& array,
                                           const std::string& profile_location,
                                           ProfileOrigin origin);

}  // namespace retry
