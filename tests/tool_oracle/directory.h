#pragma once

#include <cstddef>
#include <ctime>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "tool_oracle/scenario.h"

namespace retry::tool_oracle {

enum class EntryType { file, directory, symlink, special };

// The observable state of one directory entry.
struct Entry {
  EntryType type = EntryType::file;
  unsigned mode = 0;
  std::string content;  // For a symbolic link, its target.
  // For a regular file with several links, the first of its paths in sorted order; otherwise empty.
  std::string first_link;
  // 0 for a time that results from the clock, and for any entry but a regular file.
  std::time_t modification_time = 0;

  bool operator==(const Entry&) const = default;
};

// Maps relative paths to entries.
using Snapshot = std::map<std::string, Entry>;

// The files that neither the tool nor retry creates.
struct Fixture {
  Snapshot initial_entries;
  Snapshot concurrent_entries;  // Created during the first request for the faulty resource.
};

Snapshot read_snapshot(const std::filesystem::path& directory);
// Creates `entries` and their parent directories in `directory`. Skips a path that exists, and
// returns the entries that it created.
Snapshot create_entries(const std::filesystem::path& directory, const Snapshot& entries);

// Returns true for a log, trace or other file whose content depends on the time or on the attempts.
bool is_log_path(std::string_view path);

// Returns the fixture for DirectoryState::empty: only the directories that the options require.
Fixture create_minimal_fixture(const Scenario& scenario);
// `downloads` is what the bare tool leaves in the minimal fixture. It determines the target's path,
// so the oracle does not have to model how each tool names its files.
Fixture create_fixture(const Scenario& scenario, const Snapshot& downloads);

}  // namespace retry::tool_oracle
