#include "differential/caller.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <thread>

#include "differential/protocol.h"
#include "differential/streams.h"

namespace retry::differential {
namespace {

using Argv = std::vector<std::string>;

constexpr std::chrono::seconds kRunTimeout{30};
constexpr std::chrono::microseconds kPollInterval{100};

// Returns a null-terminated array of pointers into `strings`, for execve(2).
std::vector<char*> to_pointer_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Returns a minimal environment, because the variables of a CI runner change retry's behavior.
std::vector<std::string> make_environment() {
  std::vector<std::string> variables{"TMPDIR=" + std::filesystem::current_path().string()};
  for (const char* name : {"LD_LIBRARY_PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    if (const char* value = std::getenv(name)) {
      variables.push_back(std::format("{}={}", name, value));
    }
  }
  return variables;
}

std::string read_proc_file(pid_t pid, std::string_view name) {
  return read_file(std::format("/proc/{}/{}", pid, name));
}

// Records `reason` as a harness error, kills all descendants and exits. The calling process is a
// subreaper, so its descendants include orphans.
[[noreturn]] void abort_run(const std::string& reason) {
  std::string process_names;
  for (const pid_t pid : find_descendants(::getpid())) {
    process_names += " " + read_proc_file(pid, "comm");
    process_names.pop_back();
  }
  record_field(ObservationField::harness_error, reason + "; remaining processes:" + process_names);
  do {
    for (const pid_t pid : find_descendants(::getpid())) ::kill(pid, SIGKILL);
  } while (::wait(nullptr) > 0);
  ::_exit(0);
}

// Emulates a shell script that runs one program, which is retry or the bare command. It shares the
// program's process group and controlling terminal.
class Caller {
 public:
  explicit Caller(const Combination& combination) : combination_(combination) {}

  // Runs `argv`, records the observations and exits.
  [[noreturn]] void run_program(Argv argv) {
    try {
      start_program(std::move(argv));
      wait_for_exit();
      awaited_event_ = "end of file on the streams";
      input_.record_final_state();
      terminal_.record_final_state();
      stdout_.record_final_state();
      stderr_.record_final_state();
    } catch (const std::exception& error) {
      abort_run(error.what());
    }
    ::_exit(0);
  }

 private:
  void start_program(Argv argv) {
    program_pid_ = check_syscall(::fork(), "fork");
    if (program_pid_ == 0) exec_program(argv);
    std::thread([this] {
      std::this_thread::sleep_for(kRunTimeout);
      abort_run(std::format("timed out after {} s waiting for {}", kRunTimeout.count(),
                            awaited_event_.load()));
    }).detach();
    std::thread([this] {
      wait_for_state(WEXITED);
      write_bytes(control_.write_end.get(), kProgramExitedMessage);
    }).detach();
    input_.start_writer();
    stdout_.start_reader();
    stderr_.start_reader();
  }

  [[noreturn]] void exec_program(Argv& argv) const {
    const int input_fd = combination_.get_input_fd();
    if (input_fd != STDIN_FILENO) ::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO);
    ::dup2(stdout_.get_fd(), STDOUT_FILENO);
    ::dup2((combination_.output == OutputKind::with_stderr ? stdout_ : stderr_).get_fd(),
           STDERR_FILENO);
    ::dup2(control_.write_end.get(), kControlFd);
    if (::dup2(input_.get_fd(), input_fd) < 0) ::close(input_fd);

    if (combination_.has_non_reopenable_input()) {
      // Make the file mode apply to root too. For other users these calls fail with EPERM.
      ::prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
      ::prctl(PR_CAPBSET_DROP, CAP_DAC_READ_SEARCH);
    }
    const rlimit file_size_limit{kMaxFileSize, kMaxFileSize};
    ::setrlimit(RLIMIT_FSIZE, &file_size_limit);
    for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
    // RLIMIT_FSIZE simulates a full disk, which does not raise SIGXFSZ.
    if (combination_.output == OutputKind::full_file) std::signal(SIGXFSZ, SIG_IGN);
    const sigset_t empty_mask{};
    ::sigprocmask(SIG_SETMASK, &empty_mask, nullptr);

    std::vector<std::string> environment = make_environment();
    ::execve(argv[0].c_str(), to_pointer_array(argv).data(), to_pointer_array(environment).data());
    record_field(ObservationField::harness_error, "execve failed on " + argv[0]);
    ::_exit(EXIT_FAILURE);
  }

