#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/option.h"
#include "util/error.h"

namespace retry {

// A command line, split into retry's options and the command.
struct ParsedArguments {
  std::vector<Assignment> options{};  // In command-line order.
  std::vector<std::string> command{};
};

// Splits `argv`, which excludes the program name. The options end at "--", at the first argument
// that is neither an option nor a value, or after the value of -c. Values and the command are
// returned verbatim.
ParseResult<ParsedArguments> parse_arguments(std::span<const std::string_view> argv);

}  // namespace retry
