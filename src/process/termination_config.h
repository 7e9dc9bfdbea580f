#pragma once

#include <csignal>

#include "util/duration.h"

namespace retry {

// A command is terminated by sending `signal` and SIGCONT, and then SIGKILL after `kill_after`.
struct TerminationConfig {
  int signal = SIGTERM;
  Millis kill_after = std::chrono::seconds{5};
};

}  // namespace retry
