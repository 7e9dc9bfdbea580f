#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/profile.h"

namespace retry {

// Looks up the user's profiles and the built-in profiles by name or by program.
class ProfileCatalog {
 public:
  // Reads the user's profiles with load_config_file(), which may throw Error.
  explicit ProfileCatalog(const std::optional<std::string>& config_path);

  // Returns the names of all profiles, sorted and without duplicates.
  std::vector<std::string> list_names() const;
  // Returns the profiles that -a applies to `program_name`, in ascending priority: the built-in
  // profile, the user's profile of the same name, and the user's profile that lists the program.
  std::vector<Profile> find_program_profiles(std::string_view program_name) const;
  // Returns the user's profile `name`, or else the built-in one. Throws Error if neither exists.
  Profile get_profile(const std::string& name) const;

 private:
  ProfileMap user_profiles_;
};

}  // namespace retry
