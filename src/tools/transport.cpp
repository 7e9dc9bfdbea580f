#include "tools/transport.h"

#include <algorithm>
#include <array>
#include <cassert>

namespace retry {

// Each program appends the command line of its remote process to the transport's arguments.
bool is_bidirectional_transport(const std::vector<std::string>& command) {
  assert(!command.empty());
  for (std::size_t index = 1; index < command.size(); ++index) {
    if (command[index] == "--server" && command[index - 1].ends_with("rsync")) return true;
  }
  const std::string& remote_command = command.back();
  if (remote_command == "sftp") return std::ranges::count(command, "-s") > 0;
  constexpr std::array kGitServerCommands{"git-upload-pack '", "git-receive-pack '",
                                          "git-upload-archive '"};
  const auto contains_text = [&remote_command](const char* text) {
    return remote_command.contains(text);
  };
  return std::ranges::any_of(kGitServerCommands, contains_text) ||
         (remote_command.starts_with("scp ") && (contains_text(" -t ") || contains_text(" -f ")));
}

}  // namespace retry
