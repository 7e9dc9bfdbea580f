#include "tools/staging/publisher.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "os/fs/directory_tree.h"
#include "os/fs/file.h"
#include "os/fs/path.h"
#include "util/number.h"

namespace retry {

namespace {

// The fields of both kinds of record are the path, the identity of the file, and whether it was
// written in place. The identity is empty if a later attempt must keep the file.
constexpr std::string_view kPublishedRecord = "published";
constexpr std::string_view kEarlierPublishedRecord = "published-earlier";

// Returns a string that distinguishes the file at `path` from every other file, or an empty string
// if there is none. It survives a modification if the file system permits that.
std::string identify_file(const std::string& path) {
  const auto status = get_file_status(path);
  if (!status) return "";
  const auto identity = open_path(path).and_then(
      [](const FileDescriptor& file) { return get_file_identity(file.get()); });
  return identity ? *identity
                  : std::to_string(status->inode) + ' ' + std::to_string(status->size) + ' ' +
                        std::to_string(status->modification_time.count());
}

// Writes to the existing file as the tool would, which preserves its mode, owner and links.
OsResult<> overwrite_file(const std::string& source_path, const FileStatus& source_status,
                          const std::string& target_path) {
  const auto source = open_file_for_reading(source_path);
  if (!source) return std::unexpected{source.error()};
  return open_file_for_appending(target_path).and_then([&](const FileDescriptor& target) {
    return truncate_file(target.get())
        .and_then([&] { return copy_file_tail(source->get(), 0, target.get()); })
        .transform([&](std::uint64_t) {
          // Only the owner may set the time, and the tools also tolerate that failure.
          std::ignore = set_modification_time(target.get(), source_status.modification_time);
        });
  });
}

OsResult<> rotate_backups(const std::string& path, unsigned backup_count) {
  for (unsigned number = backup_count; number > 0; --number) {
    const std::string source = number == 1 ? path : path + '.' + std::to_string(number - 1);
    const auto result = rename_file(source, path + '.' + std::to_string(number));
    if (!result && result.error().code != ENOENT) return result;
  }
  return {};
}

bool is_verified(Completeness completeness) {
  return completeness == Completeness::complete || completeness == Completeness::finished;
}

bool should_overwrite(const StagingDirectory& staging, const StagedFile& file,
                      ConflictPolicy policy, Completeness completeness) {
  const auto target_time =
      get_file_status(staging.get_target_path(file.name)).value_or(FileStatus{}).modification_time;
  switch (policy) {
    case ConflictPolicy::overwrite:
      return true;
    case ConflictPolicy::overwrite_if_newer:
      // The time of a partial file is that of the download, not that of the resource.
      return file.replaces_placeholder || target_time > staging.get_trust_limit() ||
             (is_verified(completeness) && file.status.modification_time > target_time);
    case ConflictPolicy::fail:  // The tool has seen the file, and has not failed.
      return file.replaces_placeholder;
    default:
      return false;
  }
}

}  // namespace

Publisher::Publisher(RunJournal& journal) : journal_(journal) {
  for (const RunJournal::Fields& fields : journal.list_records(kEarlierPublishedRecord)) {
    earlier_files_[fields[0]] = {fields[1], !fields[2].empty()};
  }
  for (const RunJournal::Fields& fields : journal.list_records(kPublishedRecord)) {
    earlier_files_.erase(fields[0]);
  }
}

void Publisher::mark_files_replaceable(RunJournal& journal) {
  std::map<std::string, RunJournal::Fields> latest_records;
  for (const std::string_view kind : {kEarlierPublishedRecord, kPublishedRecord}) {
    for (const RunJournal::Fields& fields : journal.remove_records(kind))
      latest_records[fields[0]] = fields;
  }
  for (const auto& [path, fields] : latest_records) {
    if (!fields[1].empty() && file_exists(path))
      journal.add_record(kEarlierPublishedRecord, fields);
  }
}

bool Publisher::has_replaced_file(RunJournal& journal) {
  std::map<std::string, RunJournal::Fields> latest_records;
  for (const RunJournal::Fields& fields : journal.list_records(kPublishedRecord))
    latest_records[fields[0]] = fields;
  return std::ranges::any_of(latest_records, [](const auto& entry) {
    const RunJournal::Fields& fields = entry.second;
    return !fields[1].empty() && file_exists(fields[0]) && identify_file(fields[0]) != fields[1];
  });
}

bool Publisher::is_replaceable(const std::string& path) const {
  const auto entry = earlier_files_.find(path);
  return entry != earlier_files_.end() && identify_file(path) == entry->second.identity;
}

bool Publisher::publish_entry(const StagingDirectory& staging, const StagedFile& file,
                              ConflictPolicy policy, Completeness completeness) {
  const std::string operand = "a download from " + staging.get_name() + " to its target path";
  if (file.status.type == FileStatus::Type::directory) {
    const auto result = create_directory(staging.get_target_path(file.name), file.status.mode);
    if (get_error_code(result) != EEXIST) value_or_throw(result, "cannot move", operand);
    return true;
  }
  auto result = publish_file(staging, file, policy, completeness);
  if (get_error_code(result) == EEXIST) return false;
  const auto [path, is_in_place] = value_or_throw(std::move(result), "cannot move", operand);
  const std::string source_path = staging.get_staged_path(file.name);
  if (is_in_place) std::ignore = remove_file(source_path);
  earlier_files_.erase(path);
  published_sources_.insert(source_path);
  // A tool that skips existing files need not download a finished one again.
  const bool is_final =
      completeness == Completeness::finished &&
      (policy == ConflictPolicy::keep_existing || policy == ConflictPolicy::overwrite_if_newer);
  journal_.add_record(kPublishedRecord,
                      {path, is_final ? "" : identify_file(path), is_in_place ? "in-place" : ""});
  return true;
}

OsResult<Publisher::Publication> Publisher::publish_file(const StagingDirectory& staging,
                                                         const StagedFile& file,
                                                         ConflictPolicy policy,
                                                         Completeness completeness) {
  const std::string source_path = staging.get_staged_path(file.name);
  const std::string target_path = staging.get_target_path(file.name);
  if (is_replaceable(target_path))
    return replace_earlier_file(source_path, file.status, target_path, completeness);
  if (policy == ConflictPolicy::rotate_backups) {
    const auto rotated = rotate_backups(target_path, staging.get_backup_count());
    if (!rotated) return std::unexpected{rotated.error()};
  }
  auto result = rename_without_replacing(source_path, target_path).transform([&] {
    return Publication{target_path};
  });
  if (get_error_code(result) != EEXIST) return result;
  if (should_overwrite(staging, file, policy, completeness)) {
    return overwrite_file(source_path, file.status, target_path).transform([&] {
      return Publication{target_path, true};
    });
  }
  const bool adds_number =
      policy == ConflictPolicy::add_number || policy == ConflictPolicy::rotate_backups;
  return adds_number ? move_to_numbered_name(staging, file, completeness) : result;
}

// The earlier file may be complete, so only a complete or a larger file replaces it.
OsResult<Publisher::Publication> Publisher::replace_earlier_file(const std::string& source_path,
                                                                 const FileStatus& status,
                                                                 const std::string& target_path,
                                                                 Completeness completeness) {
  const bool is_larger = status.size > get_file_status(target_path).value_or(FileStatus{}).size;
  if (completeness == Completeness::partial ||
      (completeness == Completeness::unverified && !is_larger)) {
    return make_os_error("rename", EEXIST);
  }
  const bool is_in_place = earlier_files_.at(target_path).is_in_place;
  return (is_in_place ? overwrite_file(source_path, status, target_path)
                      : rename_file(source_path, target_path))
      .transform([&] { return Publication{target_path, is_in_place}; });
}

OsResult<Publisher::Publication> Publisher::move_to_numbered_name(const StagingDirectory& staging,
                                                                  const StagedFile& file,
                                                                  Completeness completeness) {
  // If the tool has numbered the name itself, continue its sequence.
  std::string stem = file.name;
  if (const std::size_t dot_offset = stem.rfind('.');
      dot_offset != std::string::npos && parse_integer<unsigned>(stem.substr(dot_offset + 1))) {
    const std::string prefix = stem.substr(0, dot_offset);
    if (staging.has_placeholder(prefix) ||
        published_sources_.contains(staging.get_staged_path(prefix))) {
      stem = prefix;
    }
  }
  const std::string source_path = staging.get_staged_path(file.name);
  for (std::uint64_t number = 1;; ++number) {
    const std::string path = staging.get_target_path(stem + '.' + std::to_string(number));
    if (is_replaceable(path))
      return replace_earlier_file(source_path, file.status, path, completeness);
    const auto result = rename_without_replacing(source_path, path);
    if (get_error_code(result) != EEXIST)
      return result.transform([&path] { return Publication{path}; });
  }
}

}  // namespace retry
