#pragma once

#include <string>

// Each function returns the section of the manual or of a completion script that is derived from
// the option table.

namespace retry {

std::string generate_manual_options();
std::string generate_bash_options();
std::string generate_zsh_options();
std::string generate_fish_options();

}  // namespace retry
