#pragma once

#include <map>
#include <set>
#include <string>

#include "tools/run_journal.h"
#include "tools/staging/staging_directory.h"

namespace retry {

// What is known about a staged file.
enum class Completeness {
  complete,    // Its call has succeeded. If the attempt fails, the next one downloads it again.
  finished,    // It is complete, although its call has failed.
  unverified,  // Its call has failed, perhaps on another file.
  partial,
};

// Moves staged files to their target directory, and records them in the journal.
class Publisher {
 public:
  explicit Publisher(RunJournal& journal);

  // Makes the files that have been published so far replaceable. Call it between attempts.
  static void mark_files_replaceable(RunJournal& journal);
  // Returns true if another file now has the name of a published one, as after `sed -i`.
  static bool has_replaced_file(RunJournal& journal);

  // Returns true if an earlier attempt has published the file at the absolute `path`. The tool must
  // not see such a file, because a bare run would not.
  bool is_replaceable(const std::string& path) const;

  bool has_earlier_files() const { return !earlier_files_.empty(); }

  // Publishes `file`, or creates it if it is a directory. Returns false if it stays in `staging`
  // because of an existing file. Throws Error if it cannot be moved.
  bool publish_entry(const StagingDirectory& staging, const StagedFile& file, ConflictPolicy policy,
                     Completeness completeness);

 private:
  // How a file has reached its target path.
  struct Publication {
    std::string path{};
    bool is_in_place = false;  // It was copied into an existing file.
  };
  struct EarlierFile {
    std::string identity;
    bool is_in_place = false;
  };

  // These fail with EEXIST if the file is not published because of an existing one.
  OsResult<Publication> publish_file(const StagingDirectory& staging, const StagedFile& file,
                                     ConflictPolicy policy, Completeness completeness);
  OsResult<Publication> replace_earlier_file(const std::string& source_path,
                                             const FileStatus& status,
                                             const std::string& target_path,
                                             Completeness completeness);
  OsResult<Publication> move_to_numbered_name(const StagingDirectory& staging,
                                              const StagedFile& file, Completeness completeness);

  RunJournal& journal_;
  std::map<std::string, EarlierFile> earlier_files_;  // by path
  std::set<std::string> published_sources_;           // The former paths of the published files.
};

}  // namespace retry
