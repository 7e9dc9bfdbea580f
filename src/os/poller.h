#pragma once

#include <optional>
#include <vector>

#include "os/file_descriptor.h"
#include "util/clock.h"

struct pollfd;

namespace retry {

// An event to wait for on a descriptor. An error or a hangup is reported for all three.
enum class PollEvent { readable, writable, hangup };

// The events that poll(2) reported for a descriptor.
struct Readiness {
  explicit operator bool() const { return is_ready || has_hangup; }

  bool is_ready = false;    // it is readable or writable, whichever was requested
  bool has_hangup = false;  // the other end is closed, or the descriptor has an error
};

// Wraps poll(2). In each iteration of an event loop, the components add their descriptors and
// deadlines, the loop calls wait(), and the components query the readiness of their descriptors.
class Poller {
 public:
  // Throws Error if the timer cannot be created.
  Poller();
  ~Poller();

  // Removes all descriptors and deadlines.
  void clear();
  void add_descriptor(int fd, PollEvent event);
  // Makes wait() return no later than `deadline`, unless that is std::nullopt.
  void add_deadline(std::optional<Instant> deadline);
  OsResult<> wait();
  Readiness get_readiness(int fd) const;

 private:
  void arm_timer(Instant deadline);

  std::vector<pollfd> descriptors_;
  std::optional<Instant> deadline_;
  std::optional<Instant> armed_deadline_;
  // A timerfd, because the timeout of poll(2) may expire 0.1% late and does not advance while the
  // process is stopped.
  FileDescriptor timer_;
};

// Polls `fd` without blocking.
Readiness poll_now(int fd, PollEvent event);

// Returns true if `pipe` is empty and has no writer.
bool is_pipe_at_eof(int pipe);

}  // namespace retry
