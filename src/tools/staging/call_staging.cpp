#include "tools/staging/call_staging.h"

#include <algorithm>
#include <format>
#include <map>
#include <tuple>
#include <utility>

#include "os/fs/directory.h"
#include "os/fs/path.h"
#include "os/random_bytes.h"

namespace retry {

namespace {

// Its fields are the result of StagingDirectory::to_fields().
constexpr std::string_view kStagingRecord = "staging";

constexpr std::string_view kStagingNamePrefix = ".retry-";
// This bounds the time that staging takes if the tool may test for any name.
constexpr std::size_t kMaxVisibleEntryCount = 1000;

// Returns true if the tool may treat an existing file as a finished download.
bool trusts_existing_files(ConflictPolicy policy) {
  return policy == ConflictPolicy::keep_existing || policy == ConflictPolicy::overwrite_if_newer ||
         policy == ConflictPolicy::rotate_backups;
}

bool may_overwrite(ConflictPolicy policy) {
  return policy == ConflictPolicy::fail || policy == ConflictPolicy::overwrite ||
         policy == ConflictPolicy::overwrite_if_newer;
}

bool is_directory(const StagedFile& file) {
  return file.status.type == FileStatus::Type::directory;
}

}  // namespace

CallStaging::CallStaging(const ToolCall& call, RunJournal& journal)
    : program_(call.program), context_(call.context), journal_(journal), publisher_(journal) {}

const StagingDirectory* CallStaging::add_directory(
    const StagingRequest& request, const std::vector<ExpectedName>& expected_names) {
  const auto random_value = get_random_value<std::uint64_t>();
  if (!random_value || program_.runs_as_other_user || program_.changes_directory) return nullptr;
  auto staging = StagingDirectory::plan_directory(
      request, std::format("{}{:016x}", kStagingNamePrefix, *random_value));
  if (!staging) return nullptr;

  ExistingFiles existing_files;
  if (!add_visible_files(*staging, request, expected_names, existing_files)) return nullptr;
  const auto is_file = [](const auto& entry) {
    return entry.second.type == FileStatus::Type::regular;
  };
  if (request.requires_absent_files && std::ranges::any_of(existing_files, is_file)) {
    // Without staging, the tool would also find the files of an earlier attempt.
    if (!publisher_.has_earlier_files()) return nullptr;
    existing_files.clear();
  }
  // retry can rename a file that belongs to root, but cannot write it or empty root's directory.
  const bool may_write_existing_file = !existing_files.empty() && may_overwrite(request.policy);
  if (program_.gains_privileges && (may_write_existing_file || staging->is_target_missing()))
    return nullptr;

  if (!staging->create(existing_files)) return nullptr;
  journal_.add_record(kStagingRecord, staging->to_fields());
  return &directories_.emplace_back(*std::move(staging));
}

bool CallStaging::add_visible_files(const StagingDirectory& staging, const StagingRequest& request,
                                    const std::vector<ExpectedName>& expected_names,
                                    ExistingFiles& files) const {
  if (request.visible_files == VisibleFiles::none) return true;
  if (request.visible_files != VisibleFiles::expected_names) {
    if (add_directory_entries(staging, request.visible_files, "", files)) return true;
    // Numbering can be corrected when the files are published.
    if (request.policy != ConflictPolicy::add_number || request.requires_absent_files) return false;
    files.clear();
  }
  return std::ranges::all_of(expected_names, [&](const ExpectedName& name) {
    return add_expected_files(staging, name, files);
  });
}

bool CallStaging::add_expected_files(const StagingDirectory& staging,
                                     const ExpectedName& expected_name,
                                     ExistingFiles& files) const {
  const auto& [stem, extension, separator] = expected_name;
  std::string name = stem + extension;
  for (std::uint64_t number = 1; !stem.empty(); ++number) {
    if (!get_link_status(staging.get_requested_path(name))) break;
    if (!add_existing_file(staging, name, files)) return false;
    name = std::format("{}{}{}{}", stem, separator, number, extension);
    if (staging.get_policy() != ConflictPolicy::add_number || files.contains(name)) break;
  }
  return true;
}

bool CallStaging::add_directory_entries(const StagingDirectory& staging, VisibleFiles visible_files,
                                        const std::string& prefix, ExistingFiles& files) const {
  const auto entries = list_directory(staging.get_requested_path(prefix), kMaxVisibleEntryCount);
  if (!entries) return entries.error().code == ENOENT;
  return std::ranges::all_of(*entries, [&](const std::string& entry) {
    if (entry.starts_with(kStagingNamePrefix)) return true;
    const std::string name = prefix + entry;
    if (!add_existing_file(staging, name, files) || files.size() > kMaxVisibleEntryCount)
      return false;
    const bool is_directory =
        files.contains(name) && files[name].type == FileStatus::Type::directory;
    return !is_directory || visible_files != VisibleFiles::whole_tree ||
           add_directory_entries(staging, visible_files, name + '/', files);
  });
}

bool CallStaging::add_existing_file(const StagingDirectory& staging, const std::string& name,
                                    ExistingFiles& files) const {
  const std::string path = staging.get_requested_path(name);
  const FileStatus status = get_file_status(path).value_or(FileStatus{});
  if (!publisher_.is_replaceable(path)) files[name] = status;
  // The tool itself must report a file that it cannot overwrite.
  return status.type == FileStatus::Type::directory ||
         (status.type == FileStatus::Type::regular &&
          (!may_overwrite(staging.get_policy()) || check_writable(path)));
}

void CallStaging::remove_directories() {
  for (const StagingDirectory& staging : std::exchange(directories_, {})) staging.remove();
}

bool CallStaging::publish_files(std::optional<ConflictPolicy> policy_override) {
  bool has_conflict = false;
  for (const StagingDirectory& staging : directories_) {
    const ConflictPolicy policy = policy_override.value_or(staging.get_policy());
    for (const StagedFile& file : staging.list_entries()) {
      const bool is_published =
          publisher_.publish_entry(staging, file, policy, Completeness::complete);
      has_conflict = has_conflict || (!is_published && policy == ConflictPolicy::fail);
    }
    staging.remove();
  }
  return !has_conflict;
}

void CallStaging::publish_after_failure(const FailureEvidence& evidence) {
  std::vector<std::uint64_t> complete_sizes =
      evidence.complete_sizes.value_or(std::vector<std::uint64_t>{});
  std::vector<std::uint64_t> sizes;
  for (const StagingDirectory& staging : directories_) {
    for (const StagedFile& file : staging.list_entries()) {
      if (!is_directory(file)) sizes.push_back(file.status.size);
    }
  }
  std::ranges::sort(complete_sizes);
  std::ranges::sort(sizes);
  // No file exceeds its own complete size, so equal lists prove that every file is complete.
  const Completeness completeness = evidence.complete_sizes && sizes == complete_sizes
                                        ? Completeness::finished
                                        : Completeness::unverified;
  const auto is_partial = [&](const StagedFile& file) {
    return !is_directory(file) &&
           (evidence.complete_sizes ? !std::ranges::binary_search(complete_sizes, file.status.size)
                                    : evidence.is_single_transfer);
  };

  for (const StagingDirectory& staging : directories_) {
    bool has_partial_file = false;
    for (const StagedFile& file : staging.list_entries()) {
      if (is_partial(file)) {
        has_partial_file = true;
      } else if (!sizes.empty() &&
                 !publisher_.publish_entry(staging, file, staging.get_policy(), completeness)) {
        std::ignore = remove_file(staging.get_staged_path(file.name));
      }
    }
    if (!has_partial_file || context_ != CallContext::direct) staging.remove();
  }
}

void discard_partial_files(RunJournal& journal) {
  for (const RunJournal::Fields& fields : journal.remove_records(kStagingRecord)) {
    StagingDirectory::from_fields(fields).remove();
  }
}

void publish_partial_files(RunJournal& journal) {
  Publisher publisher(journal);
  for (const RunJournal::Fields& fields : journal.remove_records(kStagingRecord)) {
    const StagingDirectory staging = StagingDirectory::from_fields(fields);
    // The next run must not mistake a partial file for a finished download.
    if (!trusts_existing_files(staging.get_policy())) {
      for (const StagedFile& file : staging.list_entries()) {
        publisher.publish_entry(staging, file, staging.get_policy(), Completeness::partial);
      }
    }
    staging.remove();
  }
}

}  // namespace retry
