#pragma once

#include <string_view>
#include <vector>

#include "cli/command_line.h"
#include "util/strings.h"

namespace retry::test {

// Parses `options`, which are separated by spaces, followed by the command `true`.
inline Settings parse_settings(std::string_view options) {
  std::vector<std::string_view> arguments = split_string(options, ' ');
  std::erase(arguments, "");
  arguments.emplace_back("true");
  return parse_command_line(arguments);
}

inline Strategy parse_strategy(std::string_view options) {
  return parse_settings(options).strategy;
}

}  // namespace retry::test
