#pragma once

#include <cstdint>

#include "os/process/process.h"
#include "os/process/procfs.h"

namespace retry {

// A signal that was sent to retry's whole process group.
struct GroupSignal {
  int number = 0;
  std::uint64_t received_ticks = 0;  // when retry received it, in clock ticks since boot

  // Returns true if the process `pid` is in retry's process group, does not ignore the signal and
  // was started before it. Checking for an installed handler would be wrong, because a handler may
  // restore SIG_DFL before it cleans up.
  bool was_delivered_to(Pid pid) const {
    if (!is_in_own_process_group(pid) || proc::is_ignoring_signal(pid, number)) return false;
    const auto info = proc::read_process_info(pid);
    return info && info->start_ticks <= received_ticks;
  }
};

}  // namespace retry
