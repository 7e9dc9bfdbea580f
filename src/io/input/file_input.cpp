#include "io/input/file_input.h"

#include "os/fs/file.h"
#include "os/ipc/pipe.h"

namespace retry {

void FileInput::begin_attempt(AttemptPosition /*position*/, Redirects& redirects) {
  close_replay_pipe();
  reopened_file_.reset();
  is_inherited_ = true;
  if (caller_offset_ == start_offset_) {
    start_offset_ = value_or_throw(get_file_offset(get_source_fd()));
    caller_offset_ = start_offset_;
    return;
  }
  if (holds_lock(get_source_fd())) {
    // Another open file description would lack the lock, or block on it.
    value_or_throw(seek_to(get_source_fd(), start_offset_));
    return;
  }

  is_inherited_ = false;
  reopened_file_ = value_or_empty(reopen_file(get_source_fd()));
  if (reopened_file_) {
    value_or_throw(seek_to(reopened_file_.get(), start_offset_));
    add_redirects(reopened_file_.get(), redirects);
  } else {
    open_replay_pipe(start_offset_, redirects);
  }
}

void FileInput::end_attempt() {
  if (is_inherited_) {
    const std::uint64_t offset = value_or_throw(get_file_offset(get_source_fd()));
    if (caller_offset_ != start_offset_ && offset < caller_offset_) {
      value_or_throw(seek_to(get_source_fd(), caller_offset_));
    } else {
      caller_offset_ = offset;
    }
  }
  if (reopened_file_) {
    advance_source(value_or_throw(get_file_offset(reopened_file_.get())));
    if (holds_lock(reopened_file_.get())) {
      throw Error{"the command's lock on " + get_name() +
                  " cannot be transferred to the caller; use --stdin inherit"};
    }
  }
  Input::end_attempt();
}

void FileInput::advance_source(std::uint64_t position) {
  if (position == start_offset_) return;
  if (value_or_throw(get_file_offset(get_source_fd())) != caller_offset_) {
    throw make_concurrent_reader_error();
  }
  if (position <= caller_offset_) return;
  caller_offset_ = position;
  value_or_throw(seek_to(get_source_fd(), position));
}

// Reads until end of file and ignores st_size, which is wrong for a file in /proc or a growing
// file.
IoResult FileInput::fill_pipe(int pipe, std::uint64_t position) {
  return write_some(pipe, value_or_throw(read_at(get_source_fd(), position, kDefaultPipeBytes),
                                         "cannot read", get_name()));
}

}  // namespace retry
