#include "io/output/output_file.h"

#include <format>

#include "os/fs/descriptor_path.h"
#include "os/fs/file.h"
#include "os/fs/path.h"
#include "os/ipc/fifo.h"
#include "os/process/file_relay.h"
#include "util/format.h"

namespace retry {

namespace {

constexpr int kMaxSymlinkDepth = 40;

// Unlike realpath(3), this also follows a dangling link, and stops at a descriptor path.
std::string follow_symlink_chain(std::string path) {
  for (int depth = 0; depth < kMaxSymlinkDepth && !parse_descriptor_path(path); ++depth) {
    auto target = follow_symlink(path);
    if (!target) break;
    path = *std::move(target);
  }
  return path;
}

// Returns FileKind::closed, for which is_same_file() is always false, if stat(2) fails on `path`.
FileInfo identify_file(const std::string& path) { return stat_path(path).value_or(FileInfo{}); }

Error make_same_file_error(const std::string& name, std::string_view other_name) {
  return Error{
      std::format("{} would replace the file of {}; use separate files", name, other_name)};
}

}  // namespace

OutputFile::OutputFile(std::string option, std::string path, Mode mode)
    : option_(std::move(option)),
      path_(std::move(path)),
      target_path_(follow_symlink_chain(path_)),
      mode_(mode),
      initial_fingerprint_(get_file_fingerprint(target_path_)) {
  if (const auto fd = parse_descriptor_path(target_path_)) {
    const auto access_mode = value_or_throw(get_inherited_access_mode(*fd));
    if (!access_mode || access_mode == AccessMode::read) throw make_write_error(EBADF);
    direct_file_ = value_or_throw(duplicate_descriptor(*fd));
    return;
  }

  // Use `path_`, because the text of a /proc link to a pipe is not a usable path.
  const auto info = stat_path(path_);
  const bool exists = get_error_code(info) != ENOENT;
  const FileKind kind = exists ? value_or_write_error(info).kind : FileKind::closed;
  if (exists) value_or_write_error(check_writable(path_));

  if (mode == Mode::replace && (!exists || kind == FileKind::regular)) {
    auto file = AtomicFile::create(target_path_);
    // A writable file in a read-only directory is written in place.
    if (file || !exists || !file.error().is_one_of({EACCES, EPERM, EROFS})) {
      atomic_file_.emplace(value_or_write_error(std::move(file)));
      return;
    }
  }
  if (kind == FileKind::pipe) {
    pending_fifo_ = open_fifo_async(path_);
  } else {
    direct_file_ = value_or_write_error(mode == Mode::append ? open_file_for_appending(path_)
                                                             : open_file_for_writing(path_));
  }
}

bool OutputFile::is_open() {
  if (!pending_fifo_.valid()) return atomic_file_ || direct_file_;
  if (pending_fifo_.wait_for(std::chrono::seconds{0}) != std::future_status::ready) return false;
  direct_file_ = value_or_write_error(pending_fifo_.get());
  return true;
}

void OutputFile::check_distinct_from(const OutputFile& other) const {
  // Compare the directory entries, because neither file needs to exist yet.
  const bool is_same_entry =
      identify_file(get_parent_directory(target_path_))
          .is_same_file(identify_file(get_parent_directory(other.target_path_))) &&
      get_file_name(target_path_) == get_file_name(other.target_path_);
  if (is_atomic() && is_same_entry) throw make_same_file_error(get_display_name(), other.option_);
  check_distinct_from(identify_file(other.path_), other.option_);
}

void OutputFile::check_distinct_from(const FileInfo& other, std::string_view other_name) const {
  if (mode_ == Mode::replace && !is_descriptor_path() && other.kind == FileKind::regular &&
      other.is_same_file(identify_file(path_))) {
    throw make_same_file_error(get_display_name(), other_name);
  }
}

void OutputFile::clear() {
  if (is_atomic()) {
    // Do not truncate the temporary file, because a leftover process may still be writing to it.
    atomic_file_.reset();
    atomic_file_.emplace(value_or_write_error(AtomicFile::create(target_path_)));
  } else if (!is_descriptor_path() &&
             value_or_throw(stat_file(get_fd())).kind == FileKind::regular) {
    value_or_write_error(truncate_file(get_fd()));
  }
}

void OutputFile::commit() {
  if (!atomic_file_) return;
  if (value_or_write_error(atomic_file_->commit()) == AtomicFile::CommitStatus::replaced) return;

  const FileDescriptor target = value_or_write_error(open_file_for_writing(path_));
  value_or_write_error(truncate_file(target.get()));
  value_or_write_error(forward_file_tail(atomic_file_->release_descriptor(), 0, target.get()));
}

bool OutputFile::was_modified_externally() const {
  return !is_descriptor_path() && get_file_fingerprint(target_path_) != initial_fingerprint_;
}

std::string OutputFile::get_display_name() const { return option_ + " " + quote_text(path_); }

Error OutputFile::make_write_error(int error_code) const {
  return Error{"cannot write", get_display_name(), error_code};
}

bool OutputFile::is_descriptor_path() const {
  return parse_descriptor_path(target_path_).has_value();
}

}  // namespace retry
