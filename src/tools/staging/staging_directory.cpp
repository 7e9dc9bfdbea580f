#include "tools/staging/staging_directory.h"

#include <algorithm>
#include <cassert>
#include <ranges>
#include <tuple>
#include <utility>

#include "os/fs/directory.h"
#include "os/fs/directory_tree.h"
#include "os/fs/file.h"
#include "os/fs/path.h"
#include "util/number.h"
#include "util/strings.h"

namespace retry {

namespace {

constexpr std::size_t kFixedStagingFieldCount = 6;

// Returns a string that changes when a tool writes to the placeholder `path`. It has the
// modification time only if the file has data, because a tool may set the time without writing.
std::string get_placeholder_fingerprint(const std::string& path, const FileStatus& status) {
  const auto file = status.type == FileStatus::Type::regular
                        ? value_or_empty(open_file_for_reading(path))
                        : FileDescriptor{};
  const bool is_hole = file && find_next_data(file.get(), 0) == UINT64_MAX;
  return std::to_string(status.size) + ' ' +
         (is_hole ? "" : std::to_string(status.modification_time.count()));
}

std::string add_trailing_slash(std::string path) {
  if (!path.empty() && !path.ends_with('/')) path += '/';
  return path;
}

// Returns the length of the longest prefix of `path` that exists and is empty or ends in a slash.
std::size_t get_existing_prefix_length(const std::string& path) {
  std::size_t length = path.size();
  while (length > 0 && !file_exists(path.substr(0, length))) {
    length = length > 1 ? path.rfind('/', length - 2) + 1 : 0;
  }
  return length;
}

// Creates a private directory that the owner can use under any umask. An inherited set-group-ID bit
// stays set.
OsResult<> create_accessible_directory(const std::string& path) {
  constexpr unsigned kOwnerAccess = 0700;
  return create_directory(path, kOwnerAccess)
      .and_then([&path] { return get_link_status(path); })
      .and_then([&path](const FileStatus& status) {
        return (status.mode & kOwnerAccess) == kOwnerAccess
                   ? OsResult<>{}
                   : set_path_mode(path, status.mode | kOwnerAccess);
      });
}

bool has_parent_component(std::string_view path) {
  return std::ranges::contains(split_string(path, '/'), "..");
}

}  // namespace

std::optional<StagingRequest> to_working_directory_request(StagingRequest request) {
  request.subdirectory.insert(0, add_trailing_slash(std::exchange(request.directory, {})));
  if (request.subdirectory.starts_with('/')) return std::nullopt;
  return request;
}

std::optional<StagingDirectory> StagingDirectory::plan_directory(const StagingRequest& request,
                                                                 const std::string& name) {
  const std::string directory = add_trailing_slash(request.directory);
  const std::string full_path = directory + add_trailing_slash(request.subdirectory);
  const std::string existing_path = full_path.substr(0, get_existing_prefix_length(full_path));
  const std::size_t split_offset = std::min(existing_path.size(), directory.size());
  const auto target_path =
      resolve_path(existing_path.empty() ? "." : existing_path).transform(add_trailing_slash);
  if (!target_path || has_parent_component(std::string_view{full_path}.substr(split_offset))) {
    return std::nullopt;
  }

  // The tool appends the subdirectory to its directory option, so the existing part of the
  // subdirectory is repeated inside the staging directory.
  const std::string repeated_path = existing_path.substr(split_offset);
  StagingDirectory staging;
  staging.target_path_ = *target_path;
  staging.root_path_ = *target_path + name;
  staging.content_path_ = staging.root_path_ + '/' + repeated_path;
  staging.policy_ = request.policy;
  staging.backup_count_ = request.backup_count;
  staging.trust_limit_ = request.trust_limit;
  staging.visible_files_ = request.visible_files;
  staging.missing_path_ = full_path.substr(existing_path.size());
  staging.tool_directory_ = existing_path + name + '/' + directory.substr(split_offset);
  staging.tool_directory_.pop_back();
  staging.inserted_text_ = name + '/' + repeated_path;
  return staging;
}

StagingDirectory StagingDirectory::from_fields(const RunJournal::Fields& fields) {
  assert(fields.size() >= kFixedStagingFieldCount);
  StagingDirectory staging;
  staging.root_path_ = fields[0];
  staging.content_path_ = fields[1];
  staging.target_path_ = fields[2];
  staging.policy_ = static_cast<ConflictPolicy>(parse_integer<int>(fields[3]).value_or(0));
  staging.backup_count_ = parse_integer<unsigned>(fields[4]).value_or(0);
  staging.trust_limit_ =
      std::chrono::nanoseconds{parse_integer<std::int64_t>(fields[5]).value_or(INT64_MAX)};
  for (std::size_t index = kFixedStagingFieldCount; index + 1 < fields.size(); index += 2) {
    staging.placeholders_[fields[index]] = fields[index + 1];
  }
  return staging;
}

RunJournal::Fields StagingDirectory::to_fields() const {
  RunJournal::Fields fields{root_path_,
                            content_path_,
                            target_path_,
                            std::to_string(std::to_underlying(policy_)),
                            std::to_string(backup_count_),
                            std::to_string(trust_limit_.count())};
  for (const auto& [name, fingerprint] : placeholders_) {
    fields.push_back(name);
    fields.push_back(fingerprint);
  }
  return fields;
}

OsResult<> StagingDirectory::create(const std::map<std::string, FileStatus>& existing_files) {
  if (const auto created = create_accessible_directory(root_path_); !created) return created;
  OsResult<> result;
  for (std::size_t offset = content_path_.find('/', root_path_.size() + 1);
       result && offset != std::string::npos; offset = content_path_.find('/', offset + 1)) {
    const std::string path = content_path_.substr(0, offset);
    if (!file_exists(path)) result = create_accessible_directory(path);
  }
  for (const auto& [name, status] : existing_files) {
    if (result) result = create_placeholder(name, status);
  }
  if (!result) remove();
  return result;
}

OsResult<> StagingDirectory::create_placeholder(const std::string& name, const FileStatus& status) {
  const std::string path = get_staged_path(name);
  if (status.type == FileStatus::Type::directory) return create_accessible_directory(path);
  // Only a tool that compares timestamps reads the size and the time. For others, one byte makes an
  // empty download detectable.
  const FileStatus model =
      policy_ == ConflictPolicy::overwrite_if_newer || policy_ == ConflictPolicy::rotate_backups
          ? status
          : FileStatus{.size = 1};
  const auto created = visible_files_ == VisibleFiles::whole_tree
                           ? create_symlink(get_target_path(name), path)
                           : create_sparse_file(path, model.size, model.modification_time);
  return created.and_then([&path] { return get_link_status(path); })
      .transform([&](const FileStatus& placeholder) {
        placeholders_[name] = get_placeholder_fingerprint(path, placeholder);
      });
}

std::string StagingDirectory::get_name() const { return get_file_name(root_path_); }

std::vector<StagedFile> StagingDirectory::list_entries() const {
  std::vector<StagedFile> entries;
  collect_entries("", entries);
  std::ranges::sort(entries, [](const StagedFile& left, const StagedFile& right) {
    return left.name.size() != right.name.size() ? left.name.size() < right.name.size()
                                                 : left.name < right.name;
  });
  return entries;
}

bool StagingDirectory::is_placeholder(const std::string& name, const FileStatus& status) const {
  const auto placeholder = placeholders_.find(name);
  if (policy_ == ConflictPolicy::rotate_backups) {  // The tool renames placeholders.
    return std::ranges::contains(placeholders_ | std::views::values,
                                 get_placeholder_fingerprint(get_staged_path(name), status));
  }
  return placeholder != placeholders_.end() &&
         placeholder->second == get_placeholder_fingerprint(get_staged_path(name), status);
}

void StagingDirectory::collect_entries(const std::string& prefix,
                                       std::vector<StagedFile>& entries) const {
  auto names = list_directory(get_staged_path(prefix));
  if (get_error_code(names) == ENOENT) return;
  for (const std::string& entry : value_or_throw(std::move(names), "cannot read", get_name())) {
    const std::string name = prefix + entry;
    const FileStatus status =
        value_or_throw(get_link_status(get_staged_path(name)), "cannot read", get_name());
    if (is_placeholder(name, status)) continue;
    entries.push_back({name, status, has_placeholder(name)});
    if (status.type == FileStatus::Type::directory) collect_entries(name + '/', entries);
  }
}

void StagingDirectory::remove() const {
  if (remove_empty_directory(root_path_)) return;
  std::ignore = open_directory_no_follow(root_path_)
                    .and_then([](const FileDescriptor& root) {
                      return remove_directory_contents(root.get());
                    })
                    .and_then([this] { return remove_empty_directory(root_path_); });
}

}  // namespace retry
