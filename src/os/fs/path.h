#pragma once

#include <string>

#include "os/file_descriptor.h"

// Operations on files by path.

namespace retry {

bool file_exists(const std::string& path);
// Returns true if `path` resolves to a regular file.
bool is_regular_file(const std::string& path);
// Checks that the effective user may write to `path`.
OsResult<> check_writable(const std::string& path);

// Returns the directory part of `path` with a trailing slash, or "./" if it has none.
std::string get_parent_directory(const std::string& path);
// Returns the part of `path` after its last slash.
std::string get_file_name(const std::string& path);

// Returns the contents of the symbolic link `path`.
OsResult<std::string> read_symlink(const std::string& path);
// Returns the path that the symbolic link `path` points to, which need not exist.
OsResult<std::string> follow_symlink(const std::string& path);
// Prepends the working directory to a relative `path`.
OsResult<std::string> make_absolute_path(const std::string& path);
// Returns the absolute form of `path` with all symbolic links resolved.
OsResult<std::string> resolve_path(const std::string& path);

// Returns a string that changes whenever the file at `path` is modified or replaced. It is empty if
// `path` does not exist.
std::string get_file_fingerprint(const std::string& path);

// Opens `path` with O_PATH, which requires no permission on the file.
OsResult<FileDescriptor> open_path(const std::string& path);
OsResult<FileDescriptor> open_file_for_reading(const std::string& path);
// Neither creates nor truncates the file.
OsResult<FileDescriptor> open_file_for_writing(const std::string& path);
// Creates the file if it does not exist.
OsResult<FileDescriptor> open_file_for_appending(const std::string& path);

// Opens an existing file for reading and appending.
OsResult<FileDescriptor> open_file_for_updating(const std::string& path);

OsResult<> create_symlink(const std::string& target, const std::string& link_path);
OsResult<> remove_file(const std::string& path);
OsResult<> rename_file(const std::string& source_path, const std::string& target_path);
// Fails with EEXIST if `target_path` exists. `source_path` must not be a directory.
OsResult<> rename_without_replacing(const std::string& source_path, const std::string& target_path);

}  // namespace retry
