#include "cli/program_main.h"

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "cli/command_line.h"
#include "cli/info_commands.h"
#include "runner/retry_runner.h"
#include "runner/shell_call.h"

namespace retry {

int run_program(int argc, char** argv) {
  try {
    const StandardStreams standard_streams = value_or_throw(reserve_standard_streams());
    const std::vector<std::string_view> arguments(argv + std::min(argc, 1), argv + argc);
    if (!arguments.empty() && arguments.front() == kShellCallArgument) {
      return run_shell_call(argv[0], std::span{arguments}.subspan(1));
    }
    const Settings settings = parse_command_line(arguments);
    if (settings.action != Action::run) {
      run_info_command(settings);
      return 0;
    }
    const ExitStatus exit = RetryRunner(settings, standard_streams).run_to_completion();
    if (exit.signal) raise_with_default_action(*exit.signal);
    return exit.status;
  } catch (const std::exception& error) {
    std::ignore = write_all(kStderr, std::string{"retry: "} + error.what() + "\n");
    return kExitInternalError;
  }
}

}  // namespace retry
