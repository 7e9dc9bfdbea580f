#pragma once

#include <optional>
#include <vector>

#include "os/fs/file_info.h"

// Distinguishes the stdout of a CI job from a pipe within the job, by identifying the process that
// reads it. Misclassifying a data pipe as a log would pass the output of a failed attempt to its
// consumer, so every ambiguous case is StdoutConsumer::unknown.

namespace retry {

enum class StdoutConsumer {
  unknown,
  job_log,    // the log of a CI job or of a Kubernetes container
  container,  // the stdout of any other container, which may be a log or data
};

// Inspects /proc and the environment to classify retry's stdout, which `stdout_info` describes.
StdoutConsumer detect_stdout_consumer(const FileInfo& stdout_info);

// The properties of retry or of one of its ancestor processes.
struct Ancestor {
  enum class Role { other, runner, su };
  // The streams that the process reads.
  enum class ReadAccess {
    none,
    stdout_only,        // retry's stdout
    stdout_and_stderr,  // also its child's separate stderr, as for a CI runner but not $(...)
    unknown,            // its descriptors in /proc are unreadable
  };

  Role role = Role::other;
  // Whether its initial environment has the CI system's variable, or std::nullopt if unknown.
  std::optional<bool> is_in_job{};
  ReadAccess read_access = ReadAccess::none;
  bool shares_stdout = false;          // its stdout is the same unnamed pipe as retry's
  bool has_descendant_reader = false;  // a descendant reads that pipe, or may read it
};

// How the outermost visible ancestor was started.
enum class ProcessOrigin {
  host,       // in the initial PID namespace
  sandbox,    // as the first process of a PID namespace but in its caller's session, as by unshare
  container,  // as the main process of a container
  step_exec,  // in a running container, with a CI variable that the main process does not have
  exec,       // in a running container, in any other way
};

// Whether a CI system runs steps in containers. If it does not, a container's stdout may be data.
enum class CiKind {
  none,
  without_container_steps,  // a container with the CI variable is started by the job
  with_container_steps,     // the system runs steps in containers and logs their stdout
};

// The input of classify_stdout_consumer.
struct ProcessContext {
  CiKind ci_kind = CiKind::none;
  bool is_in_kubernetes = false;
  ProcessOrigin origin = ProcessOrigin::host;
  std::vector<Ancestor> ancestors{};  // retry, its parent and so on
};

// Classifies retry's stdout from `context` only, without any system call.
StdoutConsumer classify_stdout_consumer(const ProcessContext& context);

}  // namespace retry
