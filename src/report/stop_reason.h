#pragma once

#include <optional>
#include <string>
#include <variant>

#include "engine/decision.h"
#include "engine/retry_blocker.h"

namespace retry {

// The data that explains a StopCode. Only report/ turns it into text.
namespace stop {

// A gate required `wait`, which exceeds the deadline or --max-retry-after.
struct WaitRejected {
  Wait wait;
};

// The deadline expired while an output FIFO had no reader.
struct FifoWithoutReader {
  std::string display_name;
};

// The command could not be executed.
struct StartFailed {
  std::string executable;  // argv[0]
  int error_code = 0;      // an errno value
};

// Some of the command's processes could not be terminated.
struct ProcessesSurvived {
  bool has_procfs = true;
};

struct Cancelled {
  int signal = 0;
  std::optional<ProcessesSurvived> survivors{};
};

struct InternalError {
  std::string message;
};

}  // namespace stop

// std::monostate is for a StopCode that the last attempt and the strategy explain.
using StopReason =
    std::variant<std::monostate, stop::WaitRejected, stop::FifoWithoutReader, stop::StartFailed,
                 stop::ProcessesSurvived, stop::Cancelled, stop::InternalError, RetryBlocker>;

}  // namespace retry
