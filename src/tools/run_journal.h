#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file_descriptor.h"

namespace retry {

// A list of records about the files that a run's tool adapters have created or
// inspected. It outlasts each attempt, and can be shared with the processes that adapt the calls of
// a shell line.
class RunJournal {
 public:
  using Fields = std::vector<std::string>;

  // Opens the journal of another process. `path` is the result of its share_with_children().
  static OsResult<RunJournal> open_shared(const std::string& path);

  // Moves the journal to a memory file, and returns a path under which descendants can open it.
  // Requires /proc, and that no record has been added.
  OsResult<std::string> share_with_children();

  // Appends a record atomically. No string may contain NUL. Throws Error if the write fails.
  void add_record(std::string_view kind, const Fields& fields);
  // Returns the fields of every record of `kind`, from the oldest to the newest.
  std::vector<Fields> list_records(std::string_view kind);
  // Returns the oldest record of `kind` whose first field is `key`.
  std::optional<Fields> find_record(std::string_view kind, std::string_view key);
  // Like list_records(), but also removes the records. No other process may be using the journal.
  std::vector<Fields> remove_records(std::string_view kind);

 private:
  struct Record {
    std::string kind;
    Fields fields;
  };

  void read_new_records();

  std::vector<Record> records_;
  FileDescriptor file_;  // empty unless the journal is shared
  std::uint64_t read_offset_ = 0;
};

}  // namespace retry
