#pragma once

#include <string>

#include "os/file_descriptor.h"

// Operations for removing a directory tree without affecting any file outside it.

namespace retry {

// Calls mkdir(2). The umask or a default ACL restricts `mode`.
OsResult<> create_directory(const std::string& path, unsigned mode = 0777);

// Calls rmdir(2), which fails unless `path` is an empty directory.
OsResult<> remove_empty_directory(const std::string& path);

// Opens the directory `path`. Fails if its last component is a symbolic link, provided that `path`
// has no trailing slash.
OsResult<FileDescriptor> open_directory_no_follow(const std::string& path);

// Recursively removes the entries of the open directory `fd`, and stops at the first error. Removes
// symbolic links without following them. Fails with EBUSY or EXDEV at a mount point, and removes
// nothing below it.
OsResult<> remove_directory_contents(int fd);

}  // namespace retry
