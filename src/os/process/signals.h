#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "os/file_descriptor.h"
#include "os/process/procfs.h"

namespace retry {

// A signal that was received or is to be sent.
struct Signal {
  int number = 0;
  Pid sender = 0;
  bool from_terminal = false;            // if so, the whole process group received it
  std::optional<std::uint64_t> value{};  // the payload of sigqueue(3)
};

// Blocks all signals and reads them from a signalfd(2), so that no signal handler ever runs.
// SIGPIPE and SIGXFSZ thereby become ordinary write errors.
class SignalReader {
 public:
  // Throws Error if the descriptor cannot be created.
  SignalReader();

  int get_fd() const { return fd_.get(); }

  // Calls `handler` for each pending signal. Signals that arrive meanwhile may be left for the next
  // call, so that a stream of SIGCHLD cannot starve the caller. Does not allocate.
  template <class Handler>
  void read_pending(Handler handler) const {
    Batch batch;
    for (std::size_t count = batch.size(); count == batch.size();) {
      count = read_batch(batch);
      std::for_each_n(batch.begin(), count, handler);
    }
  }

  // Restores the signal mask and dispositions that retry inherited, and also blocks
  // `blocked_signals`. Safe to call after vfork(2).
  void restore_in_child(std::span<const int> blocked_signals = {}) const;

 private:
  using Batch = std::array<Signal, 16>;

  // Returns the number of signals stored in `batch`.
  std::size_t read_batch(Batch& batch) const;

  FileDescriptor fd_;
  std::uint64_t inherited_mask_ = 0;
  bool was_sigchld_ignored_ = false;
};

// Runs `body` on a detached thread that blocks all signals.
void start_thread(std::function<void()> body);

// Returns true if this process's disposition for `signal` is SIG_IGN.
bool is_signal_ignored(int signal);
// Returns true for SIGTSTP, SIGTTIN and SIGTTOU.
bool is_stop_signal(int signal);
// Returns true if the default action of `signal` terminates a process.
bool is_terminating_signal(int signal);

// Sends `signal` to this process and unblocks it. Returns after SIGCONT if it is a stop signal, and
// at once if the kernel discards it, as for PID 1.
void raise_with_default_action(int signal);

// Returns a name such as "SIGTERM", or "signal 40" for a signal without one.
std::string get_signal_name(int signal);

}  // namespace retry
