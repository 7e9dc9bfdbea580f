// The command that the differential test runs. Its only argument is a formatted Combination, which
// selects its behavior.
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/file.h>
#include <termios.h>

#include <cstdlib>
#include <cstring>

#include "differential/combination.h"
#include "differential/observation.h"
#include "differential/protocol.h"

namespace retry::differential {
namespace {

constexpr std::size_t kSmallChunkSize = 509;

// Pins this process and its parent to one CPU, and requests SCHED_FIFO for this process. Two
// consecutive copies of a signal coalesce unless the receiver runs between them. It usually does on
// the sender's CPU, and always does with SCHED_FIFO, where that policy is permitted.
class ScopedRealtimePriority {
 public:
  ScopedRealtimePriority() {
    check_syscall(::sched_getaffinity(0, sizeof original_cpus_, &original_cpus_),
                  "sched_getaffinity");
    cpu_set_t current_cpu{};
    CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &current_cpu);
    set_scheduling(current_cpu, SCHED_FIFO);
  }
  ~ScopedRealtimePriority() { set_scheduling(original_cpus_, SCHED_OTHER); }

 private:
  static void set_scheduling(const cpu_set_t& cpus, int policy) {
    for (const pid_t pid : {::getpid(), ::getppid()}) ::sched_setaffinity(pid, sizeof cpus, &cpus);
    sched_param parameters{};
    parameters.sched_priority = ::sched_get_priority_min(policy);
    ::pthread_setschedparam(::pthread_self(), policy, &parameters);
  }

  cpu_set_t original_cpus_{};
};

// One execution of the command. If `should_fail` is true, it exits halfway with
// kInjectedFailureExitStatus.
class Command {
 public:
  Command(const Combination& combination, bool should_fail)
      : combination_(combination), should_fail_(should_fail) {}

  // Returns the exit status. If the combination has a child, returns in both processes.
  int run_attempt() {
    check_input_permissions();
    if (combination_.child != ChildAction::none && check_syscall(::fork(), "fork") == 0) {
      return run_child();
    }
    if (combination_.action == Action::seek_input && !seek_input(100)) return kSeekErrorExitStatus;
    if (combination_.action == Action::lock_input && ::flock(input_fd_, LOCK_SH | LOCK_NB) < 0) {
      return kLockErrorExitStatus;
    }
    if (combination_.action == Action::set_terminal_modes) set_terminal_modes();
    return should_fail_ ? run_failing_attempt() : run_final_attempt();
  }

 private:
  int run_failing_attempt() const {
    if (combination_.is_reading()) read_bytes(input_fd_, half_size_, chunk_size_);
    write_bytes(STDERR_FILENO, kFailedAttemptLine);
    write_output(generate_text(TextKind::failed_output, half_size_));
    return kInjectedFailureExitStatus;
  }

  int run_final_attempt() const {
    const std::size_t byte_count = combination_.get_byte_count();
    // The extra bytes exceed any pipe's capacity, so a write always fails if the reader exits
    // early.
    const std::size_t extra_size = combination_.output == OutputKind::early_exit ? 1'200'000 : 0;
    const std::string text = generate_text(TextKind::output, byte_count + extra_size);
    // Buffering determines which write fails, so output that may fail is written last.
    const std::size_t split_offset = combination_.has_failing_output() ? 0 : half_size_;
    const off_t header_offset = ::lseek(STDOUT_FILENO, 0, SEEK_CUR);

    if (combination_.is_reading()) read_input(half_size_);
    write_bytes(STDERR_FILENO, "first half\n");
    if (!write_output(text.substr(0, split_offset))) return kWriteErrorExitStatus;
    synchronize_with_caller();
    if (combination_.is_reading()) {
      read_input(combination_.read_extent == ReadExtent::all ? kUntilEof : byte_count - half_size_);
      // Seek backward, as head(1) does after it has read more than it needs.
      if (combination_.action == Action::seek_input && !seek_input(-10))
        return kSeekErrorExitStatus;
    }
    write_bytes(STDERR_FILENO, "second half\n");
    if (!write_output(text.substr(split_offset))) return kWriteErrorExitStatus;
    if (combination_.action == Action::seek_output) rewrite_header(header_offset);
    return 0;
  }

  // Sends kHalfwayMessage, then blocks until kResumeMessage or kFenceSignal arrives.
  void synchronize_with_caller() const {
    if (combination_.signal == Signal::none) {
      write_bytes(kControlFd, kHalfwayMessage);
      read_bytes(kControlFd, kResumeMessage.size());
    } else {
      record_signals_until_fence();
    }
  }

