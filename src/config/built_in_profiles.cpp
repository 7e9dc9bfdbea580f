#include "config/built_in_profiles.h"

#include <array>

namespace retry {

std::span<const BuiltInProfile> list_built_in_profiles() {
  static constexpr std::array kProfiles{
#include "built_in_profiles.inc"
  };
  return kProfiles;
}

}  // namespace retry
