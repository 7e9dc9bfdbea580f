#pragma once

#include <span>
#include <string_view>

namespace retry {

// A file of src/profiles, embedded at build time. Its JSON is parsed only if the profile is used.
struct BuiltInProfile {
  std::string_view name;
  std::string_view programs;  // The comma-separated values of its "programs" key.
  std::string_view json_text;
};

std::span<const BuiltInProfile> list_built_in_profiles();

}  // namespace retry
