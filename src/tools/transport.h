#pragma once

#include <string>
#include <vector>

namespace retry {

// Returns true if `command`, which must not be empty, is the transport of rsync, git, scp or sftp.
// These programs wait for responses on the transport's stdout before they write more to its stdin.
bool is_bidirectional_transport(const std::vector<std::string>& command);

}  // namespace retry
