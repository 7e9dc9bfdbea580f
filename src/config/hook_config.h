#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "util/duration.h"

namespace retry {

// The environment variables that pass the paths of an attempt's captured output to a hook.
inline constexpr std::string_view kStdoutVariable = "RETRY_STDOUT";
inline constexpr std::string_view kStderrVariable = "RETRY_STDERR";

// Returns true if `line` is set and contains `variable` as a substring.
inline bool contains_variable_name(const std::optional<std::string>& line,
                                   std::string_view variable) {
  return line && line->contains(variable);
}

// The shell lines of --check, --on-retry and --on-give-up, and the value of --hook-timeout.
struct HookConfig {
  std::optional<std::string> check{};
  std::optional<std::string> on_retry{};
  std::optional<std::string> on_give_up{};
  std::optional<Millis> timeout = std::chrono::minutes{5};

  bool uses_variable(std::string_view variable) const {
    return contains_variable_name(check, variable) || contains_variable_name(on_retry, variable) ||
           contains_variable_name(on_give_up, variable);
  }
};

}  // namespace retry
