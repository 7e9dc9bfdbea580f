#include "io/output/file_sink.h"

#include <algorithm>
#include <cassert>

#include "os/fs/file.h"
#include "os/fs/path.h"
#include "os/fs/temporary_file.h"
#include "os/process/file_relay.h"

namespace retry {

namespace {

constexpr unsigned kOwnerReadWriteMode = 0600;

// A buffer file uses space that the output needs anyway, so only an explicit `limit` applies to it.
std::optional<RetryBlocker> check_file_size_limit(int fd, SpoolLimit limit) {
  if (!limit || value_or_throw(get_file_size(fd)) <= *limit) return std::nullopt;
  return RetryBlocker{RetryBlocker::Cause::spool_limit_exceeded, kStdout, *limit};
}

OsResult<> check_file_can_grow(int fd) {
  return check_free_space(fd, value_or_throw(get_file_size(fd)));
}

}  // namespace

AtomicFileSink::AtomicFileSink(Writer& writer, OutputFile& file, SpoolLimit limit)
    : OutputSink(writer), file_(file), limit_(limit) {
  assert(file.is_atomic());
}

std::optional<RetryBlocker> AtomicFileSink::get_retry_blocker() const {
  return is_committed_ ? std::nullopt : check_file_size_limit(file_.get_fd(), limit_);
}

OsResult<> AtomicFileSink::check_buffer_space() const {
  return check_file_can_grow(file_.get_fd());
}

// Prefers the target's own directory, where any data that would fit in the target fits too.
FileDescriptor create_staging_file(int target_fd) {
  const auto target_path = follow_symlink(get_descriptor_path(target_fd));
  if (!target_path) return {};
  if (auto file = create_unnamed_file(get_parent_directory(*target_path))) return *std::move(file);

  const std::uint64_t required_bytes =
      std::min(stat_file_system(target_fd).free_bytes, kDefaultSpoolLimit) / 2;
  for (const std::string& directory : list_temporary_directories()) {
    auto file = create_unnamed_file(directory);
    if (file && stat_file_system(file->get()).free_bytes >= required_bytes) return *std::move(file);
  }
  return {};
}

StagedFileSink::StagedFileSink(Writer& writer, FileDescriptor staging_file, SpoolLimit limit,
                               CommitPolicy policy, std::function<void()> prepare_target)
    : OutputSink(writer),
      staging_file_(std::move(staging_file)),
      limit_(limit),
      policy_(policy),
      prepare_target_(std::move(prepare_target)),
      initial_mode_(value_or_throw(get_file_mode(writer.get_fd())) | kOwnerReadWriteMode) {
  assert(staging_file_);
  // The file has no name, so the target's mode does not expose it to other users.
  set_file_mode(staging_file_.get(), initial_mode_);
}

OutputSink::Buffer StagedFileSink::get_buffer() {
  return staging_file_ ? Buffer{BufferFile{staging_file_.get()}} : Buffer{};
}

void StagedFileSink::commit(RunResult result) {
  if (result == RunResult::unknown || !is_commit_due(policy_, result)) return;
  prepare_target_();
  // Apply a chmod of the command's, which may have made its stdout private.
  if (const unsigned mode = value_or_throw(get_file_mode(staging_file_.get()));
      mode != initial_mode_) {
    set_file_mode(get_writer().get_fd(), mode);
    set_file_mode(staging_file_.get(), initial_mode_);
  }
  Spool contents = Spool::create_from_file(staging_file_.get());
  committed_size_ = contents.size();
  get_writer().write(std::move(contents));
}

std::optional<RetryBlocker> StagedFileSink::get_retry_blocker() const {
  return committed_size_ ? std::nullopt : check_file_size_limit(staging_file_.get(), limit_);
}

OsResult<> StagedFileSink::check_buffer_space() const {
  // On the target's own file system, the bare command would have run out of space too.
  const auto staging_device = value_or_throw(stat_file(staging_file_.get())).device;
  if (staging_device == value_or_throw(stat_file(get_writer().get_fd())).device) return {};
  return check_file_can_grow(staging_file_.get());
}

OsResult<> StagedFileSink::finish_commit() {
  if (!committed_size_ || get_writer().get_error_code() != 0) return {};
  const int target_fd = get_writer().get_fd();
  const std::uint64_t offset = value_or_throw(get_file_offset(staging_file_.get()));
  const std::uint64_t size = value_or_throw(get_file_size(staging_file_.get()));
  const auto forwarded = forward_file_tail(std::move(staging_file_), *committed_size_, target_fd);
  // Reproduce a seek past the end. A seek backwards is not reproduced, because the caller's next
  // write would overwrite the output.
  if (!forwarded || offset <= size) return forwarded;
  return seek_by(target_fd, static_cast<std::int64_t>(offset - size));
}

}  // namespace retry
