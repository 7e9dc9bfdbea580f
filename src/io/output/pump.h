#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "io/output/output_monitor.h"
#include "io/output/output_sink.h"

namespace retry {

// Moves the data that a process writes to a pipe through an optional monitor into a sink.
class Pump {
 public:
  // Creates the pipe, and appends a redirection to it for each of `target_fds` to `redirects`. The
  // first of `target_fds` names the stream. `sink` and `monitor` must outlive the pump.
  Pump(OutputSink& sink, OutputMonitor* monitor, std::span<const int> target_fds,
       Redirects& redirects);

  void register_events(Poller& poller) const;
  // Returns true if any data was transferred.
  bool handle_events(const Poller& poller);

  // Transfers everything that is in the pipe, even if the sink's reader is slow, and finishes the
  // monitor. Later data is still transferred, but not matched.
  void drain_pipe(MatchRequirement requirement);
  // Passes a pipe that still has writers to a relay, which discards data for a buffered sink.
  void detach();

  // Returns true if this is the pump for stdout and it has transferred any data.
  bool has_transferred_stdout() const { return is_stdout_ && transferred_size_ > 0; }

 private:
  void transfer_bytes(std::size_t size);
  void splice_to_spool(Spool& spool, std::size_t size);
  void batch_small_writes(std::size_t size);
  void propagate_writer_error();

  OutputSink* sink_;
  OutputMonitor* monitor_;
  bool is_stdout_;
  FileDescriptor pipe_;  // the read end; empty once it is closed
  Pipe intermediate_pipe_;
  std::uint64_t transferred_size_ = 0;
  Instant last_small_write_time_;
  std::optional<Instant> batch_deadline_;  // the pipe is not polled before this time
};

}  // namespace retry
