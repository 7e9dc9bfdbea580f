#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace retry {

// The options of a tool. Each list is separated by spaces, and has a leading and a trailing space.
// Names have no leading dashes.
struct OptionSyntax {
  // The options that never consume the next argument. `--no-name` is listed as `name`.
  std::string_view flag_names;
  std::string_view value_option_names;
  std::string_view short_options;  // Each entry has the form `character=name`.
};

// An option or an operand of a tool.
struct ToolArgument {
  enum class Kind { option, unknown_option, operand };

  Kind kind = Kind::option;
  std::string_view name{};  // The long name of a known option, from the lists of an OptionSyntax.
  bool is_negated = false;  // The option was written with the prefix `no-`.
  std::optional<std::string> value{};  // For an operand, its text.
  std::size_t index = 0;               // The index of its first argument.
  std::size_t value_index = 0;         // The index of the argument that ends in `value`.
};

struct ScannedArguments {
  std::vector<ToolArgument> arguments{};
  // The index after the last option. Options that are inserted there override all others.
  std::size_t options_end_index = 0;
  bool lacks_last_value = false;  // The last argument is an option that requires a value.
};

// Splits the elements of `argv` from `start_index` onward as getopt_long(3) does. An unknown option
// is treated as a flag.
ScannedArguments scan_arguments(std::span<const std::string> argv, std::size_t start_index,
                                const OptionSyntax& syntax);

}  // namespace retry
