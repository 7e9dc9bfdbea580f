#include "tool_oracle/runner.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <format>
#include <optional>

#include "differential/syscalls.h"

namespace retry::tool_oracle {
namespace {

namespace fs = std::filesystem;
using differential::check_syscall;
using differential::Fd;
using differential::open_file;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kWatchdogTimeout{30};
// wget survives SIGHUP, and continues once the server closes the stalled connection.
constexpr std::chrono::milliseconds kStallTimeoutAfterSighup{100};
constexpr int kPollIntervalMilliseconds = 20;

std::vector<char*> to_pointer_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A child process that leads its own session. The destructor kills it and its descendants.
class ChildProcess {
 public:
  // `standard_fds` become file descriptors 0, 1 and 2. The program is found in the PATH of
  // `environment`.
  ChildProcess(std::vector<std::string> argv, std::vector<std::string> environment,
               const fs::path& directory, const std::array<int, 3>& standard_fds) {
    const std::vector<char*> argv_pointers = to_pointer_array(argv);
    std::vector<char*> environment_pointers = to_pointer_array(environment);
    pid_ = check_syscall(::fork(), "fork");
    if (pid_ == 0) {
      ::setsid();
      ::umask(022);
      const rlimit no_core_dump{};  // wget2 calls abort() on SIGTERM.
      ::setrlimit(RLIMIT_CORE, &no_core_dump);
      for (const int signal_number : {SIGHUP, SIGPIPE, SIGTERM}) ::signal(signal_number, SIG_DFL);
      int target_fd = 0;
      for (const int fd : standard_fds) ::dup2(fd, target_fd++);
      environ = environment_pointers.data();
      if (::chdir(directory.c_str()) == 0) ::execvp(argv_pointers[0], argv_pointers.data());
      ::_exit(127);
    }
    pidfd_ = Fd(static_cast<int>(check_syscall(::syscall(SYS_pidfd_open, pid_, 0), "pidfd_open")));
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  ~ChildProcess() {
    for (const pid_t descendant : differential::find_descendants(pid_)) ::kill(descendant, SIGKILL);
    ::kill(-pid_, SIGKILL);
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  pid_t get_pid() const { return pid_; }
  int get_pidfd() const { return pidfd_.get(); }

  // Returns std::nullopt while the process runs. It is not reaped, so its ID stays reserved.
  std::optional<int> get_status() const {
    siginfo_t info{};
    check_syscall(::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT),
                  "waitid");
    if (info.si_pid == 0) return std::nullopt;
    return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
  }

 private:
  pid_t pid_ = 0;
  Fd pidfd_;
};

// Appends the available bytes of the non-blocking `pipe` to `data`. Closes it at end of file.
void drain_pipe(Fd& pipe, std::string& data) {
  std::array<char, 65536> buffer;
  while (pipe) {
    const ssize_t byte_count = ::read(pipe.get(), buffer.data(), buffer.size());
    if (byte_count < 0) return;
    if (byte_count == 0) pipe = Fd();
    data.append(buffer.data(), static_cast<std::size_t>(byte_count));
  }
}

// Runs `server` and reads `stdout_pipe`, which may be closed, until `child` exits or the watchdog
// expires. Sends `signal_number`, unless it is 0, to `signal_target` once the client has stalled.
void supervise_process(const ChildProcess& child, Server* server, Fd stdout_pipe, int signal_number,
                       pid_t signal_target, RunResult& result) {
  if (stdout_pipe) check_syscall(::fcntl(stdout_pipe.get(), F_SETFL, O_NONBLOCK), "fcntl");
  const Clock::time_point watchdog_time = Clock::now() + kWatchdogTimeout;
  std::optional<Clock::time_point> signal_time;
  while (!child.get_status() && Clock::now() < watchdog_time) {
    std::vector<pollfd> poll_fds{{child.get_pidfd(), POLLIN, 0}, {stdout_pipe.get(), POLLIN, 0}};
    if (server != nullptr) server->append_poll_fds(poll_fds);
    const bool is_signal_pending =
        signal_number != 0 && !signal_time && server->has_stalled_connection();
    ::poll(poll_fds.data(), poll_fds.size(), is_signal_pending ? 1 : kPollIntervalMilliseconds);
    drain_pipe(stdout_pipe, result.stdout_data);
    if (server != nullptr) server->handle_events();
    if (is_signal_pending && server->is_client_stalled()) {
      ::kill(signal_target, signal_number);
      signal_time = Clock::now();
    }
    if (signal_number == SIGHUP && signal_time &&
        Clock::now() > *signal_time + kStallTimeoutAfterSighup) {
      server->close_stalled_connections();
    }
  }
  const std::optional<int> status = child.get_status();
  result.has_timed_out = !status;
  result.status = status.value_or(128 + SIGKILL);
  drain_pipe(stdout_pipe, result.stdout_data);
}

int get_signal_number(Ending ending, RunMode mode) {
  if (ending == Ending::sighup) return SIGHUP;
  // For a bare command, SIGTERM replaces the deadline.
  const bool needs_sigterm = ending == Ending::deadline && mode != RunMode::retry;
  return ending == Ending::sigterm || needs_sigterm ? SIGTERM : 0;
}

}  // namespace

Sandbox::Sandbox(const Scenario& scenario) : scenario_(scenario) {
  std::string path = fs::absolute(fs::temp_directory_path() / "tool-oracle-XXXXXX");
  check_syscall(::mkdtemp(path.data()) != nullptr ? 0 : -1, "mkdtemp");
  root_ = path;
  ::umask(022);  // The fixture's directories must have the same mode as the tool's.
  fs::create_directory(root_ / "bin");
  fs::create_symlink(scenario.tool->path, root_ / "bin" / scenario.program_name);
}

Sandbox::~Sandbox() {
  std::error_code ignored_error;
  fs::remove_all(root_, ignored_error);
}

Command Sandbox::get_command(RunMode mode) const {
  return create_command(scenario_, mode, server_.get_origin(), root_);
}

void Sandbox::reset_directories(const Command& command) const {
  for (const char* name : {"etc", "home", "tmp", "work"}) {
    fs::remove_all(root_ / name);
    fs::create_directory(root_ / name);
  }
  // wget fails if $WGETRC does not exist.
  for (const char* path : {"etc/empty", "home/.wgetrc"}) {
    differential::append_to_file(root_ / path, "");
  }
  differential::append_to_file(root_ / "etc/upload", "a=1");
  differential::append_to_file(root_ / "etc/stdin", command.stdin_data);
  for (const auto& [path, content] : command.files) {
    differential::append_to_file(root_ / path, content);
  }
}

// Only PATH is inherited, so no proxy variable or config file of the user applies.
std::vector<std::string> Sandbox::create_environment(const Command& command) const {
  const std::string root = root_;
  const char* path = std::getenv("PATH");
  std::vector<std::string> environment{
      std::format("PATH={}/bin:{}", root, path != nullptr ? path : "/usr/bin:/bin"),
      "HOME=" + root + "/home",
      "CURL_HOME=" + root + "/home",
      "XDG_CONFIG_HOME=" + root + "/home/.config",
      "WGETRC=" + root + "/home/.wgetrc",
      "SYSTEM_WGETRC=" + root + "/etc/empty",
      "SYSTEM_WGET2RC=" + root + "/etc/empty",
      "TMPDIR=" + root + "/tmp",
      "LC_ALL=C"};
  environment.append_range(command.variables);
  return environment;
}

RunResult Sandbox::run_command(RunMode mode, std::span<const Fault> faults,
                               const Fixture& fixture) {
  const Command command = get_command(mode);
  const fs::path directory = root_ / "work";
  reset_directories(command);
  RunResult result;
  result.foreign_entries = create_entries(directory, fixture.initial_entries);

  ServerScript script = scenario_.script;
  script.faults.assign(faults.begin(), faults.end());
  server_.reset(script, [&] {
    result.foreign_entries.merge(create_entries(directory, fixture.concurrent_entries));
  });

  differential::FdPair stdout_fds;
  if (scenario_.stdout_kind == StdoutKind::pipe) {
    stdout_fds = differential::create_pipe();
  } else {
    stdout_fds.write_end = open_file(root_ / "etc/stdout", O_WRONLY | O_CREAT);
  }
  {
    const Fd stdin_file = open_file(root_ / "etc/stdin", O_RDONLY);
    const Fd stderr_file = open_file(root_ / "etc/stderr", O_WRONLY | O_CREAT | O_APPEND);
    const ChildProcess child(command.argv, create_environment(command), directory,
                             {stdin_file.get(), stdout_fds.write_end.get(), stderr_file.get()});
    stdout_fds.write_end = Fd();
    // A bare shell or xargs would not forward the signal, so its process group receives it.
    const pid_t signal_target = mode == RunMode::retry ? child.get_pid() : -child.get_pid();
    supervise_process(child, &server_, std::move(stdout_fds.read_end),
                      get_signal_number(scenario_.ending, mode), signal_target, result);
  }

  result.stdout_data += differential::read_file(root_ / "etc/stdout");
  result.stderr_data = differential::read_file(root_ / "etc/stderr");
  result.directory = read_snapshot(directory);
  for (const std::string name : {"home", "tmp"}) {
    for (auto& [path, entry] : read_snapshot(root_ / name)) {
      result.other_entries[std::format("../{}/{}", name, path)] = std::move(entry);
    }
  }
  result.exchanges = server_.get_exchanges();
  server_.reset({}, nullptr);
  return result;
}

std::string capture_output(const std::vector<std::string>& argv) {
  auto [read_end, write_end] = differential::create_pipe();
  const Fd null_device = open_file("/dev/null", O_RDONLY);
  const ChildProcess child(argv,
                           {"HOME=/nonexistent", "SYSTEM_WGETRC=/dev/null",
                            "SYSTEM_WGET2RC=/dev/null", "LC_ALL=C", "COLUMNS=200"},
                           "/", {null_device.get(), write_end.get(), write_end.get()});
  write_end = Fd();
  RunResult result;
  supervise_process(child, nullptr, std::move(read_end), 0, 0, result);
  return result.stdout_data;
}

}  // namespace retry::tool_oracle
