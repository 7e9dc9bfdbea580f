#pragma once

#include <cstdint>

#include "os/file_descriptor.h"

namespace retry {

// Copies the unlinked `file`, from `offset` on, to `target_fd`. If a leftover process still has the
// file open for writing, a relay copies its later writes until it closes the file.
OsResult<> forward_file_tail(FileDescriptor file, std::uint64_t offset, int target_fd);

}  // namespace retry
