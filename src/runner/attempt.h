#pragma once

#include <memory>
#include <optional>

#include "io/stream_set.h"
#include "runner/process_supervisor.h"
#include "runner/supervised_process.h"

namespace retry {

// One execution of the command. It owns the process, and the monitors and pattern matches of its
// output. The sinks belong to the run.
class Attempt {
 public:
  // Connects the command's streams as the plan of `streams` specifies, and starts it.
  // `stderr_filter` may be null, and otherwise requires a plan that monitors stderr separately.
  Attempt(ProcessSpec spec, AttemptPosition position, StderrFilter* stderr_filter,
          StreamSet& streams, ProcessSupervisor& supervisor);

  // Waits for the command to exit and for its output to be matched. Call it once.
  Outcome wait_for_outcome();

  SupervisedProcess& get_process() const { return *process_; }
  // Returns the captured data of `fd`, which is kStdout or kStderr. The plan must capture it.
  const OutputCapture& get_capture(int fd) const;
  // Returns the errno value of an error that lost some of this attempt's stdout, or 0.
  int get_stdout_error() const;

 private:
  void connect_outputs(ProcessSpec& spec);

  StreamSet& streams_;
  ProcessSupervisor& supervisor_;
  OutputSink& stdout_sink_;
  const std::optional<int> stdout_file_;  // set if the command writes to a buffer file directly
  int buffer_error_code_ = 0;
  MatchState matches_;
  std::unique_ptr<OutputMonitor> stdout_monitor_;
  std::unique_ptr<OutputMonitor> stderr_monitor_;
  std::unique_ptr<SupervisedProcess> process_;
};

}  // namespace retry
