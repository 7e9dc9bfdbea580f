#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "os/os_error.h"

namespace retry {

// Returns the names in `directory`, without "." and "..". Fails with EOVERFLOW if there are more
// than `max_count`.
OsResult<std::vector<std::string>> list_directory(const std::string& directory,
                                                  std::size_t max_count = SIZE_MAX);
// Like the previous function, for the open directory `fd`.
OsResult<std::vector<std::string>> list_directory(int fd);

// Creates `path` and its missing parents with mode 0700.
OsResult<> create_private_directories(const std::string& path);

}  // namespace retry
