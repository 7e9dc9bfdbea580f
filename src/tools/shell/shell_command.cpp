#include "tools/shell/shell_command.h"

#include <algorithm>
#include <cassert>

#include "os/process/spawn.h"
#include "util/error.h"

namespace retry {

std::vector<std::string> make_shell_command(const std::string& line,
                                            const std::vector<std::string>& arguments) {
  std::vector<std::string> argv = make_check_command(line);
  if (argv.front() != "bash") {
    argv = {"sh", "-e", "-o", "pipefail", "-c", "--", line, "sh"};
    if (!run_command_without_stderr({"sh", "-o", "pipefail", "-c", ":"})) {
      throw Error{"-c requires bash, or an sh with pipefail, to detect a failure in a pipeline"};
    }
  }
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return argv;
}

std::vector<std::string> make_check_command(const std::string& line) {
  if (!find_executable("bash")) return {"/bin/sh", "-e", "-c", "--", line};
  // Without --norc, bash reads ~/.bashrc if stdin is a socket, which it treats as a remote session.
  return {"bash", "--norc", "-e", "-o", "pipefail", "-c", "--", line, "bash"};
}

bool has_syntax_error(const std::string& line) {
  // shopt and alias change how later commands are parsed, and -n does not execute them.
  if (line.contains("shopt") || line.contains("alias")) return false;
  std::vector<std::string> argv = make_check_command(line);
  argv.insert(std::ranges::find(argv, "-e"), "-n");
  return !run_command_without_stderr(argv);
}

std::size_t find_script_index(const std::vector<std::string>& command) {
  const auto separator = std::ranges::find(command, "--");
  assert(command.end() - separator > 1);
  return static_cast<std::size_t>(separator - command.begin()) + 1;
}

}  // namespace retry
