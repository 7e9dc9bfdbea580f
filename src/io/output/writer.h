#pragma once

#include <cstdint>
#include <list>
#include <string_view>

#include "io/spool.h"
#include "os/ipc/nonblocking_writer.h"
#include "os/poller.h"

namespace retry {

// Writes to one descriptor without blocking. Data that the reader does not accept yet is queued and
// written from the event loop.
class Writer {
 public:
  Writer(int fd, FileKind kind) : target_(fd, kind) {}

  void write(std::string_view bytes);
  // Queues the contents of `spool`, after any pending output, without copying them.
  void write(Spool spool);
  // Copies up to `max_size` bytes from `pipe` with tee(2), leaving them in `pipe`. Returns their
  // number, which is 0 unless the target is a pipe with free capacity.
  std::size_t tee_from_pipe(int pipe, std::size_t max_size);
  // Records the errno value `error_code`, and discards the queue and all later data.
  void set_error(int error_code);

  void register_events(Poller& poller) const;
  // Returns true if the target was ready to accept queued data.
  bool handle_events(const Poller& poller);

  int get_fd() const { return target_.get_fd(); }
  // Returns the number of bytes that were passed to this writer.
  std::uint64_t get_total_size() const { return total_size_; }
  bool has_pending_output() const { return queue_offset_ < queue_.size(); }
  // Returns the first errno value, or 0.
  int get_error_code() const { return error_code_; }
  bool has_lost_data() const { return has_lost_data_; }

 private:
  void flush();
  void advance_to_next_spool();
  void grow_target_pipe(std::uint64_t transfer_size);

  NonblockingWriter target_;
  Spool queue_;
  std::uint64_t queue_offset_ = 0;  // the number of bytes of `queue_` that were written
  std::list<Spool> next_spools_;    // nonempty spools that follow `queue_`
  std::uint64_t total_size_ = 0;
  bool has_grown_pipe_ = false;
  int error_code_ = 0;
  bool has_lost_data_ = false;
};

}  // namespace retry
