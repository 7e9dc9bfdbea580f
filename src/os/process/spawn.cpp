#include "os/process/spawn.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <climits>
#include <csignal>
#include <cstring>

#include "os/fs/path.h"

namespace retry {

namespace {

constexpr const char* kDefaultSearchPath = "/bin:/usr/bin";

using CStrings = std::vector<const char*>;

CStrings to_c_strings(const std::vector<std::string>& strings) {
  CStrings pointers;
  for (const std::string& string : strings) pointers.push_back(string.c_str());
  return pointers;
}

// Returns `overrides` and the inherited variables that they do not replace.
CStrings merge_environment(const std::vector<std::string>& overrides) {
  CStrings environment = to_c_strings(overrides);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto has_same_name = [entry](const std::string& assignment) {
      return (*entry)[0] == assignment[0] &&
             std::strncmp(*entry, assignment.c_str(), assignment.find('=') + 1) == 0;
    };
    if (std::ranges::none_of(overrides, has_same_name)) environment.push_back(*entry);
  }
  return environment;
}

// The data that the parent shares with the child between vfork(2) and execve(2).
struct SpawnContext {
  const SignalReader& signals;
  const Command& command;
  std::optional<std::uint64_t> mark;
  CStrings shell_argv;  // "/bin/sh", followed by the command's argv
  CStrings environment;
  pid_t parent_pid;
  volatile int exec_error = 0;
};

// Executes `path`, with /bin/sh if the kernel does not recognize its format. Returns the errno
// value on failure.
int execute_file(const char* path, SpawnContext& context) {
  auto* const* environment = const_cast<char* const*>(context.environment.data());
  auto* const* shell_argv = const_cast<char* const*>(context.shell_argv.data());
  ::execve(path, shell_argv + 1, environment);
  if (errno != ENOEXEC) return errno;
  const char* name = std::exchange(context.shell_argv[1], path);
  ::execve(shell_argv[0], shell_argv, environment);
  context.shell_argv[1] = name;
  return errno;
}

// Calls `predicate` with the path of `name` in each directory of PATH, until it returns true. Does
// not allocate.
template <class Predicate>
void search_path(std::string_view name, Predicate predicate) {
  const char* variable = std::getenv("PATH");
  const std::string_view directories = variable != nullptr ? variable : kDefaultSearchPath;
  for (std::size_t start = 0, end = 0; start <= directories.size(); start = end + 1) {
    end = std::min(directories.find(':', start), directories.size());
    std::array<char, PATH_MAX> path;
    if (end - start + name.size() + 2 > path.size()) continue;
    std::size_t size = directories.copy(path.data(), end - start, start);
    if (size > 0) path[size++] = '/';
    path[size + name.copy(&path[size], name.size())] = '\0';
    if (predicate(path.data())) return;
  }
}

// Behaves like glibc's execvpe(3); musl's has another default PATH and no fallback to /bin/sh.
// Returns the errno value on failure.
int execute_command(SpawnContext& context) {
  const std::string_view name = context.shell_argv[1];
  if (name.empty() || name.contains('/')) return execute_file(context.shell_argv[1], context);
  int error = ENOENT;
  search_path(name, [&](const char* path) {
    const OsError result{"execve", execute_file(path, context)};
    if (result.is_one_of({ENOENT, ENOTDIR, ESTALE, ENODEV, ETIMEDOUT})) return false;
    error = result.code;
    return error != EACCES;
  });
  return error;
}

// Runs in the parent's address space after vfork(2), so it must not allocate or throw.
[[noreturn]] void run_child(SpawnContext& context) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != context.parent_pid) ::_exit(1);  // the parent exited before the prctl call
  if (rlimit limit{}; context.mark && ::getrlimit(RLIMIT_LOCKS, &limit) == 0) {
    limit.rlim_cur = *context.mark;
    ::setrlimit(RLIMIT_LOCKS, &limit);
  }
  for (const auto& [source, target] : context.command.redirects) {
    if (::dup2(source.get(), target) >= 0) continue;
    context.exec_error = errno;
    ::_exit(126);
  }
  if (!context.command.working_directory.empty() &&
      ::chdir(context.command.working_directory.c_str()) != 0) {
    context.exec_error = errno;
    ::_exit(126);
  }
  context.signals.restore_in_child(context.command.blocked_signals);
  context.exec_error = execute_command(context);
  ::_exit(context.exec_error == ENOENT ? 127 : 126);
}

// posix_spawn(3) can neither set PR_SET_PDEATHSIG nor run a script without a "#!" line.
[[gnu::noinline]] pid_t fork_child(SpawnContext& context) {
  // vfork(2) is safe here: retry has no signal handlers, and the child only makes system calls.
  const pid_t pid = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) run_child(context);
  return pid;
}

}  // namespace

OsResult<SpawnResult> spawn(const Command& command, const SignalReader& signals,
                            std::optional<std::uint64_t> mark) {
  assert(!command.argv.empty());
  SpawnContext context{.signals = signals,
                       .command = command,
                       .mark = mark,
                       .shell_argv = to_c_strings(command.argv),
                       .environment = merge_environment(command.environment),
                       .parent_pid = ::getpid()};
  context.shell_argv.insert(context.shell_argv.begin(), "/bin/sh");
  context.shell_argv.push_back(nullptr);
  context.environment.push_back(nullptr);
  const pid_t pid = fork_child(context);
  if (pid < 0) return make_os_error("vfork", errno);
  return SpawnResult{pid, context.exec_error};
}

OsError replace_process(const std::vector<std::string>& argv) {
  assert(!argv.empty());
  CStrings pointers = to_c_strings(argv);
  pointers.push_back(nullptr);
  ::execvp(pointers[0], const_cast<char* const*>(pointers.data()));
  return {"execve", errno};
}

std::optional<std::string> find_executable(const std::string& name) {
  if (name.contains('/')) return name;
  std::optional<std::string> executable;
  search_path(name, [&executable](const char* path) {
    if (::access(path, X_OK) == 0 && is_regular_file(path)) executable = path;
    return executable.has_value();
  });
  return executable;
}

bool run_command_without_stderr(const std::vector<std::string>& argv) {
  assert(!argv.empty());
  CStrings pointers = to_c_strings(argv);
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t actions{};
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addclose(&actions, STDERR_FILENO);
  // If SIGCHLD were ignored, the kernel would discard the exit status.
  const auto previous_handler = std::signal(SIGCHLD, SIG_DFL);
  pid_t pid = 0;
  int status = -1;
  if (::posix_spawnp(&pid, pointers[0], &actions, nullptr,
                     const_cast<char* const*>(pointers.data()), environ) == 0) {
    ::waitpid(pid, &status, 0);
  }
  std::signal(SIGCHLD, previous_handler);
  ::posix_spawn_file_actions_destroy(&actions);
  return status == 0;
}

}  // namespace retry
