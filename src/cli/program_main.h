#pragma once

namespace retry {

// Performs the action that the command line specifies, and returns the exit status. It does not
// return if the run ends by re-raising a signal.
int run_program(int argc, char** argv);

}  // namespace retry
