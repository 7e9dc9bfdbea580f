#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "process/process_tree.h"
#include "runner/event_loop.h"
#include "runner/run_identity.h"
#include "runner/signal_router.h"
#include "runner/stream_watchdog.h"
#include "runner/supervised_process.h"

namespace retry {

// Starts attempts and hooks, connects them to the event loop and the signal router, and waits for
// them. It tracks each process until detach_processes(), but its caller owns it.
class ProcessSupervisor {
 public:
  // Makes retry a subreaper.
  ProcessSupervisor(const RunIdentity& identity, EventLoop& loop, SignalRouter& signals,
                    StreamSet& streams, StreamWatchdog& watchdog);

  // Spawns a process and makes it the target of signals. The result must live until the next call
  // of detach_processes(), and wait_for_exit must be called for it next.
  std::unique_ptr<SupervisedProcess> start_process(ProcessSpec spec);

  // Runs the event loop until `process` has exited or has been terminated with its descendants, and
  // then drains its output. Before draining, it calls `process_output_chunk`, if that is set, once
  // in each iteration until it returns false. If an exception occurs, the process is killed.
  void wait_for_exit(SupervisedProcess& process,
                     const std::function<bool()>& process_output_chunk = {});

  // Terminates the processes in `scope` that `process` has left running, and waits for them.
  void terminate_leftovers(SupervisedProcess& process, KillScope scope);

  // Stops reading the output of all tracked processes.
  void pause_output();
  // Passes the output of all tracked processes to relays, and stops tracking them.
  void detach_processes();

  void register_events(Poller& poller);
  void handle_events(const Poller& poller);

 private:
  EventLoop& loop_;
  SignalRouter& signals_;
  StreamSet& streams_;
  StreamWatchdog& watchdog_;
  ProcessTree tree_;
  std::vector<SupervisedProcess*> processes_;
};

}  // namespace retry
