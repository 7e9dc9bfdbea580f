#pragma once

#include "differential/combination.h"
#include "differential/observation.h"

namespace retry::differential {

// These run `combination` in a new session and a temporary directory. No process or file remains
// when they return.
Observation observe_bare_command(Combination combination);
Observation observe_retry_run(const Combination& combination);

// The environment variable that holds the path of a retry executable to test instead of the built
// one.
constexpr const char* kProgramVariable = "RETRY_DIFFERENTIAL_PROGRAM";

}  // namespace retry::differential