  void wait_for_exit() {
    awaited_event_ = "the command's halfway message";
    if (read_control_message() == kHalfwayMessage) {
      awaited_event_ = "the command to resume";
      input_.handle_halfway_message();
      if (combination_.signal == Signal::none) {
        write_bytes(control_.read_end.get(), kResumeMessage);
      } else {
        send_signal();
      }
    }
    awaited_event_ = "the program to exit";
    int status = 0;
    check_syscall(::waitpid(program_pid_, &status, 0), "waitpid");
    record_field(ObservationField::status, WIFEXITED(status)
                                               ? format_exit_status(WEXITSTATUS(status))
                                               : format_signal(WTERMSIG(status)));

    awaited_event_ = "leftover processes to exit";
    ::shutdown(control_.read_end.get(), SHUT_WR);
    while (::wait(nullptr) > 0) {
    }
  }

  // Sends the combination's signal to its target, then kFenceSignal to the program.
  void send_signal() const {
    const int signal = combination_.get_signal_number();
    while (is_program_retry() && !is_retry_ready() && !has_program_exited()) {
      std::this_thread::sleep_for(kPollInterval);
    }
    if (combination_.target == SignalTarget::process) {
      ::kill(program_pid_, signal);
    } else {
      // Two pending copies of a signal coalesce. Stop retry until the command has handled its own
      // copy, so that a copy forwarded by retry is always counted. This also makes the kill(2)
      // calls for SignalTarget::all appear atomic to retry, regardless of the time between them.
      const bool is_handled = combination_.disposition == Disposition::handle;
      const bool should_stop_retry =
          is_program_retry() && (is_handled || combination_.target == SignalTarget::all);
      if (should_stop_retry) {
        ::kill(program_pid_, SIGSTOP);
        wait_for_state(WSTOPPED | WEXITED);
      }
      for (const pid_t pid : get_target_pids()) ::kill(pid, signal);
      if (is_handled) wait_until_signal_handled();
      if (should_stop_retry) ::kill(program_pid_, SIGCONT);
    }
    // kFenceSignal would be delivered before a pending signal with a higher number. Linux has no
    // notification for the delivery of a signal, so poll.
    while (is_signal_pending(signal) && !has_program_exited()) {
      std::this_thread::sleep_for(kPollInterval);
    }
    ::kill(program_pid_, kFenceSignal);
  }

  // Also returns if the command has exited. Just before it was stopped, retry may have killed the
  // command because another process read its input.
  void wait_until_signal_handled() const {
    pollfd control{control_.read_end.get(), POLLIN, 0};
    while (is_command_alive() && ::poll(&control, 1, 10) == 0) {
    }
  }

  // Returns the `pid` arguments for kill(2). A negative one denotes a process group.
  std::vector<pid_t> get_target_pids() const {
    return combination_.target == SignalTarget::group ? std::vector{-::getpid()}
                                                      : find_descendants(::getpid());
  }

  bool is_program_retry() const {
    return !read_proc_file(program_pid_, "cmdline").starts_with(COMMAND_PROGRAM);
  }

  // Returns true once retry has started its group signal detector and is sleeping. Until then it
  // cannot determine whether the command also received a signal. An executable that is selected by
  // kProgramVariable may have no detector.
  bool is_retry_ready() const {
    const auto is_detector = [](pid_t pid) {
      return read_proc_file(pid, "comm") == "signal-witness\n";
    };
    return (std::getenv(kProgramVariable) != nullptr ||
            std::ranges::any_of(find_descendants(program_pid_), is_detector)) &&
           read_proc_file(program_pid_, "status").contains("State:\tS");
  }

  static bool is_command_alive() {
    const std::string status = read_file("/proc/" + read_file("pid") + "/status");
    return !status.empty() && !status.contains("State:\tZ");
  }

  bool is_signal_pending(int signal) const {
    const std::string status = read_proc_file(program_pid_, "status");
    const std::string label = "ShdPnd:";
    const auto pending_mask =
        std::stoull(status.substr(status.find(label) + label.size()), nullptr, 16);
    return ((pending_mask >> (signal - 1)) & 1U) != 0;
  }

  bool has_program_exited() const { return wait_for_state(WEXITED | WNOHANG); }

  // Calls waitid(2) with `options` and returns whether the program is in a requested state. Does
  // not reap the program, so `program_pid_` cannot be reused and remains safe to signal.
  bool wait_for_state(int options) const {
    siginfo_t info{};
    ::waitid(P_PID, static_cast<id_t>(program_pid_), &info, options | WNOWAIT);
    return info.si_pid != 0;
  }

