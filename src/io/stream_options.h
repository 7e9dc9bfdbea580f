#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/rules.h"

namespace retry {

enum class StdinMode { automatic, inherit };
enum class StdoutMode { automatic, live, once };

// Which of the command's streams is searched for the headers of an HTTP response.
enum class HeaderSource { in_output, on_stderr };

// A size in bytes, or std::nullopt for a limit that is derived from the file system's free space.
using SpoolLimit = std::optional<std::uint64_t>;

// The settings that affect the command's streams.
struct StreamOptions {
  StdinMode stdin_mode = StdinMode::automatic;
  StdoutMode stdout_mode = StdoutMode::automatic;
  std::optional<std::string> output_file{};
  std::optional<bool> show_failed_stdout{};
  bool silent_success = false;
  SpoolLimit max_spool{};
  std::optional<Millis> idle_timeout{};
  Stream match = Stream::both;
  bool retry_after = false;
  HeaderSource headers = HeaderSource::in_output;
  // If set, the patterns are compiled before the first attempt, so that errors are reported early.
  bool has_user_patterns = false;
  bool captures_stdout = false;  // A hook or the check reads $RETRY_STDOUT.
  bool captures_stderr = false;  // A hook or the check reads $RETRY_STDERR.
};

// Whether another attempt can follow the one that is starting.
enum class AttemptPosition { intermediate, last };

}  // namespace retry
