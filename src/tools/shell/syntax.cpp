#include "tools/shell/syntax.h"

#include <algorithm>

#include "util/strings.h"

namespace retry {

std::string_view get_leading_identifier(std::string_view text) {
  if (text.empty() || (text[0] >= '0' && text[0] <= '9')) return {};
  return text.substr(
      0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"));
}

bool is_shell_assignment(std::string_view text) {
  const std::size_t name_size = get_leading_identifier(text).size();
  text.remove_prefix(name_size);
  return name_size > 0 && (text.starts_with('=') || text.starts_with("+="));
}

UnprefixedCommand remove_command_prefixes(std::span<const std::string> argv) {
  bool bypasses_functions = false;
  while (!argv.empty()) {
    const std::string& name = argv[0];
    const bool is_time_keyword = name == "time" && !bypasses_functions;
    if (!is_time_keyword && !is_listed_name(name, "command builtin exec")) break;
    std::size_t index = 1;
    for (; index < argv.size() && argv[index].starts_with('-'); ++index) {
      const std::string& option = argv[index];
      if ((name == "command" && option.find_first_of("vV") != std::string::npos) ||
          (is_time_keyword && option != "-p" && option != "--")) {
        return {argv, bypasses_functions};
      }
      if (name == "exec" && option.ends_with('a')) ++index;
    }
    while (is_time_keyword && index < argv.size() && is_shell_assignment(argv[index])) ++index;
    argv = argv.subspan(std::min(index, argv.size()));
    bypasses_functions |= !is_time_keyword;
  }
  return {argv, bypasses_functions};
}

}  // namespace retry
