#include "io/spool.h"

#include <algorithm>
#include <cassert>

#include "os/environment.h"
#include "os/fs/file.h"
#include "os/fs/temporary_file.h"

namespace retry {

namespace {

constexpr std::size_t kMaxSpoolMemoryBytes = std::size_t{256} << 10U;
constexpr std::uint64_t kTmpfsSpoolLimit = std::uint64_t{256} << 20U;

}  // namespace

Spool Spool::create_from_file(int fd) {
  Spool spool;
  // Reopen the file, because get_hole_size moves the file offset.
  spool.file_ = value_or_throw(reopen_file(fd), "cannot reopen", "the staging file");
  spool.memory_offset_ = value_or_throw(get_file_size(fd));
  spool.released_offset_ = 0;
  return spool;
}

void Spool::append(std::string_view bytes) {
  if (memory_.size() + bytes.size() > kMaxSpoolMemoryBytes ||
      (file_ && bytes.size() >= kDefaultPipeBytes)) {
    spill_memory();
    if (memory_.empty()) write_to_file(bytes);
  }
  memory_.append(bytes);
}

void Spool::append_from_pipe(int pipe, std::size_t size) {
  if (size >= kMinSpliceBytes && (file_ || memory_.size() + size > kMaxSpoolMemoryBytes)) {
    spill_memory();
    if (memory_.empty() && reserve_file_space(size)) {
      const std::size_t spliced = splice_from_pipe(pipe, get_fd(), size).value_or(0);
      memory_offset_ += spliced;
      size -= spliced;
    }
  }
  while (size > 0) {
    const std::string_view bytes = value_or_throw(read_some(pipe, size));
    append(bytes);
    size -= bytes.size();
  }
}

void Spool::release_before(std::uint64_t offset) {
  assert(offset <= size());
  released_offset_ = released_offset_.value_or(0);
  if (offset >= memory_offset_) {
    file_.reset();
    // Erasing moves the remaining bytes, so wait until half of them can be erased.
    if (offset - memory_offset_ < memory_.size() / 2) return;
    memory_.erase(0, offset - memory_offset_);
    memory_offset_ = offset;
    return;
  }

  // A pipe may still reference spliced pages, and punching part of a folio would zero them.
  offset -= offset % (was_spliced_ ? get_max_folio_size() : kMaxSpoolMemoryBytes);
  if (offset <= *released_offset_) return;
  // Some file systems flush a range before they punch it, so do it only if free space is low.
  if (stat_file_system(get_fd()).free_bytes / 4 < memory_offset_) punch_hole(get_fd(), offset);
  released_offset_ = offset;
}

std::string_view Spool::read(std::uint64_t offset, std::uint64_t max_size) const {
  if (offset >= memory_offset_) {
    return std::string_view{memory_}.substr(offset - memory_offset_, max_size);
  }
  const std::string_view bytes =
      value_or_throw(read_at(get_fd(), offset, std::min(max_size, memory_offset_ - offset)),
                     "cannot read", "the spool file");
  if (bytes.empty()) throw Error{"cannot read", "the spool file", ENODATA};
  return bytes;
}

std::optional<IoResult> Spool::splice_to_pipe(int pipe, std::uint64_t offset) {
  if (offset >= memory_offset_) return std::nullopt;
  was_spliced_ = true;
  const auto max_size = std::min<std::uint64_t>(kBulkPipeBytes, memory_offset_ - offset);
  const IoResult spliced = splice_from_file(get_fd(), offset, pipe, max_size);
  if (spliced.value_or(0) == 0 && !would_block(spliced)) return std::nullopt;
  return spliced;
}

IoResult Spool::write_to_pipe(int pipe, std::uint64_t offset) {
  const auto spliced = splice_to_pipe(pipe, offset);
  return spliced ? *spliced : write_some(pipe, read(offset));
}

std::uint64_t Spool::get_hole_size(std::uint64_t offset) const {
  if (offset >= memory_offset_) return 0;
  return std::min(find_next_data(get_fd(), offset), memory_offset_ - 1) - offset;
}

std::optional<RetryBlocker> Spool::get_retry_blocker(int stream_fd,
                                                     std::uint64_t counted_size) const {
  using enum RetryBlocker::Cause;
  if (write_error_code_ != 0) {
    return RetryBlocker{
        .cause = spool_write_failed, .fd = stream_fd, .error_code = write_error_code_};
  }
  const SpoolLimit limit = limit_ ? limit_ : derived_limit_;
  if (!limit || counted_size <= *limit) return std::nullopt;
  return RetryBlocker{.cause = spool_limit_exceeded, .fd = stream_fd, .spool_limit = *limit};
}

// Creates the file if necessary. Returns false if `size` more bytes must stay in memory, so that
// the file never exceeds the limit.
bool Spool::reserve_file_space(std::size_t size) {
  if (released_offset_ || write_error_code_ != 0) return false;
  if (!file_) {
    auto file = create_spool_file();
    write_error_code_ = get_error_code(file);
    if (!file) return false;
    file_ = *std::move(file);
  }
  if (limit_) return memory_offset_ + size <= *limit_;
  derived_limit_ = compute_default_spool_limit(get_fd(), memory_offset_);
  return memory_offset_ + size <= *derived_limit_;
}

// Removes the written prefix from `bytes`.
void Spool::write_to_file(std::string_view& bytes) {
  while (!bytes.empty() && reserve_file_space(bytes.size())) {
    const IoResult written = write_some(get_fd(), bytes);
    write_error_code_ = get_error_code(written);
    memory_offset_ += written.value_or(0);
    bytes.remove_prefix(written.value_or(0));
  }
}

void Spool::spill_memory() {
  std::string_view unwritten = memory_;
  write_to_file(unwritten);
  memory_.erase(0, memory_.size() - unwritten.size());
}

std::vector<std::string> list_temporary_directories() {
  return {get_environment_variable("TMPDIR").value_or("/var/tmp"), "/var/tmp", "/tmp"};
}

OsResult<FileDescriptor> create_spool_file() {
  OsResult<FileDescriptor> file;
  for (const std::string& directory : list_temporary_directories()) {
    file = create_temporary_file(directory);
    if (file) break;
  }
  return file;
}

// Uses at most half of the available space, because the final destination may be on the same file
// system and other processes write to it too.
std::uint64_t compute_default_spool_limit(int fd, std::uint64_t current_size) {
  const FileSystemInfo file_system = stat_file_system(fd);
  return std::min(file_system.is_tmpfs ? kTmpfsSpoolLimit : kDefaultSpoolLimit,
                  file_system.free_bytes / 2 + current_size / 2);
}

}  // namespace retry
