#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "io/input/input.h"
#include "io/output/output_file.h"
#include "io/output/output_monitor.h"
#include "io/output/output_sink.h"
#include "io/stream_plan.h"

namespace retry {

// The state of the streams that outlives an attempt: the inputs, the sinks and their writers.
class StreamSet {
 public:
  // `output_file` is the file of --output, or null.
  StreamSet(const StreamOptions& options, const Rules& rules,
            const InheritedDescriptors& descriptors, OutputFile* output_file);

  const StreamPlan& get_plan() const { return plan_; }
  const std::vector<std::unique_ptr<Input>>& get_inputs() const { return inputs_; }

  // Returns the sink for stderr and for retry's own messages.
  OutputSink& get_log_sink() const { return *log_sink_; }
  // Returns the sink for stdout, creating it if there is none.
  OutputSink& open_stdout_sink(AttemptPosition position);
  // Returns the sink for stdout, or null if there is none or if it is a log.
  OutputSink* get_data_sink() const;
  // Discards the data sink, so that the next attempt's stdout replaces the previous one's.
  void discard_data_sink();
  // Writes the logs that --silent-success has buffered.
  void commit_logs();

  // Creates a monitor for `fd`, which is kStdout or kStderr. Returns null if the plan needs none.
  std::unique_ptr<OutputMonitor> create_monitor(int fd, MatchState& matches);
  // Adds a writer for `fd`, whose events are handled together with those of the other writers.
  Writer& add_writer(int fd);

  void register_events(Poller& poller) const;
  void handle_events(const Poller& poller);

  // Updates is_reader_closed() without waiting for the event loop.
  void poll_stdout_reader();
  bool is_reader_closed() const { return stdout_writer_->get_error_code() == EPIPE; }
  bool has_pending_output() const;
  // Fails each writer that has pending output with ETIMEDOUT.
  void abandon_pending_output();

  // Returns when the command last wrote data or a slow reader last accepted some.
  Instant get_last_activity_time() const { return last_activity_time_; }
  void record_activity() { last_activity_time_ = Clock::now(); }

  // Returns the first blocker of any stream. If there is one, this also stops buffering and
  // retaining data wherever that is possible before the result of the run is known.
  std::optional<RetryBlocker> enforce_retry_blockers();

  // Returns the error for a write to stdout or --output that failed with `error_code`.
  Error make_stdout_error(int error_code) const;

 private:
  PatternSet& get_patterns(int fd);
  std::optional<RetryBlocker> find_log_blocker() const;

  const StreamPlan plan_;
  const SpoolLimit spool_limit_;
  OutputFile* const output_file_;
  PatternSet stdout_patterns_;
  PatternSet stderr_patterns_;
  std::vector<std::unique_ptr<Input>> inputs_;
  std::list<Writer> writers_;
  Writer* stdout_writer_ = nullptr;
  std::unique_ptr<OutputSink> log_sink_;
  std::unique_ptr<OutputSink> stdout_sink_;  // always null if `plan_.shares_sink`
  Instant last_activity_time_;
};

}  // namespace retry
