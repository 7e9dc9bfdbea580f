#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "os/file_descriptor.h"
#include "os/process/procfs.h"
#include "process/process_marks.h"

namespace retry {

// The data that identifies the descendants of one command.
struct DescendantSet {
  // std::nullopt for an attempt that started while retry had no other child.
  std::optional<std::uint64_t> mark{};
  std::vector<std::string> variables{};  // the NAME=value assignments that the command received
  std::unordered_set<Pid> known_pids{};  // descendants found by earlier traversals
};

// Selects the descendants of one command, or those of every attempt of the run.
enum class KillScope { descendants, all_attempts };

// Enumerates retry's descendants and attributes each one to a command.
//
// If retry has no child when a command starts, all later children belong to that command. Otherwise
// the origin of an orphan is ambiguous, because reparenting discards its ancestry. An orphan is
// then attributed to the command if it has either the command's environment variables or its mark.
// `env -i` and daemons that overwrite their process title lose the variables, and su resets the
// mark.
class ProcessTree {
 public:
  // `run_variable` is a NAME=value assignment that only the commands of this run receive.
  // `random_value` initializes the ProcessMarks.
  ProcessTree(std::string run_variable, std::uint64_t random_value);

  // Call this immediately before starting a command with the assignments `variables`.
  DescendantSet create_descendant_set(std::vector<std::string> variables, CommandKind kind);

  // Returns the processes in `scope`, except `excluded_pids` and their descendants. `command_pid`
  // is std::nullopt once the command has been reaped.
  std::vector<Pid> list_processes(DescendantSet& descendants, KillScope scope,
                                  std::optional<Pid> command_pid,
                                  const std::unordered_set<Pid>& excluded_pids = {});
  // Returns true if retry has a child in `scope`, or has any child while /proc is unusable. Call
  // this only after the command has been reaped.
  bool has_leftover_processes(const DescendantSet& descendants, KillScope scope);

 private:
  bool is_in_scope(Pid orphan, const DescendantSet& descendants, KillScope scope) const;

  std::string run_variable_;
  ProcessMarks marks_;
  // Whether retry has children that no command of this run started. It is std::nullopt until the
  // first command starts.
  std::optional<bool> has_foreign_children_;
  // Closed while /proc is read, so that reading works even when RLIMIT_NOFILE has been reached.
  FileDescriptor reserved_fd_;
};

}  // namespace retry
