#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/retry_blocker.h"
#include "io/stream_options.h"
#include "os/poller.h"
#include "util/error.h"

namespace retry {

// An input source of the command, which every attempt must read from the same position.
//
// An attempt that cannot be given the source itself reads from a replay pipe. The kernel signals
// each read from that pipe, and the command's read position is the number of bytes written to the
// pipe minus the number still in it.
class Input {
 public:
  // `fds` are the command's descriptors that refer to this source. It must not be empty.
  explicit Input(std::vector<int> fds);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  // Appends the redirections for the next attempt to `redirects`; none if it inherits the source.
  virtual void begin_attempt(AttemptPosition position, Redirects& redirects) = 0;
  // Consumes from the source exactly what the attempt has read.
  virtual void end_attempt();

  void register_events(Poller& poller) const;
  void handle_events(const Poller& poller);

  // Starts a relay that continues to supply the replay pipe, if a leftover process holds it open.
  void detach();

  // Returns true if the command has read all available input and the source is not at its end.
  bool is_starved() const { return pipe_ && is_starved_; }

  // Returns a blocker if another attempt could not be given the same bytes.
  virtual std::optional<RetryBlocker> get_retry_blocker() const = 0;
  // Declares that no other attempt will follow, so that consumed input need not be retained.
  virtual void disable_replay() = 0;

 protected:
  int get_source_fd() const { return fds_.front(); }
  std::string get_name() const { return get_descriptor_name(get_source_fd()); }
  // Returns the error for input that both the command and another process have consumed.
  Error make_concurrent_reader_error() const;

  // Redirects each of the command's descriptors for this source to `fd`.
  void add_redirects(int fd, Redirects& redirects) const;
  // Creates a replay pipe that supplies the source from `position` on.
  void open_replay_pipe(std::uint64_t position, Redirects& redirects);
  void close_replay_pipe() { pipe_.reset(); }

 private:
  // Called when the command has read up to `position`.
  virtual void advance_source(std::uint64_t position) = 0;
  // Writes the bytes at `position` to `pipe`. Returns 0 at the end of the input.
  virtual IoResult fill_pipe(int pipe, std::uint64_t position) = 0;
  // Returns the descriptors that advance_source and fill_pipe use.
  virtual std::vector<int> list_descriptors() const = 0;

  void update_replay_pipe(Readiness readiness);
  std::optional<Instant> compute_mute_deadline(std::size_t unread_size);
  void run_relay();

  std::vector<int> fds_;
  FileDescriptor pipe_;  // the write end of the replay pipe
  std::uint64_t write_position_ = 0;
  std::uint64_t read_position_ = 0;
  Instant last_read_time_;                // when `read_position_` last changed
  int small_read_count_ = 0;              // consecutive reads of at most kMaxSmallReadBytes
  std::optional<Instant> mute_deadline_;  // set while read notifications are suspended
  bool is_starved_ = false;
  // Keeps the pipe open after an error, because end of file would make truncated input look
  // complete.
  FileDescriptor failed_pipe_;
};

}  // namespace retry
