#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/option.h"
#include "engine/rules.h"

namespace retry {

enum class ProfileOrigin { user, built_in };

// A named set of options and rules.
struct Profile {
  std::string name{};
  ProfileOrigin origin = ProfileOrigin::user;
  std::vector<Assignment> assignments{};  // The source of each is the profile's location.
  std::vector<std::string> programs{};    // The program names for which -a selects it.
  std::vector<Rule> rules{};
  std::optional<std::string> header_source{};  // "output", "stderr" or the name of a tool adapter.
};

// Profiles by name.
using ProfileMap = std::map<std::string, Profile>;

// Applies the options of `profile` to `settings`, and adds its rules with priority over the
// existing ones. Throws Error if an option value is invalid.
void apply_profile(const Profile& profile, Settings& settings);

// Moves the rules from `first_index` onward to the front of `rules.list`, and attributes them to
// `profile_name`, which is empty for the command line. Among them, the elements of a "rules" array
// keep their order. The rules of options follow, ordered by verdict: success, permanent, throttle,
// retry.
void prioritize_rules(Rules& rules, std::size_t first_index, const std::string& profile_name);

// Returns the location of `key` within the JSON object at `object_location`, for error messages.
std::string format_key_location(std::string_view key, const std::string& object_location);

}  // namespace retry
