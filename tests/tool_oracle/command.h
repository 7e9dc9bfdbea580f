#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tool_oracle/scenario.h"

namespace retry::tool_oracle {

// Names a retry executable to test instead of the built one.
constexpr const char* kProgramVariable = "RETRY_TOOL_ORACLE_PROGRAM";

enum class RunMode {
  reference,   // The bare command; curl also gets --fail and, without -Z, --fail-early.
  unmodified,  // The bare command exactly as the user wrote it.
  retry,
};

// Everything that starts one run.
struct Command {
  std::vector<std::string> argv;
  std::vector<std::string> variables;  // NAME=VALUE, in addition to the sandbox's environment.
  // The content of each config or input file, by its path relative to the sandbox.
  std::map<std::string, std::string> files;
  std::string stdin_data;
};

Command create_command(const Scenario& scenario, RunMode mode, const std::string& origin,
                       const std::filesystem::path& sandbox);

// Formats `command` as a shell line, followed by its input files.
std::string format_command(const Command& command);
std::string quote_for_shell(const std::string& argument);

}  // namespace retry::tool_oracle
