#pragma once

#include "config/settings.h"

namespace retry {

// Executes `settings.action`, which must not be Action::run, and writes its output to stdout.
// Throws Error if the action or the write fails.
void run_info_command(const Settings& settings);

}  // namespace retry
