#pragma once

#include <span>

#include "config/option.h"

namespace retry {

// Computes the defaults that depend on other options, completes `settings.strategy`, and enforces
// the constraints of the option table. `command_line_options` excludes the options of profiles.
// Throws Error if a constraint is violated.
void resolve_settings(Settings& settings, std::span<const Assignment> command_line_options);

}  // namespace retry
