#include "tools/git/git_adapter.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "os/environment.h"
#include "os/fs/directory_tree.h"
#include "os/fs/file_status.h"
#include "os/fs/path.h"
#include "tools/git/git_clone_command.h"

namespace retry {
namespace {

// The kinds of journal records. Each record has the fields of a CloneDirectory.
constexpr std::string_view kCloneDestinationRecord = "git-destination";  // Created by retry.
constexpr std::string_view kCloneParentRecord = "git-parent";  // Created by retry, never emptied.
constexpr std::string_view kCloneRetainedRecord = "git-retained";  // Contains a successful clone.

// An open directory, and the values that identify it in the journal.
struct CloneDirectory {
  RunJournal::Fields to_fields() const { return {canonical_path, identity}; }

  FileDescriptor file;
  std::string canonical_path;
  std::string identity;
};

// Returns std::nullopt if `path` is a symbolic link, is not a directory or has no identity.
std::optional<CloneDirectory> open_clone_directory(const std::string& path) {
  auto file = open_directory_no_follow(path);
  if (!file) return std::nullopt;
  auto identity = get_file_identity(file->get());
  auto canonical_path = resolve_path(path);
  if (!identity || !canonical_path) return std::nullopt;
  return CloneDirectory{*std::move(file), *std::move(canonical_path), *std::move(identity)};
}

// Returns the records of the directories that retry has created and that contain no successful
// clone. `kind` is kCloneDestinationRecord or kCloneParentRecord.
std::vector<RunJournal::Fields> list_disposable_directories(RunJournal& journal,
                                                            std::string_view kind) {
  auto records = journal.list_records(kind);
  const auto retained_records = journal.list_records(kCloneRetainedRecord);
  std::erase_if(records, [&](const RunJournal::Fields& fields) {
    return std::ranges::contains(retained_records, fields);
  });
  return records;
}

// Like the previous function, for both destinations and parents.
std::vector<RunJournal::Fields> list_disposable_directories(RunJournal& journal) {
  auto records = list_disposable_directories(journal, kCloneParentRecord);
  for (auto& fields : list_disposable_directories(journal, kCloneDestinationRecord)) {
    records.push_back(std::move(fields));
  }
  return records;
}

// Returns true if one of `wrapper_arguments`, which precede `git`, makes it unsafe or incorrect to
// prepare the destination in retry's process. sudo and doas change the user even without an option.
// flock would not hold its lock during the preparation. `python -m git` is another program.
bool has_unsupported_git_wrapper(std::span<const std::string> wrapper_arguments) {
  return std::ranges::any_of(wrapper_arguments, [](const std::string& argument) {
    const std::string name = get_file_name(argument);
    return name == "sudo" || name == "doas" || name == "flock" || argument == "-m" ||
           argument.starts_with("GIT_WORK_TREE=");
  });
}

// The adapter that make_git_adapter() returns.
class GitCloneAdapter final : public ToolAdapter {
 public:
  GitCloneAdapter(std::vector<std::string> argv, const GitCloneCommand& command,
                  RunJournal& journal)
      : argv_(std::move(argv)), journal_(journal) {
    if (command.is_destination_implicit) argv_.push_back(command.destination);
    if (!command.destination.starts_with('/')) destination_ = command.working_directory;
    destination_offset_ = destination_.size();
    destination_ += command.destination;
  }

  StreamRequirements get_stream_requirements() const override { return {}; }

  Command begin_attempt() override {
    // Such a name refers to another directory, which may be the working directory or a parent.
    const std::string name = get_file_name(destination_);
    if (name == "." || name == "..") return {argv_};

    if (const auto directory = open_disposable_destination()) {
      value_or_throw(remove_directory_contents(directory->file.get()), "cannot empty",
                     "the destination of the failed git clone");
    } else if (!file_exists(destination_)) {
      create_destination();
    }
    return {argv_};
  }

  ToolResult end_attempt(const CallExit& exit) override {
    if (exit.is_success()) {
      retain_destination();
    } else if (open_disposable_destination()) {
      // After most failures, git removes a destination that it has created, but only empties one
      // that existed. A hook or the remainder of a shell line must not find an empty directory.
      std::ignore = remove_empty_directory(destination_);
    }
    return {.status = exit.status};
  }

 private:
  // Returns std::nullopt unless the destination is a directory that retry has created for a clone
  // that has not succeeded.
  std::optional<CloneDirectory> open_disposable_destination() {
    const auto records = list_disposable_directories(journal_, kCloneDestinationRecord);
    if (records.empty()) return std::nullopt;
    auto directory = open_clone_directory(destination_);
    if (!directory || !std::ranges::contains(records, directory->to_fields())) return std::nullopt;
    return directory;
  }

  // Errors are ignored: git then fails in the same way, with its own message and exit status.
  // The modes are git's defaults. Unlike git, this does not apply core.sharedRepository to parents.
  void create_destination() {
    for (std::size_t index = destination_.find('/', destination_offset_ + 1);
         index != std::string::npos; index = destination_.find('/', index + 1)) {
      create_recorded_directory(destination_.substr(0, index), kCloneParentRecord);
    }
    create_recorded_directory(destination_, kCloneDestinationRecord);
  }

  // Does nothing if `path` exists. A directory without an identity is left for git to create.
  void create_recorded_directory(const std::string& path, std::string_view record_kind) {
    if (!create_directory(path)) return;
    if (const auto directory = open_clone_directory(path)) {
      journal_.add_record(record_kind, directory->to_fields());
    } else {
      std::ignore = remove_empty_directory(path);
    }
  }

  // Records that the destination and its ancestors must never be emptied or removed.
  void retain_destination() {
    const auto canonical_path = resolve_path(destination_);
    for (const RunJournal::Fields& fields : list_disposable_directories(journal_)) {
      if (!canonical_path || (*canonical_path + '/').starts_with(fields.front() + '/')) {
        journal_.add_record(kCloneRetainedRecord, fields);
      }
    }
  }

  std::vector<std::string> argv_;
  RunJournal& journal_;
  std::string destination_;  // Absolute, or relative to retry's working directory.
  // The length of the prefix of `destination_` that comes from -C, which git does not create.
  std::size_t destination_offset_ = 0;
};

}  // namespace

std::unique_ptr<ToolAdapter> make_git_adapter(const ToolCall& call, RunJournal& journal) {
  const Program& program = call.program;
  if (program.name != "git" || program.runs_as_other_user || program.changes_directory ||
      program.has_unknown_arguments) {
    return nullptr;
  }
  const std::span argv{call.argv};
  const auto command = parse_git_clone_command(argv.subspan(program.index + 1));
  if (!command || has_unsupported_git_wrapper(argv.first(program.index)) ||
      get_environment_variable("GIT_WORK_TREE")) {
    return nullptr;
  }
  return std::make_unique<GitCloneAdapter>(call.argv, *command, journal);
}

void remove_empty_clone_directories(RunJournal& journal) {
  auto records = list_disposable_directories(journal);
  // In descending order of paths, each directory precedes its parent.
  std::ranges::sort(records, std::ranges::greater{});
  for (const RunJournal::Fields& fields : records) {
    const auto directory = open_clone_directory(fields.front());
    if (directory && directory->to_fields() == fields) {
      std::ignore = remove_empty_directory(fields.front());
    }
  }
}

}  // namespace retry
