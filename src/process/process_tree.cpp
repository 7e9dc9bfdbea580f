#include "process/process_tree.h"

#include <algorithm>
#include <cassert>

#include "os/process/helper_process.h"
#include "os/process/process.h"

namespace retry {
namespace {

// Closes `reserved_fd` on construction, and reserves a descriptor again on destruction.
class ScopedDescriptorRelease {
 public:
  explicit ScopedDescriptorRelease(FileDescriptor& reserved_fd) : reserved_fd_(reserved_fd) {
    reserved_fd_.reset();
  }
  ScopedDescriptorRelease(const ScopedDescriptorRelease&) = delete;
  ScopedDescriptorRelease& operator=(const ScopedDescriptorRelease&) = delete;
  ~ScopedDescriptorRelease() { reserved_fd_ = value_or_empty(open_placeholder()); }

 private:
  FileDescriptor& reserved_fd_;
};

}  // namespace

ProcessTree::ProcessTree(std::string run_variable, std::uint64_t random_value)
    : run_variable_(std::move(run_variable)),
      marks_(get_own_lock_limit(), random_value),
      reserved_fd_(value_or_throw(duplicate_descriptor(kStdin))) {
  assert(run_variable_.contains('='));
}

DescendantSet ProcessTree::create_descendant_set(std::vector<std::string> variables,
                                                 CommandKind kind) {
  // PID 1 also adopts the orphans of processes that joined its PID namespace with setns(2).
  const bool has_other_children = has_children() || get_own_pid() == 1;
  has_foreign_children_ = has_other_children && has_foreign_children_.value_or(true);
  if (!has_other_children && kind == CommandKind::attempt) return {};
  return {marks_.allocate_mark(kind), std::move(variables)};
}

std::vector<Pid> ProcessTree::list_processes(DescendantSet& descendants, KillScope scope,
                                             std::optional<Pid> command_pid,
                                             const std::unordered_set<Pid>& excluded_pids) {
  if (!proc::is_usable()) {
    return command_pid && !excluded_pids.contains(*command_pid) ? std::vector{*command_pid}
                                                                : std::vector<Pid>{};
  }
  const ScopedDescriptorRelease release(reserved_fd_);
  std::vector<Pid> pids = proc::list_children(get_own_pid());
  std::erase_if(pids, [&](Pid child) {
    return excluded_pids.contains(child) ||
           (child != command_pid && !is_in_scope(child, descendants, scope));
  });
  for (std::size_t index = 0; index < pids.size(); ++index) {
    for (const Pid child : proc::list_children(pids[index])) {
      if (!excluded_pids.contains(child)) pids.push_back(child);
    }
  }
  if (descendants.mark) descendants.known_pids.insert(pids.begin(), pids.end());
  return pids;
}

bool ProcessTree::has_leftover_processes(const DescendantSet& descendants, KillScope scope) {
  if (!has_children()) return false;
  if (!proc::is_usable()) return true;
  const ScopedDescriptorRelease release(reserved_fd_);
  return std::ranges::any_of(proc::list_children(get_own_pid()),
                             [&](Pid child) { return is_in_scope(child, descendants, scope); });
}

bool ProcessTree::is_in_scope(Pid orphan, const DescendantSet& descendants, KillScope scope) const {
  if (std::ranges::contains(get_helper_pids(), orphan)) return false;
  if (scope == KillScope::descendants && !descendants.mark) return true;
  if (descendants.known_pids.contains(orphan)) return true;
  const std::uint64_t limit = proc::read_lock_limit(orphan).value_or(0);
  if (scope == KillScope::descendants) {
    return marks_.is_derived_from(limit, descendants.mark.value_or(0)) ||
           proc::had_assignments_at_start(orphan, descendants.variables);
  }
  return !marks_.is_hook_mark(limit) &&
         (has_foreign_children_ != true || marks_.is_attempt_mark(limit) ||
          proc::had_assignments_at_start(orphan, {run_variable_}));
}

}  // namespace retry
