#include "environment/descriptors.h"

#include <algorithm>

#include "environment/log_detection.h"
#include "os/environment.h"
#include "os/fs/descriptor_path.h"
#include "os/fs/file.h"
#include "tools/transport.h"

namespace retry {
namespace {

// Returns true if `fd`, which has `info`, refers to the file of `source`. For a regular file, the
// two must also share an offset.
bool is_same_source(const InputSource& source, int fd, const FileInfo& info) {
  return source.info.is_same_file(info) &&
         (info.kind != FileKind::regular || is_same_open_file(source.fds.front(), fd));
}

std::vector<int> find_stdout_aliases(const FileInfo& stdout_info,
                                     const std::vector<int>& nonstandard_fds) {
  std::vector<int> aliases;
  for (const int fd : nonstandard_fds) {
    if (value_or_throw(get_inherited_access_mode(fd)) ==
            value_or_throw(get_inherited_access_mode(kStdout)) &&
        is_same_source({{kStdout}, stdout_info}, fd, value_or_throw(stat_file(fd)))) {
      aliases.push_back(fd);
    }
  }
  return aliases;
}

// Groups stdin and the read-only descriptors in `nonstandard_fds` by the file that they refer to.
std::vector<InputSource> find_input_sources(const StandardStreams& standard_streams,
                                            const std::vector<int>& nonstandard_fds,
                                            const std::vector<std::string>& command) {
  std::vector<InputSource> sources{{{kStdin}, standard_streams.stdin_info}};
  if (standard_streams.stdin_info.kind == FileKind::socket && !is_byte_stream(kStdin)) {
    sources[0].info.kind = FileKind::other;
  }
  std::vector<FileInfo> writable_files{standard_streams.stdout_info, standard_streams.stderr_info};
  for (const int fd : nonstandard_fds) {
    const auto access_mode = value_or_throw(get_inherited_access_mode(fd));
    if (!access_mode) continue;
    const FileInfo info = value_or_throw(stat_file(fd));
    const auto existing_source = std::ranges::find_if(
        sources, [&](const InputSource& source) { return is_same_source(source, fd, info); });
    if (existing_source != sources.end() &&
        access_mode == value_or_throw(get_inherited_access_mode(existing_source->fds.front()))) {
      existing_source->fds.push_back(fd);
    } else if (access_mode == AccessMode::read) {
      sources.push_back({{fd}, info});
    } else {
      writable_files.push_back(info);
    }
  }
  for (InputSource& source : sources) {
    source.is_also_writable = std::ranges::any_of(
        writable_files, [&source](const FileInfo& info) { return source.info.is_same_file(info); });
    const int fd = source.fds.front();
    source.is_named_in_argv =
        fd != kStdin && std::ranges::any_of(command, [fd](const std::string& argument) {
          return contains_descriptor_path(argument, fd);
        });
  }
  return sources;
}

}  // namespace

InheritedDescriptors detect_inherited_descriptors(const StandardStreams& standard_streams,
                                                  const std::vector<std::string>& command,
                                                  StreamRequirements tool_requirements) {
  const std::vector<int> nonstandard_fds = value_or_throw(list_nonstandard_descriptors());
  const bool is_stdout_file = standard_streams.stdout_info.kind == FileKind::regular;
  const bool is_appending = is_stdout_file && value_or_throw(is_append_mode(kStdout));
  return {.input_sources = find_input_sources(standard_streams, nonstandard_fds, command),
          .stdout_info = standard_streams.stdout_info,
          .stderr_info = standard_streams.stderr_info,
          .stdout_aliases = find_stdout_aliases(standard_streams.stdout_info, nonstandard_fds),
          .is_stdout_appending = is_appending,
          .is_stdout_overwriting =
              is_stdout_file && !is_appending && value_or_throw(has_data_after_offset(kStdout)),
          .stdout_consumer = standard_streams.stdout_info.is_same_file(standard_streams.stderr_info)
                                 ? StdoutConsumer::unknown
                                 : detect_stdout_consumer(standard_streams.stdout_info),
          .is_bidirectional_transport = is_bidirectional_transport(command),
          .tool_requirements = tool_requirements,
          .is_in_ci = get_environment_variable("CI").has_value()};
}

}  // namespace retry
