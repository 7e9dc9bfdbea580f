#include "tools/test_runners/test_runner.h"

#include <algorithm>
#include <span>

namespace retry {

bool is_test_runner_call(const ToolCall& call) {
  const std::string& name = call.program.name;
  if (name.empty()) return false;
  if (matches_program_name(name, "pytest") || name == "pytest-3" || name == "ctest" ||
      name == "jest")
    return true;

  // cargo accepts a toolchain, such as +nightly, before its subcommand.
  const auto arguments = std::span{call.argv}.subspan(call.program.index + 1);
  const auto subcommand = std::ranges::find_if(arguments, [](const std::string& argument) {
    return !argument.starts_with('-') && !argument.starts_with('+');
  });
  if (subcommand == arguments.end()) return false;
  return name == "npx" ? *subcommand == "jest"
                       : (name == "go" || name == "cargo") && *subcommand == "test";
}

}  // namespace retry
