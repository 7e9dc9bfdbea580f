#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "engine/exit_status.h"
#include "runner/attempt.h"
#include "runner/event_loop.h"
#include "runner/process_supervisor.h"

namespace retry {

// Writes buffered output to its destinations, and waits for slow readers in the event loop.
class OutputDelivery {
 public:
  // `deadline` is that of the run.
  OutputDelivery(EventLoop& loop, StreamSet& streams, ProcessSupervisor& supervisor,
                 const SignalRouter& signals, std::optional<Instant> deadline)
      : loop_(loop),
        streams_(streams),
        supervisor_(supervisor),
        signals_(signals),
        deadline_(deadline) {}

  // Waits until no writer has pending output. Returns false on cancellation or at the deadline.
  bool wait_for_pending_output();

  // Returns the size of the stdout that is discarded if another attempt follows.
  std::uint64_t get_discardable_size() const;
  // Copies that stdout to the log. Stops early on cancellation, at the deadline, or when
  // `should_stop` returns true.
  void copy_stdout_to_log(const std::function<bool()>& should_stop);

  // Commits the stdout of `attempt`, the last one, for a run that is about to end with `exit`.
  // `output_file` is the file of --output, or null. Throws Error if a write fails, unless the run
  // is cancelled.
  DeliveryStatus deliver_stdout(const Attempt& attempt, OutputFile* output_file,
                                const ExitStatus& exit);

  // Replaces the contents of `file` by `text`.
  void write_file(OutputFile& file, std::string_view text, const ExitStatus& exit);

  // Commits the logs if `exit` is a failure, and waits for all pending output.
  void flush_output(const ExitStatus& exit);

 private:
  void drain_writers(const ExitStatus& exit);

  EventLoop& loop_;
  StreamSet& streams_;
  ProcessSupervisor& supervisor_;
  const SignalRouter& signals_;
  const std::optional<Instant> deadline_;
};

}  // namespace retry
