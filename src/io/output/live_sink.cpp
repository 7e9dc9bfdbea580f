#include "io/output/live_sink.h"

#include "os/fs/file.h"
#include "os/fs/path.h"

namespace retry {

std::optional<RetryBlocker> TransportSink::get_retry_blocker() const {
  if (get_writer().get_total_size() == initial_size_) return std::nullopt;
  return RetryBlocker{RetryBlocker::Cause::sent_to_transport, kStdout};
}

InheritedFileSink::InheritedFileSink(Writer& writer, RetryBlocker::Cause cause)
    : LiveSink(writer), cause_(cause), initial_state_(read_file_state()) {}

std::optional<RetryBlocker> InheritedFileSink::get_retry_blocker() const {
  if (read_file_state() == initial_state_) return std::nullopt;
  return RetryBlocker{cause_, kStdout};
}

// Returns a string that changes with the file's contents and offset.
std::string InheritedFileSink::read_file_state() const {
  const int fd = get_writer().get_fd();
  return get_file_fingerprint(get_descriptor_path(fd)) +
         std::to_string(value_or_throw(get_file_offset(fd)));
}

}  // namespace retry
