#pragma once

#include <vector>

#include "os/process/signals.h"

namespace retry {

// An idle helper process, named signal-witness, that reports each signal it receives. siginfo_t
// does not say whether a signal was sent to one process or to a group, but one that the detector
// also received was not addressed to retry only.
class GroupSignalDetector {
 public:
  enum class ProcessGroup { same_as_retry, separate };

  // is_alive() is false if the process cannot be started.
  GroupSignalDetector();
  GroupSignalDetector(const GroupSignalDetector&) = delete;
  GroupSignalDetector& operator=(const GroupSignalDetector&) = delete;
  ~GroupSignalDetector();

  bool is_alive() const { return static_cast<bool>(socket_); }
  // Returns a descriptor that is readable when read_reports() has data.
  int get_fd() const { return socket_.get(); }

  ProcessGroup get_process_group() const { return process_group_; }
  void set_process_group(ProcessGroup process_group);

  // Makes the detector report all signals that it has received so far, followed by signal 0.
  void request_sync();
  // Returns the pending reports without blocking.
  std::vector<Signal> read_reports();

 private:
  FileDescriptor socket_;
  Pid pid_ = -1;
  ProcessGroup process_group_ = ProcessGroup::same_as_retry;
};

}  // namespace retry
