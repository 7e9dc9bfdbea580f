#include "config/profile_catalog.h"

#include <algorithm>
#include <cassert>
#include <set>
#include <utility>

#include "config/built_in_profiles.h"
#include "config/config_file.h"
#include "config/profile_parser.h"
#include "tools/program.h"
#include "util/error.h"
#include "util/format.h"
#include "util/strings.h"

namespace retry {
namespace {

Profile parse_built_in_profile(const BuiltInProfile& built_in) {
  auto profiles = parse_profiles(built_in.json_text, "built-in", ProfileOrigin::built_in);
  assert(profiles && profiles->size() == 1);
  return std::move(profiles->begin()->second);
}

}  // namespace

ProfileCatalog::ProfileCatalog(const std::optional<std::string>& config_path)
    : user_profiles_(load_config_file(config_path)) {}

std::vector<std::string> ProfileCatalog::list_names() const {
  std::set<std::string> names;
  for (const auto& [name, profile] : user_profiles_) names.insert(name);
  for (const BuiltInProfile& built_in : list_built_in_profiles()) names.emplace(built_in.name);
  return {names.begin(), names.end()};
}

std::vector<Profile> ProfileCatalog::find_program_profiles(std::string_view program_name) const {
  const auto matches_program = [program_name](std::string_view base_name) {
    return matches_program_name(program_name, base_name);
  };
  std::vector<Profile> profiles;
  for (const BuiltInProfile& built_in : list_built_in_profiles()) {
    if (std::ranges::none_of(split_string(built_in.programs, ','), matches_program)) continue;
    profiles.push_back(parse_built_in_profile(built_in));
    const auto entry = user_profiles_.find(profiles.front().name);
    if (entry != user_profiles_.end()) profiles.push_back(entry->second);
    break;
  }
  for (const auto& [name, profile] : user_profiles_) {
    if (std::ranges::none_of(profile.programs, matches_program)) continue;
    if (!profiles.empty() && name == profiles.front().name) continue;
    profiles.push_back(profile);
    break;
  }
  return profiles;
}

Profile ProfileCatalog::get_profile(const std::string& name) const {
  const auto entry = user_profiles_.find(name);
  if (entry != user_profiles_.end()) return entry->second;
  for (const BuiltInProfile& built_in : list_built_in_profiles()) {
    if (built_in.name == name) return parse_built_in_profile(built_in);
  }
  const std::vector<std::string> names = list_names();
  const std::string_view closest_name = find_closest_match(name, {names.begin(), names.end()});
  const std::string suggestion =
      closest_name.empty() ? "see retry --list-profiles"
                           : "did you mean " + escape_control_characters(closest_name) + "?";
  throw Error{format_value_error("--profile", name, "no such profile; " + suggestion)};
}

}  // namespace retry
