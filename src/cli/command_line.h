#pragma once

#include <span>
#include <string_view>

#include "config/settings.h"

namespace retry {

// Returns the settings for `argv`, which excludes the program name, with profiles applied and
// defaults resolved. Throws Error for a usage error or an invalid config file.
Settings parse_command_line(std::span<const std::string_view> argv);

}  // namespace retry
