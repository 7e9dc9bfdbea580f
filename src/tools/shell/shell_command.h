#pragma once

#include <string>
#include <vector>

namespace retry {

// Returns the argv that executes the shell line of -c with errexit and pipefail, and with
// `arguments` as its positional parameters. Throws Error if no shell supports pipefail.
std::vector<std::string> make_shell_command(const std::string& line,
                                            const std::vector<std::string>& arguments);

// Returns the argv that executes the shell line of --check. Without bash, it uses /bin/sh and omits
// pipefail.
std::vector<std::string> make_check_command(const std::string& line);

// Returns true if the shell rejects `line` under -n, which parses it without executing it.
bool has_syntax_error(const std::string& line);

// Returns the index of the shell line in `command`, which must be a result of make_shell_command().
// $0 and the positional parameters follow that index.
std::size_t find_script_index(const std::vector<std::string>& command);

}  // namespace retry
