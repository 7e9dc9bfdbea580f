#pragma once

#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

namespace retry {

// Returns std::nullopt if the variable `name` is unset or empty.
inline std::optional<std::string> get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

// Returns retry's directory under the XDG base directory in the variable `name`, which defaults to
// $HOME/`default_subdirectory`. Relative paths are ignored, as the XDG specification requires.
inline std::optional<std::string> get_xdg_directory(const char* name,
                                                    std::string_view default_subdirectory) {
  if (const auto base = get_environment_variable(name); base && base->starts_with('/')) {
    return *base + "/retry";
  }
  const auto home = get_environment_variable("HOME");
  if (!home || !home->starts_with('/')) return std::nullopt;
  return *home + "/" + std::string{default_subdirectory} + "/retry";
}

}  // namespace retry
