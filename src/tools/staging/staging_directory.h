#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/fs/file_status.h"
#include "tools/run_journal.h"

namespace retry {

// What a tool does if the name of its download exists in the target directory.
enum class ConflictPolicy {
  add_number,  // saves NAME.1, or else NAME.2, and so on
  keep_existing,
  fail,
  overwrite,
  overwrite_if_newer,
  rotate_backups,  // renames NAME to NAME.1, NAME.1 to NAME.2, and so on
};

// The existing files that a tool must find in its staging directory.
enum class VisibleFiles {
  none,
  expected_names,
  whole_directory,
  whole_tree,  // The tool may also read them.
};

// Describes the files that a tool would save in `directory`/`subdirectory`.
struct StagingRequest {
  bool operator==(const StagingRequest&) const = default;

  std::string directory{};     // The value of the tool's directory option, or empty.
  std::string subdirectory{};  // The directory part of the tool's output paths, or empty.
  ConflictPolicy policy = ConflictPolicy::add_number;
  unsigned backup_count = 0;  // for ConflictPolicy::rotate_backups
  VisibleFiles visible_files = VisibleFiles::expected_names;
  // The tool would use the data of an existing file, which a placeholder cannot provide.
  bool requires_absent_files = false;
  // Under ConflictPolicy::overwrite_if_newer, a file that was modified after this time, relative to
  // the Unix epoch, may be partial and counts as older.
  std::chrono::nanoseconds trust_limit = std::chrono::nanoseconds::max();
};

// Converts `request` for a tool that runs in the staging directory, and so needs no option for it.
// Returns std::nullopt if the paths of `request` are absolute.
std::optional<StagingRequest> to_working_directory_request(StagingRequest request);

// A file that the tool has created in a staging directory.
struct StagedFile {
  std::string name;  // relative to the staging directory
  FileStatus status;
  bool replaces_placeholder = false;
};

// A private directory that a tool uses instead of its target directory. It is in that directory, or
// in its nearest existing ancestor, so that rename(2) can move files out of it.
//
// A placeholder represents a file of the target directory, so that the tool behaves as if that file
// were present. It is a file without data, or a symbolic link if the tool may read it.
class StagingDirectory {
 public:
  // Plans a directory for `request`, without creating it. `name` is its file name. Returns
  // std::nullopt if the paths of `request` cannot be redirected.
  static std::optional<StagingDirectory> plan_directory(const StagingRequest& request,
                                                        const std::string& name);
  // Restores from the result of to_fields() what is needed to publish or remove the directory.
  static StagingDirectory from_fields(const RunJournal::Fields& fields);
  RunJournal::Fields to_fields() const;

  // Returns the absolute path that `request` gives the file `name`.
  std::string get_requested_path(const std::string& name) const {
    return target_path_ + missing_path_ + name;
  }
  // Creates the directory, and a placeholder for each element of `existing_files`, whose keys are
  // arguments of get_requested_path(). Leaves nothing behind if it fails.
  OsResult<> create(const std::map<std::string, FileStatus>& existing_files);

  // Returns the value for the tool's directory option, or else its working directory.
  const std::string& get_tool_directory() const { return tool_directory_; }
  // Returns the text by which the paths that the tool prints differ from those of a bare run.
  const std::string& get_inserted_text() const { return inserted_text_; }
  bool is_target_missing() const { return !missing_path_.empty(); }
  ConflictPolicy get_policy() const { return policy_; }
  unsigned get_backup_count() const { return backup_count_; }
  std::chrono::nanoseconds get_trust_limit() const { return trust_limit_; }
  std::string get_name() const;
  std::string get_staged_path(const std::string& name) const { return content_path_ + name; }
  std::string get_target_path(const std::string& name) const { return target_path_ + name; }
  bool has_placeholder(const std::string& name) const { return placeholders_.contains(name); }

  // Returns the tool's files and directories, with each directory before its entries and NAME
  // before NAME.1. Returns none if the directory has been removed. Throws Error if reading fails.
  std::vector<StagedFile> list_entries() const;

  // Removes the directory with its contents. Errors are ignored.
  void remove() const;

 private:
  StagingDirectory() = default;

  OsResult<> create_placeholder(const std::string& name, const FileStatus& status);
  bool is_placeholder(const std::string& name, const FileStatus& status) const;
  void collect_entries(const std::string& prefix, std::vector<StagedFile>& entries) const;

  // The absolute paths of the directory, of the directory in it that corresponds to the target,
  // and of the target. The last two end in a slash.
  std::string root_path_;
  std::string content_path_;
  std::string target_path_;
  ConflictPolicy policy_ = ConflictPolicy::add_number;
  unsigned backup_count_ = 0;
  std::chrono::nanoseconds trust_limit_{};
  std::map<std::string, std::string> placeholders_;  // The fingerprint of each, by name.

  // These are not stored in the journal.
  std::string missing_path_;  // The end of the requested directory, if that does not exist yet.
  VisibleFiles visible_files_ = VisibleFiles::expected_names;
  std::string tool_directory_;
  std::string inserted_text_;
};

}  // namespace retry
