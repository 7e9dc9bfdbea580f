#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/os_error.h"

namespace retry {

enum class FileKind { closed, regular, pipe, socket, terminal, null, other };

// The type and identity of the file behind a descriptor or a path.
struct FileInfo {
  bool is_same_file(const FileInfo& other) const {
    return kind != FileKind::closed && device == other.device && inode == other.inode;
  }

  FileKind kind = FileKind::closed;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
};

// Returns FileKind::closed if `fd` is not open.
OsResult<FileInfo> stat_file(int fd);
// Follows symbolic links. Reports a terminal as FileKind::other.
OsResult<FileInfo> stat_path(const std::string& path);

enum class AccessMode { read, write, both };

AccessMode get_access_mode(int open_flags);
// Returns std::nullopt if `fd` is closed, or was opened by retry and not inherited.
OsResult<std::optional<AccessMode>> get_inherited_access_mode(int fd);

// Returns true if `socket` is a connected SOCK_STREAM socket.
bool is_byte_stream(int socket);

// Returns the open descriptors above 2.
OsResult<std::vector<int>> list_nonstandard_descriptors();

struct StandardStreams {
  FileInfo stdin_info;
  FileInfo stdout_info;
  FileInfo stderr_info;
};

// Returns the files behind descriptors 0, 1 and 2, and opens a placeholder on each one that is
// closed, so that no file of retry's receives that number. A placeholder fails reads and writes and
// is close-on-exec, so the command still finds the descriptor closed.
OsResult<StandardStreams> reserve_standard_streams();

}  // namespace retry
