#include "environment/log_detection.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <format>
#include <span>
#include <tuple>

#include "os/environment.h"
#include "os/file_descriptor.h"
#include "os/process/procfs.h"

namespace retry {
namespace {

using Role = Ancestor::Role;
using ReadAccess = Ancestor::ReadAccess;

// The identifying properties of a CI system. docs/ci.md cites the source for each system.
struct CiSystem {
  const char* variable;  // an environment variable that is set in a job but not in the runner
  CiKind kind;
  std::string_view runner_name{};                // the name of the process that starts a step
  std::array<std::string_view, 2> task_paths{};  // alternatively, substrings of its command line
};
constexpr std::array kCiSystems{
    CiSystem{"GITHUB_OUTPUT", CiKind::with_container_steps, "Runner.Worker"},
    CiSystem{"GITLAB_CI", CiKind::with_container_steps, "gitlab-runner"},
    CiSystem{"TF_BUILD",
             CiKind::without_container_steps,
             "Agent.Worker",
             {"/_tasks/Bash_", "/_tasks/CmdLine_"}},
    CiSystem{"DRONE_STEP_NAME", CiKind::with_container_steps},
    CiSystem{"CI_WORKFLOW_NAME", CiKind::with_container_steps},  // Woodpecker
    CiSystem{"BITBUCKET_BUILD_NUMBER", CiKind::with_container_steps},
    CiSystem{"TEAMCITY_VERSION", CiKind::without_container_steps},
    CiSystem{"CODEBUILD_BUILD_ID", CiKind::without_container_steps},
};

const CiSystem* find_ci_system() {
  for (const CiSystem& system : kCiSystems) {
    if (get_environment_variable(system.variable)) return &system;
  }
  return nullptr;
}

Role detect_role(const proc::ProcessInfo& process, const CiSystem& system) {
  if (process.name == "su") return Role::su;
  if (!system.runner_name.empty() && process.name == system.runner_name) return Role::runner;
  const auto is_running_task = [&](std::string_view task_path) {
    return !task_path.empty() && proc::read_command_line(process.pid).contains(task_path);
  };
  return std::ranges::any_of(system.task_paths, is_running_task) ? Role::runner : Role::other;
}

// Returns whether `process` reads retry's stdout, which has the link target `pipe_target` in /proc,
// and whether it also reads the stderr of `child`.
ReadAccess detect_pipe_read_access(Pid process, Pid child, const std::string& pipe_target) {
  const auto reads_stdout = proc::has_open_for_reading(process, pipe_target);
  if (!reads_stdout.has_value()) return ReadAccess::unknown;
  if (!*reads_stdout) return ReadAccess::none;
  const std::string stderr_target = proc::read_descriptor_target(child, kStderr).value_or("");
  const bool reads_stderr = stderr_target.starts_with("pipe:") && stderr_target != pipe_target &&
                            proc::has_open_for_reading(process, stderr_target) == true;
  return reads_stderr ? ReadAccess::stdout_and_stderr : ReadAccess::stdout_only;
}

ReadAccess detect_socket_read_access(Pid process) {
  if (proc::get_peer_pid(kStdout) != process) return ReadAccess::none;
  return proc::get_peer_pid(kStderr) == process ? ReadAccess::stdout_and_stderr
                                                : ReadAccess::stdout_only;
}

// Returns true if a descendant of `root` may read the pipe `pipe_target`. A process with unreadable
// descriptors counts as a reader, unless it is a daemon in a separate session, such as ssh-agent.
bool has_descendant_reader(const proc::ProcessInfo& root, const std::string& pipe_target) {
  std::vector<Pid> pending = proc::list_children(root.pid);
  while (!pending.empty()) {
    const Pid process = pending.back();
    pending.pop_back();
    const auto is_reader = proc::has_open_for_reading(process, pipe_target);
    if (is_reader == true) return true;
    if (!is_reader.has_value()) {
      const auto info = proc::read_process_info(process);
      if (info && !info->is_exiting && info->session == root.session) return true;
    }
    std::ranges::copy(proc::list_children(process), std::back_inserter(pending));
  }
  return false;
}

// Returns the main process of the container of `outermost`. That is PID 1, except in a pod with a
// shared PID namespace, where PID 1 is "pause". There, each container has separate mounts, and its
// main process is the oldest one with those mounts and no visible parent.
Pid find_container_main_process(const proc::ProcessInfo& outermost) {
  const auto init = proc::read_process_info(1);
  if (outermost.pid == 1 || !init || init->name != "pause") return 1;
  const auto mount_id = proc::read_root_mount_id(outermost.pid);
  if (!mount_id) return 1;
  proc::ProcessInfo oldest = outermost;
  for (const Pid pid : proc::list_processes()) {
    const auto info = proc::read_process_info(pid);
    if (info && info->parent == 0 &&
        std::tie(info->start_ticks, info->pid) < std::tie(oldest.start_ticks, oldest.pid) &&
        proc::read_root_mount_id(pid).value_or(*mount_id) == *mount_id) {
      oldest = *info;
    }
  }
  return oldest.pid;
}

ProcessOrigin detect_origin(const proc::ProcessInfo& outermost, const CiSystem* system) {
  // A container runtime starts every process in a new session.
  const bool is_session_leader = outermost.session == outermost.pid;
  const Pid main_pid = find_container_main_process(outermost);
  if (main_pid == outermost.pid) {
    return is_session_leader ? ProcessOrigin::container : ProcessOrigin::sandbox;
  }
  const bool has_introduced_variable =
      system != nullptr && proc::had_variable_at_start(outermost.pid, system->variable) == true &&
      proc::had_variable_at_start(main_pid, system->variable) == false;
  return is_session_leader && has_introduced_variable ? ProcessOrigin::step_exec
                                                      : ProcessOrigin::exec;
}

// Returns the index of the entry process, which received the job's stdout from a reader that is not
// visible in /proc. It is the step below another user's runner, or else the outermost ancestor.
std::size_t find_entry_index(const std::vector<Ancestor>& ancestors) {
  assert(!ancestors.empty());
  for (std::size_t index = 1; index < ancestors.size(); ++index) {
    const Ancestor& ancestor = ancestors[index];
    if (ancestor.role != Role::runner || ancestor.read_access != ReadAccess::unknown) continue;
    return index > 1 && ancestors[index - 1].role == Role::su ? index - 2 : index - 1;
  }
  return ancestors.size() - 1;
}

// Returns true if the first of `ancestors`, which reads retry's stdout, is a CI runner.
bool is_ci_runner(std::span<const Ancestor> ancestors) {
  assert(!ancestors.empty());
  const Ancestor& reader = ancestors.front();
  if (reader.role == Role::runner) return true;
  // A runner with an unknown name must read both streams, and must not be inside any job.
  return reader.read_access == ReadAccess::stdout_and_stderr && reader.is_in_job == false &&
         std::ranges::none_of(ancestors, [](const Ancestor& ancestor) {
           return ancestor.is_in_job == true || ancestor.role == Role::runner;
         });
}

std::vector<Ancestor> inspect_ancestors(const std::vector<proc::ProcessInfo>& ancestry,
                                        const CiSystem* system, FileKind stdout_kind,
                                        const std::string& pipe_target) {
  assert(!ancestry.empty());
  std::vector<Ancestor> ancestors;
  Pid child = ancestry.front().pid;
  for (const proc::ProcessInfo& process : ancestry) {
    Ancestor& ancestor = ancestors.emplace_back();
    ancestor.read_access = stdout_kind == FileKind::pipe
                               ? detect_pipe_read_access(process.pid, child, pipe_target)
                               : detect_socket_read_access(process.pid);
    if (system != nullptr) {
      ancestor.role = detect_role(process, *system);
      ancestor.is_in_job = proc::had_variable_at_start(process.pid, system->variable);
    }
    child = process.pid;
  }
  const std::size_t entry_index = find_entry_index(ancestors);
  const proc::ProcessInfo& entry_process = ancestry[entry_index];
  Ancestor& entry = ancestors[entry_index];
  entry.shares_stdout = proc::read_descriptor_target(entry_process.pid, kStdout) == pipe_target;
  entry.has_descendant_reader =
      entry.shares_stdout && has_descendant_reader(entry_process, pipe_target);
  return ancestors;
}

}  // namespace

StdoutConsumer classify_stdout_consumer(const ProcessContext& context) {
  const auto& [ci_kind, is_in_kubernetes, origin, ancestors] = context;
  if (ancestors.empty()) return StdoutConsumer::unknown;

  const auto reader = std::ranges::find_if(ancestors, [](const Ancestor& ancestor) {
    return ancestor.read_access == ReadAccess::stdout_only ||
           ancestor.read_access == ReadAccess::stdout_and_stderr;
  });
  if (reader != ancestors.end()) {
    const bool is_log = ci_kind != CiKind::none && is_ci_runner({reader, ancestors.end()});
    return is_log ? StdoutConsumer::job_log : StdoutConsumer::unknown;
  }

  // Sharing the stdout of the entry process is not sufficient, because a shell can redirect its own
  // stdout to one of its descendants.
  const Ancestor& entry = ancestors[find_entry_index(ancestors)];
  if (!entry.shares_stdout || entry.has_descendant_reader) return StdoutConsumer::unknown;
  if (&entry != &ancestors.back()) return StdoutConsumer::job_log;
  switch (origin) {
    case ProcessOrigin::container:
      return ci_kind == CiKind::with_container_steps || is_in_kubernetes
                 ? StdoutConsumer::job_log
                 : StdoutConsumer::container;
    case ProcessOrigin::sandbox:
      return StdoutConsumer::container;
    case ProcessOrigin::step_exec:
      return ci_kind == CiKind::with_container_steps ? StdoutConsumer::job_log
                                                     : StdoutConsumer::unknown;
    case ProcessOrigin::host:
    case ProcessOrigin::exec:
      break;
  }
  return StdoutConsumer::unknown;
}

StdoutConsumer detect_stdout_consumer(const FileInfo& stdout_info) {
  if (stdout_info.kind != FileKind::pipe && stdout_info.kind != FileKind::socket) {
    return StdoutConsumer::unknown;
  }
  const CiSystem* system = find_ci_system();
  const bool is_in_pid_namespace = proc::is_in_nested_pid_namespace();
  if ((system == nullptr && !is_in_pid_namespace) || !proc::is_usable()) {
    return StdoutConsumer::unknown;
  }

  // A named FIFO never has this link target, and is excluded because any process may open it.
  const std::string pipe_target = std::format("pipe:[{}]", stdout_info.inode);
  const std::vector<proc::ProcessInfo> ancestry = proc::read_ancestry();
  if (ancestry.empty()) return StdoutConsumer::unknown;
  // Skip the search for a reader in the common case of a pipeline inside a container.
  if (system == nullptr &&
      proc::read_descriptor_target(ancestry.back().pid, kStdout) != pipe_target) {
    return StdoutConsumer::unknown;
  }
  return classify_stdout_consumer(
      {.ci_kind = system != nullptr ? system->kind : CiKind::none,
       .is_in_kubernetes = get_environment_variable("KUBERNETES_SERVICE_HOST").has_value(),
       .origin = is_in_pid_namespace ? detect_origin(ancestry.back(), system) : ProcessOrigin::host,
       .ancestors = inspect_ancestors(ancestry, system, stdout_info.kind, pipe_target)});
}

}  // namespace retry
