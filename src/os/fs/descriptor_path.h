#pragma once

#include <optional>
#include <string_view>

// Paths such as /dev/fd/63, which refer to an open descriptor.

namespace retry {

// Returns the descriptor number, or std::nullopt if `path` is not a descriptor path.
std::optional<int> parse_descriptor_path(std::string_view path);

// Returns true if `path` is /dev/stdout or another path for descriptor 1.
bool is_stdout_path(std::string_view path);

// Returns true if `argument` contains a path for `fd`, as in @/dev/fd/63 or --file=/dev/fd/63.
bool contains_descriptor_path(std::string_view argument, int fd);

}  // namespace retry
