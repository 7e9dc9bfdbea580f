#pragma once

#include <string>

namespace retry {

// Returns the output of -h, which must not exceed 40 lines.
std::string format_short_help();
// Returns the output of --help.
std::string format_full_help();
// Returns the output of --version.
std::string format_version();

}  // namespace retry
