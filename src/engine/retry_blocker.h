#pragma once

#include <cstdint>

namespace retry {

// A condition of an input or output stream that rules out another attempt.
struct RetryBlocker {
  enum class Cause {
    spool_limit_exceeded,  // `spool_limit` is set.
    spool_write_failed,    // `error_code` is set.
    tee_unavailable,       // Piped input cannot be copied; `error_code` is set.
    sent_to_transport,     // Output has reached the peer of a bidirectional transport.
    modified_in_place,     // The command has modified the existing contents of a file.
    staging_unavailable,   // The command has written to a file that could not be staged.
  };

  // Returns true if the stream was not buffered, so that its reader sees no change in behavior.
  bool is_on_live_stream() const {
    return cause == Cause::sent_to_transport || cause == Cause::modified_in_place ||
           cause == Cause::staging_unavailable;
  }

  Cause cause = Cause::spool_limit_exceeded;
  int fd = -1;                    // The command's descriptor for the stream.
  std::uint64_t spool_limit = 0;  // In bytes.
  int error_code = 0;             // An errno value.
};

}  // namespace retry
