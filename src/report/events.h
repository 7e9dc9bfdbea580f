#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "engine/classification.h"
#include "engine/decision.h"
#include "report/stop_reason.h"

// The events that a run emits.

namespace retry {

struct AttemptStarted {
  std::uint64_t number = 0;
};

struct AttemptEnded {
  std::uint64_t number = 0;
  std::chrono::system_clock::time_point start_time{};
  Outcome outcome{};
  Classification classification{};
  // The size of the buffered stdout that is discarded unseen if another attempt follows.
  std::uint64_t discarded_bytes = 0;
  Decision next_step{};
};

// A wait that precedes the first attempt or follows another wait. A wait that directly follows an
// attempt is reported in AttemptEnded::next_step.
struct WaitStarted {
  Wait wait;
};

enum class Verbosity { quiet, normal, verbose };

// A message that appears only as a status line.
struct Notice {
  Verbosity min_verbosity = Verbosity::normal;
  std::string text;
};

// The scope's store has failed with `error`, or has recovered if `error` is std::nullopt.
struct StoreChanged {
  std::optional<std::string> error;
};

struct RunEnded {
  StopCode stop_code = StopCode::success;
  StopReason stop_reason{};
  int exit_status = 0;
  Millis elapsed{};
  std::uint64_t attempt_count = 0;
  Millis limiter_wait{};                     // The total delay due to --adaptive.
  Millis queue_wait{};                       // The total delay due to --rate and --concurrency.
  std::optional<std::string> store_error{};  // The most recent store error.
};

using Event =
    std::variant<AttemptStarted, AttemptEnded, WaitStarted, Notice, StoreChanged, RunEnded>;

// Receives formatted output.
using TextWriter = std::function<void(std::string_view)>;

}  // namespace retry
