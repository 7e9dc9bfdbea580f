#pragma once

#include <string>
#include <vector>

#include "environment/log_detection.h"
#include "os/fs/file_info.h"
#include "tools/tool_adapter.h"

namespace retry {

// An inherited file that the command can read.
struct InputSource {
  std::vector<int> fds{};  // the descriptors that refer to it
  // The kind is FileKind::other for a stdin socket that a pipe cannot replace.
  FileInfo info{};
  bool is_also_writable = false;  // the command also inherits a writable descriptor for it
  bool is_named_in_argv = false;  // an argument of the command refers to it as /dev/fd/N
};

// The properties of the file descriptors that retry inherited from its parent process.
struct InheritedDescriptors {
  std::vector<InputSource> input_sources{};  // the first element is stdin
  FileInfo stdout_info{};
  FileInfo stderr_info{};
  std::vector<int> stdout_aliases{};   // descriptors above 2 that are duplicates of stdout
  bool is_stdout_appending = false;    // stdout is a regular file with O_APPEND
  bool is_stdout_overwriting = false;  // stdout has data after its offset, as with 1<>file
  StdoutConsumer stdout_consumer = StdoutConsumer::unknown;
  bool is_bidirectional_transport = false;
  StreamRequirements tool_requirements{};
  bool is_in_ci = false;  // the environment variable CI is set
};

// Inspects the open descriptors of this process. `command` is the argv of the command, and
// `tool_requirements` is copied to the result. Throws Error if a system call fails.
InheritedDescriptors detect_inherited_descriptors(const StandardStreams& standard_streams,
                                                  const std::vector<std::string>& command,
                                                  StreamRequirements tool_requirements);

}  // namespace retry