  std::string read_control_message() const { return read_bytes(control_.read_end.get(), 1); }

  Combination combination_;
  FdPair control_ = create_socket_pair();  // The program inherits `write_end` as kControlFd.
  Terminal terminal_;
  Input input_{combination_, terminal_};
  Output stdout_{ObservationField::stdout_data, combination_.output, terminal_};
  Output stderr_{ObservationField::stderr_data, OutputKind::pipe, terminal_};
  pid_t program_pid_ = 0;
  std::atomic<const char*> awaited_event_ = "the program to start";  // For the timeout message.
};

// Makes the calling process a session leader and subreaper in `directory`, then runs a Caller.
[[noreturn]] void run_caller_process(const Combination& combination, const Argv& argv,
                                     const std::string& directory) {
  if (::chdir(directory.c_str()) < 0) ::_exit(EXIT_FAILURE);
  try {
    check_syscall(::setsid(), "setsid");
    check_syscall(::prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl(PR_SET_CHILD_SUBREAPER)");
    check_syscall(::access("/proc/thread-self/children", R_OK),
                  "access /proc/thread-self/children");
    sigset_t all_signals{};
    sigfillset(&all_signals);
    ::sigprocmask(SIG_SETMASK, &all_signals, nullptr);
    // Close all inherited file descriptors, so that none leaks to the program. Then reserve 0 to
    // kControlFd, which are the targets of dup2(2) in exec_program().
    ::syscall(SYS_close_range, 0, ~0U, 0);
    while (check_syscall(::open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null") <
           kControlFd) {
    }
    Caller(combination).run_program(argv);
  } catch (const std::exception& error) {
    abort_run(error.what());
  }
}

// Moves retry's messages from `text` to `messages`. If stdout and stderr are the same file, a
// message may start in the middle of a line of the command's output.
void extract_retry_messages(std::string& text, std::string& messages) {
  for (std::size_t offset = 0; (offset = text.find("retry: ", offset)) != std::string::npos;) {
    const std::size_t length = std::min(text.find('\n', offset), text.size()) - offset + 1;
    messages += text.substr(offset, length);
    text.erase(offset, length);
  }
}

// `argv` is the prefix of the command line: retry and its options, or empty for the bare command.
Observation observe_program(const Combination& combination, Argv argv) {
  argv.insert(argv.end(), {COMMAND_PROGRAM, format_combination(combination)});
  std::string directory = std::filesystem::temp_directory_path() / "retry-differential-XXXXXX";
  check_syscall(::mkdtemp(directory.data()) != nullptr ? 0 : -1, "mkdtemp");
  const pid_t caller_pid = check_syscall(::fork(), "fork");
  if (caller_pid == 0) run_caller_process(combination, argv, directory);
  int status = 0;
  check_syscall(::waitpid(caller_pid, &status, 0), "waitpid");

  Observation observation;
  for (std::size_t index = 0; index < kFieldNames.size(); ++index) {
    observation[static_cast<ObservationField>(index)] =
        read_file(directory + "/" + kFieldNames.at(index));
  }
  std::filesystem::remove_all(directory);
  if (status != 0) {
    observation[ObservationField::harness_error] +=
        std::format("caller process failed with wait status {:#x}", status);
  }
  const ObservationField stderr_field = combination.output == OutputKind::with_stderr
                                            ? ObservationField::stdout_data
                                            : ObservationField::stderr_data;
  extract_retry_messages(observation[stderr_field], observation[ObservationField::retry_messages]);
  return observation;
}

}  // namespace

Observation observe_bare_command(Combination combination) {
  combination.first_attempt = FirstAttempt::succeeds;
  return observe_program(combination, {});
}

Observation observe_retry_run(const Combination& combination) {
  const char* program_override = std::getenv(kProgramVariable);
  // Retry only the injected failure. The bare command runs once, so a final attempt that is killed
  // or has a write error must also run once.
  Argv argv{
      std::filesystem::absolute(program_override != nullptr ? program_override : RETRY_PROGRAM),
      "--delay", "0", "--retry-on", std::to_string(kInjectedFailureExitStatus)};
  if (combination.attempt_limit == AttemptLimit::exact) {
    argv.insert(argv.end(), {"--attempts", combination.is_retried() ? "2" : "1"});
  }
  return observe_program(combination, argv);
}

}  // namespace retry::differential
