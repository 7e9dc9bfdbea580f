#pragma once

#include <string>
#include <string_view>

#include "config/profile.h"
#include "util/error.h"

namespace retry {

// Parses the config file `text` and checks the keys, JSON types and rules of every profile. Option
// values are not parsed until apply_profile(). Each error message starts with `source`.
//
// For ProfileOrigin::built_in, `text` must be valid JSON with valid patterns. A unit test checks
// both, which saves the start-up time of checking them here.
ParseResult<ProfileMap> parse_profiles(std::string_view text, const std::string& source,
                                       ProfileOrigin origin);

}  // namespace retry
