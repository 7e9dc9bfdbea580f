#include "io/input/pipe_input.h"

namespace retry {

void PipeInput::begin_attempt(AttemptPosition position, Redirects& redirects) {
  close_replay_pipe();
  is_replay_disabled_ = position == AttemptPosition::last;
  has_grown_pipes_ = false;
  if (consumed_size_ == 0 && !is_source_at_eof_) {
    // Nothing has to be replayed, so the last attempt can inherit the source.
    if (position == AttemptPosition::last) return;
    if (const auto result = extend_window(); !result) {
      const OsError& error = result.error();
      if (!peeker_.is_unsupported_error(error)) throw Error{"cannot read", get_name(), error.code};
      is_source_at_eof_ = is_pipe_at_eof(get_source_fd());
      if (!is_source_at_eof_) tee_error_code_ = error.code;
      return;
    }
  }
  open_replay_pipe(0, redirects);
}

std::optional<RetryBlocker> PipeInput::get_retry_blocker() const {
  if (is_replay_disabled_) return std::nullopt;
  if (tee_error_code_ == 0) return spool_.get_retry_blocker(get_source_fd(), consumed_size_);
  return RetryBlocker{.cause = RetryBlocker::Cause::tee_unavailable,
                      .fd = get_source_fd(),
                      .error_code = tee_error_code_};
}

void PipeInput::advance_source(std::uint64_t position) {
  while (consumed_size_ < position) {
    const std::size_t max_size = position - consumed_size_;
    // The first comparison avoids consuming another reader's data. Only the second is free of
    // races.
    if (!matches_spool(consumed_size_, value_or_throw(peeker_.peek_prefix(max_size)))) {
      throw make_concurrent_reader_error();
    }
    const auto consumed = peeker_.consume(max_size);
    if (!consumed) throw Error{"cannot read", get_name(), consumed.error().code};
    if (consumed->size == 0 || !matches_spool(consumed_size_, consumed->prefix)) {
      throw make_concurrent_reader_error();
    }
    consumed_size_ += consumed->size;
  }
  if (is_replay_disabled_) spool_.release_before(position);
}

IoResult PipeInput::fill_pipe(int pipe, std::uint64_t position) {
  if (consumed_size_ >= kDefaultPipeBytes && !std::exchange(has_grown_pipes_, true)) {
    grow_pipe(pipe);
    peeker_.grow_pipes();
  }
  // A read error is fatal. Reporting it as end of file would make a truncated upload look complete.
  if (position == spool_.size()) {
    if (const auto result = extend_window(); !result) {
      throw Error{"cannot read", get_name(), result.error().code};
    }
  }
  if (position < spool_.size()) return spool_.write_to_pipe(pipe, position);
  if (is_source_at_eof_) return 0;
  return make_os_error("read", EAGAIN, get_source_fd());
}

std::vector<int> PipeInput::list_descriptors() const {
  std::vector<int> descriptors = peeker_.list_descriptors();
  descriptors.push_back(spool_.get_fd());
  return descriptors;
}

// Appends new data from the source to the spool. Each peek copies the whole window again, so this
// does nothing until the source holds at least 1.5 times the window.
OsResult<> PipeInput::extend_window() {
  if (is_source_at_eof_) return {};
  const std::size_t window_size = spool_.size() - consumed_size_;
  if (window_size > 0) {
    const IoResult queued_size = count_unread_bytes(get_source_fd());
    if (!queued_size) return std::unexpected{queued_size.error()};
    if (*queued_size < window_size + window_size / 2) return {};
  }

  const auto peeked = peeker_.peek(window_size);
  if (get_error_code(peeked) == EAGAIN) return {};
  if (!peeked) return std::unexpected{peeked.error()};
  if (peeked->pipe) {
    spool_.append_from_pipe(*peeked->pipe, peeked->size);
  } else {
    spool_.append(peeked->bytes);
  }
  is_source_at_eof_ = window_size == 0 && peeked->size == 0;
  return {};
}

// Returns true if the spool contains `bytes` at `position`.
bool PipeInput::matches_spool(std::uint64_t position, std::string_view bytes) const {
  while (!bytes.empty()) {
    const std::string_view spooled = spool_.read(position, bytes.size());
    if (!bytes.starts_with(spooled)) return false;
    position += spooled.size();
    bytes.remove_prefix(spooled.size());
  }
  return true;
}

}  // namespace retry
