#include "io/output/writer.h"

#include <cassert>

#include "os/fs/file.h"
#include "util/error.h"

namespace retry {

namespace {

// A write to a regular file never blocks, so flush() must yield for signals to be handled.
constexpr int kMaxWritesPerIteration = 16;

}  // namespace

void Writer::write(std::string_view bytes) {
  total_size_ += bytes.size();
  if (error_code_ == 0 && !has_pending_output() && !bytes.empty()) {
    const IoResult written = target_.write(bytes);
    bytes.remove_prefix(written.value_or(0));
    if (has_failed(written)) set_error(written.error().code);
  }
  if (bytes.empty()) return;
  if (error_code_ == 0) {
    (next_spools_.empty() ? queue_ : next_spools_.back()).append(bytes);
  } else {
    has_lost_data_ = true;
  }
}

void Writer::write(Spool spool) {
  total_size_ += spool.size();
  if (has_pending_output()) {
    if (spool.size() > 0) next_spools_.push_back(std::move(spool));
    return;
  }
  queue_ = std::move(spool);
  queue_offset_ = 0;
  if (error_code_ == 0) {
    flush();
  } else {
    set_error(error_code_);
  }
}

std::size_t Writer::tee_from_pipe(int pipe, std::size_t max_size) {
  if (target_.get_kind() != FileKind::pipe || has_pending_output() || error_code_ != 0 ||
      max_size < kMinSpliceBytes) {
    return 0;
  }
  grow_target_pipe(max_size);
  const std::size_t size = tee_pipe(pipe, get_fd(), max_size).value_or(0);
  total_size_ += size;
  return size;
}

void Writer::set_error(int error_code) {
  assert(error_code != 0);
  if (error_code_ == 0) error_code_ = error_code;
  has_lost_data_ = has_lost_data_ || has_pending_output();
  next_spools_.clear();
  advance_to_next_spool();
}

void Writer::register_events(Poller& poller) const {
  if (has_pending_output()) poller.add_descriptor(get_fd(), PollEvent::writable);
}

bool Writer::handle_events(const Poller& poller) {
  if (!has_pending_output() || !poller.get_readiness(get_fd())) return false;
  flush();
  return true;
}

void Writer::flush() try {
  const bool is_pipe = target_.get_kind() == FileKind::pipe;
  if (is_pipe) grow_target_pipe(queue_.size());
  const bool preserves_holes =
      target_.get_kind() == FileKind::regular && !value_or_throw(is_append_mode(get_fd()));

  for (int count = 0; count < kMaxWritesPerIteration && has_pending_output(); ++count) {
    if (const std::uint64_t hole_size = preserves_holes ? queue_.get_hole_size(queue_offset_) : 0;
        hole_size > 0) {
      value_or_throw(seek_by(get_fd(), static_cast<std::int64_t>(hole_size)));
      queue_offset_ += hole_size;
    }
    // A file is not written with sendfile(2), which does not lock the file offset and so could
    // overwrite the data of another writer.
    const auto spliced = is_pipe ? queue_.splice_to_pipe(get_fd(), queue_offset_) : std::nullopt;
    const IoResult written = spliced ? *spliced : target_.write(queue_.read(queue_offset_));
    if (has_failed(written)) set_error(written.error().code);
    if (!written) return;
    queue_offset_ += *written;
    queue_.release_before(queue_offset_);
  }
  if (!has_pending_output()) advance_to_next_spool();
} catch (const Error&) {
  set_error(EIO);  // empties the queue, so that the next iteration does not throw again
  throw;
}

// Frees `queue_`, and replaces it by the first of `next_spools_` if there is one.
void Writer::advance_to_next_spool() {
  queue_offset_ = 0;
  if (next_spools_.empty()) {
    queue_ = Spool{};
  } else {
    queue_ = std::move(next_spools_.front());
    next_spools_.pop_front();
  }
}

// Grows the pipe once, at the first `transfer_size` that would fill its default capacity.
void Writer::grow_target_pipe(std::uint64_t transfer_size) {
  if (transfer_size >= kDefaultPipeBytes && !std::exchange(has_grown_pipe_, true)) {
    grow_pipe(get_fd());
  }
}

}  // namespace retry
