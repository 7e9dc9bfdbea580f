#include "tool_oracle/directory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

#include "differential/syscalls.h"

namespace retry::tool_oracle {
namespace {

namespace fs = std::filesystem;

constexpr std::time_t kYearSeconds = std::time_t{365} * 24 * 3600;
constexpr std::time_t kOlderTime = kLastModifiedTime - kYearSeconds;
constexpr std::time_t kNewerTime = kLastModifiedTime + kYearSeconds;

Entry create_file_entry(std::string content, unsigned mode, std::time_t modification_time) {
  return {EntryType::file, mode, std::move(content), "", modification_time};
}

void write_regular_file(const fs::path& path, const Entry& entry) {
  differential::append_to_file(path, entry.content);
  fs::permissions(path, static_cast<fs::perms>(entry.mode));
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {entry.modification_time, 0}}};
  differential::check_syscall(::utimensat(AT_FDCWD, path.c_str(), times.data(), 0), "utimensat");
}

// Returns the path and content of the target. If the tool saves no file, returns the resource's.
std::pair<std::string, std::string> find_target(const Scenario& scenario,
                                                const Snapshot& downloads) {
  const std::size_t resource = scenario.target_resource;
  // Every byte range that an option requests includes one of these lines.
  const std::string line = format_body_line(resource, Version::current, 100);
  const std::string later_line = format_body_line(resource, Version::current, 200);
  for (const auto& [path, entry] : downloads) {
    if (!is_log_path(path) &&
        (entry.content.contains(line) || entry.content.contains(later_line))) {
      return {path, entry.content};
    }
  }
  return {std::string(kResourceNames.at(resource)),
          get_body(scenario.script, resource, Version::current)};
}

}  // namespace

Snapshot read_snapshot(const fs::path& directory) {
  Snapshot snapshot;
  std::map<std::string, ino_t> linked_inodes;
  for (const fs::path& path : fs::recursive_directory_iterator(directory)) {
    struct stat status{};
    differential::check_syscall(::lstat(path.c_str(), &status), "lstat");
    const std::string relative_path = path.native().substr(directory.native().size() + 1);
    Entry& entry = snapshot[relative_path];
    entry.mode = status.st_mode & 07777U;
    if (S_ISREG(status.st_mode)) {
      entry.content = differential::read_file(path);
      if (status.st_mtime <= kNewerTime) entry.modification_time = status.st_mtime;
      if (status.st_nlink > 1) linked_inodes[relative_path] = status.st_ino;
    } else if (S_ISLNK(status.st_mode)) {
      entry.type = EntryType::symlink;
      entry.content = fs::read_symlink(path);
    } else {
      entry.type = S_ISDIR(status.st_mode) ? EntryType::directory : EntryType::special;
    }
  }
  std::map<ino_t, std::string> first_links;
  for (const auto& [path, inode] : linked_inodes) {
    snapshot[path].first_link = first_links.try_emplace(inode, path).first->second;
  }
  return snapshot;
}

Snapshot create_entries(const fs::path& directory, const Snapshot& entries) {
  Snapshot created_entries;
  for (const auto& [relative_path, entry] : entries) {
    const fs::path path = directory / relative_path;
    if (fs::exists(fs::symlink_status(path))) continue;
    fs::create_directories(path.parent_path());
    if (entry.type == EntryType::directory) {
      fs::create_directory(path);
    } else if (entry.type == EntryType::symlink) {
      fs::create_symlink(entry.content, path);
    } else if (!entry.first_link.empty() && entry.first_link != relative_path) {
      fs::create_hard_link(directory / entry.first_link, path);
    } else {
      write_regular_file(path, entry);
    }
    created_entries[relative_path] = entry;
  }
  return created_entries;
}

bool is_log_path(std::string_view path) {
  return path.contains(".log") || path.contains("wget-log");
}

Fixture create_minimal_fixture(const Scenario& scenario) {
  Fixture fixture;
  for (const Option& option : scenario.options) {
    if (option.value && option.value->starts_with("existing")) {
      fixture.initial_entries["existing"] = {EntryType::directory, 0755, "", "", 0};
    }
  }
  return fixture;
}

Fixture create_fixture(const Scenario& scenario, const Snapshot& downloads) {
  Fixture fixture = create_minimal_fixture(scenario);
  Snapshot& entries = fixture.initial_entries;
  const auto [target, content] = find_target(scenario, downloads);
  // The name of a link is short, because `target` may already have the maximum length.
  const std::string link_path = fs::path(target).replace_filename("other-link");
  Entry older_file = create_file_entry("content of an older file\n", 0750, kOlderTime);
  const auto add_concurrent_file = [&](const std::string& path) {
    if (fs::path(path).filename().native().size() > NAME_MAX) return;
    fixture.concurrent_entries[path] =
        create_file_entry("another process wrote " + path + "\n", 0640, kNewerTime);
  };
  switch (scenario.directory_state) {
    case DirectoryState::empty:
      break;
    case DirectoryState::older_file:
      entries[target] = older_file;
      if (scenario.has_option("etag-compare")) {
        entries["etag"] = create_file_entry("\"older\"\n", 0640, kOlderTime);
      }
      break;
    case DirectoryState::hard_link:
      older_file.first_link = std::min(target, link_path);
      entries[target] = older_file;
      entries[link_path] = older_file;
      break;
    case DirectoryState::symlink:
      entries[target] = {EntryType::symlink, 0777, "other-link", "", 0};
      entries[link_path] = older_file;
      break;
    case DirectoryState::partial_file:
      entries[target] = create_file_entry(content.substr(0, content.size() / 4), 0644, kNewerTime);
      break;
    case DirectoryState::up_to_date:
      for (const auto& [path, entry] : downloads) {
        if (entry.type == EntryType::file && !is_log_path(path)) {
          // The extra second reveals a tool that overwrites the file with the same content.
          entries[path] = create_file_entry(entry.content, 0644, kLastModifiedTime + 1);
        }
      }
      break;
    case DirectoryState::concurrent_similar:
      for (const char* suffix : {".1", ".tmp", "-copy"}) add_concurrent_file(target + suffix);
      break;
    case DirectoryState::concurrent_same:
      add_concurrent_file(target);
      break;
  }
  return fixture;
}

}  // namespace retry::tool_oracle
