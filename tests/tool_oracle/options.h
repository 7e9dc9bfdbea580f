#pragma once

// The allow list of tool options. An option is drawn only if it is both here and in the tool's help
// text, so a new release of a tool cannot introduce an unsafe one.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tool_oracle/tools.h"

namespace retry::tool_oracle {

// An option with its safe values. In a value, "{index}" stands for the index of a URL, "{output}"
// for the output file of the faulty resource, and "{origin}" for the server's origin.
struct AllowedOption {
  std::string name;
  std::vector<std::string> values;  // Empty if the option accepts no value.
};

using OptionList = std::vector<AllowedOption>;

// The options that can be drawn for one tool.
struct OptionPool {
  OptionList file_options;  // These affect files or conditional requests.
  OptionList other_options;
  // Sets of options that interact, and that independent draws would rarely combine.
  std::vector<OptionList> combinations;
};

// `tool` must be an element of get_tools().
const OptionPool& get_option_pool(const Tool& tool);

// Returns the short name of option `name`, or an empty string if `tool` has none.
std::string get_short_name(const Tool& tool, std::string_view name);

// Returns the line that sets option `name` in a config file of a tool of `kind`, or std::nullopt if
// the option is valid only in argv.
std::optional<std::string> format_config_line(ToolKind kind, std::string_view name,
                                              const std::optional<std::string>& value);

}  // namespace retry::tool_oracle