  void record_signals_until_fence() const {
    const int test_signal = combination_.get_signal_number();
    sigset_t awaited_signals{};
    sigaddset(&awaited_signals, kFenceSignal);
    if (combination_.disposition == Disposition::handle) sigaddset(&awaited_signals, test_signal);
    if (combination_.disposition == Disposition::ignore) std::signal(test_signal, SIG_IGN);
    ::sigprocmask(SIG_BLOCK, &awaited_signals, nullptr);
    const ScopedRealtimePriority priority;
    append_to_file("pid", std::to_string(::getpid()));
    write_bytes(kControlFd, kHalfwayMessage);

    // Pending signals are dequeued in numerical order, so drain them after kFenceSignal.
    const timespec zero_timeout{};
    for (bool has_received_fence = false;;) {
      const int signal =
          ::sigtimedwait(&awaited_signals, nullptr, has_received_fence ? &zero_timeout : nullptr);
      if (signal < 0 && errno == EAGAIN) return;
      if (signal == kFenceSignal) has_received_fence = true;
      if (signal != test_signal) continue;
      record_field(ObservationField::signals, format_signal(signal) + "\n");
      write_bytes(kControlFd, kSignalHandledMessage);
    }
  }

  // Blocks until the run has ended, then reads or writes as a leftover process.
  int run_child() const {
    pollfd control{kControlFd, POLLRDHUP, 0};
    check_syscall(::poll(&control, 1, -1), "poll");
    record_field(should_fail_ ? ObservationField::failed_attempt_child : ObservationField::child,
                 kChildAliveMarker);
    if (should_fail_) {
      // retry must discard this line from buffered output. In live output it would race with the
      // output of the final attempt's child.
      if (!combination_.has_live_output()) write_output("from the child of a failed attempt\n");
    } else if (combination_.child == ChildAction::read) {
      read_input(kUntilEof);
    } else {
      write_output(generate_text(TextKind::child_output, combination_.get_byte_count()));
    }
    return 0;
  }

  void read_input(std::size_t max_size) const {
    errno = 0;
    const std::string bytes = read_bytes(input_fd_, max_size, chunk_size_);
    if (errno != 0) record_field(ObservationField::read_error, std::strerror(errno));
    record_field(ObservationField::bytes_read, bytes);
  }

  bool write_output(std::string_view bytes) const {
    return write_bytes(STDOUT_FILENO, bytes, chunk_size_);
  }

  bool seek_input(off_t relative_offset) const {
    return ::lseek(input_fd_, relative_offset, SEEK_CUR) >= 0;
  }

  // Overwrites the output at `offset`, as sox(1) does to update a header. Like sox, does nothing if
  // stdout is not seekable, in which case `offset` is negative.
  void rewrite_header(off_t offset) const {
    if (offset < 0) return;
    ::lseek(STDOUT_FILENO, offset, SEEK_SET);
    write_output("header update");
    ::lseek(STDOUT_FILENO, 0, SEEK_END);
  }

  static void set_terminal_modes() {
    const Fd terminal = open_file("/dev/tty", O_RDWR);
    termios modes{};
    check_syscall(::tcgetattr(terminal.get(), &modes), "tcgetattr");
    modes.c_lflag &= ~tcflag_t{ECHOE};
    check_syscall(::tcsetattr(terminal.get(), TCSANOW, &modes), "tcsetattr");
  }

  void check_input_permissions() const {
    if (combination_.has_non_reopenable_input() && Fd{::open("input", O_RDONLY)}) {
      record_field(ObservationField::harness_error,
                   "open succeeded on the no-reopen input file; expected EACCES");
    }
  }

  Combination combination_;
  bool should_fail_;
  int input_fd_ = combination_.get_input_fd();
  std::size_t half_size_ = combination_.get_byte_count() / 2;
  std::size_t chunk_size_ =
      combination_.chunk_size == ChunkSize::small ? kSmallChunkSize : kLargeChunkSize;
};

}  // namespace
}  // namespace retry::differential

int main(int argc, char** argv) {
  using namespace retry::differential;
  try {
    const Combination combination = parse_combination(argc > 1 ? argv[1] : "");
    const char* attempt_number = std::getenv("RETRY_ATTEMPT");
    const bool is_first_attempt =
        attempt_number != nullptr && std::string_view{attempt_number} == "1";
    const bool should_fail = combination.is_retried() && is_first_attempt;
    // _exit(2) skips LeakSanitizer's check at exit.
    ::_exit(Command(combination, should_fail).run_attempt());
  } catch (const std::exception& error) {
    write_bytes(STDERR_FILENO, error.what());
    return EXIT_FAILURE;
  }
}
