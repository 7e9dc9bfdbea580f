#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/response_log.h"
#include "tools/staging/publisher.h"
#include "tools/tool_adapter.h"

namespace retry {

// A file name that a tool is expected to test for existence. The tool's numbered variants of it are
// `stem`, `separator`, a number and `extension`.
struct ExpectedName {
  std::string stem{};
  std::string extension{};
  char separator = '.';
};

// What is known about the files of a call that has failed.
struct FailureEvidence {
  // The size of each complete file. std::nullopt if any of them is unknown.
  std::optional<std::vector<std::uint64_t>> complete_sizes{};
  bool is_single_transfer = false;
};

// The staging directories of one call of a tool.
class CallStaging {
 public:
  // `journal` must outlive the object.
  CallStaging(const ToolCall& call, RunJournal& journal);

  // Creates a staging directory, and returns it. Returns null if the files of `request` cannot be
  // staged. The result is valid until the next call.
  const StagingDirectory* add_directory(const StagingRequest& request,
                                        const std::vector<ExpectedName>& expected_names);
  // Removes the directories with their files. The tool must not be running.
  void remove_directories();
  bool empty() const { return directories_.empty(); }

  // Publishes the files of a call that has succeeded. If `policy_override` is set, it replaces the
  // policy of each request. Returns false if a file was discarded under ConflictPolicy::fail.
  bool publish_files(std::optional<ConflictPolicy> policy_override = std::nullopt);
  // Publishes the files of a call that has failed, except those that `evidence` shows to be
  // partial. These stay staged until the attempt is over, or are removed if a shell line could see
  // them.
  void publish_after_failure(const FailureEvidence& evidence);

 private:
  using ExistingFiles = std::map<std::string, FileStatus>;

  // These add the files that need a placeholder to `files`, and return false if placeholders cannot
  // represent all of them.
  bool add_visible_files(const StagingDirectory& staging, const StagingRequest& request,
                         const std::vector<ExpectedName>& expected_names,
                         ExistingFiles& files) const;
  bool add_expected_files(const StagingDirectory& staging, const ExpectedName& expected_name,
                          ExistingFiles& files) const;
  bool add_directory_entries(const StagingDirectory& staging, VisibleFiles visible_files,
                             const std::string& prefix, ExistingFiles& files) const;
  bool add_existing_file(const StagingDirectory& staging, const std::string& name,
                         ExistingFiles& files) const;

  Program program_;
  CallContext context_;
  RunJournal& journal_;
  Publisher publisher_;
  std::vector<StagingDirectory> directories_;
};

// Removes the staging directories that failed calls have left. Call it between attempts.
void discard_partial_files(RunJournal& journal);

// Publishes the partial files of the last attempt, as the bare tool would have left them, and
// removes the staging directories. Throws Error if a file cannot be moved.
void publish_partial_files(RunJournal& journal);

}  // namespace retry
