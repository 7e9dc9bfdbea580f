#include "os/ipc/stream_peeker.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>

#include "os/scratch_buffer.h"

namespace retry {

namespace {

// Receives into the scratch buffer without blocking.
OsResult<std::string_view> receive_queued_bytes(int socket, std::size_t max_size, int flags) {
  const auto buffer = get_scratch_buffer();
  const std::size_t size = std::min(max_size, buffer.size());
  return to_io_result(::recv(socket, buffer.data(), size, flags | MSG_DONTWAIT), "recv", socket)
      .transform([buffer](std::size_t count) { return std::string_view{buffer.data(), count}; });
}

}  // namespace

OsResult<StreamPeeker::PeekResult> StreamPeeker::peek(std::size_t skip_size) {
  if (!is_pipe_) {
    auto bytes = receive_queued_bytes(source_fd_, SIZE_MAX, MSG_PEEK);
    if (!bytes) return std::unexpected{bytes.error()};
    bytes->remove_prefix(std::min(skip_size, bytes->size()));
    return PeekResult{.size = bytes->size(), .bytes = *bytes};
  }

  if (!peek_pipe_.read_end) {
    auto pipe = make_pipe();
    if (!pipe) return std::unexpected{pipe.error()};
    peek_pipe_ = *std::move(pipe);
  }
  const IoResult copied = tee_pipe(source_fd_, peek_pipe_.write_end.get(), kBulkPipeBytes);
  if (!copied) return std::unexpected{copied.error()};
  const std::size_t skipped = std::min(skip_size, *copied);
  return discard_peeked_bytes(skipped).transform(
      [&] { return PeekResult{.size = *copied - skipped, .pipe = peek_pipe_.read_end.get()}; });
}

OsResult<std::string> StreamPeeker::peek_prefix(std::size_t max_size) {
  max_size = std::min(max_size, kPageBytes);
  if (!is_pipe_) {
    return std::string{receive_queued_bytes(source_fd_, max_size, MSG_PEEK).value_or("")};
  }
  return read_peeked_bytes(tee_pipe(source_fd_, peek_pipe_.write_end.get(), max_size).value_or(0));
}

OsResult<StreamPeeker::ConsumeResult> StreamPeeker::consume(std::size_t max_size) {
  if (!is_pipe_) {
    const auto bytes = receive_queued_bytes(source_fd_, max_size, 0);
    if (get_error_code(bytes) == EAGAIN) return ConsumeResult{};
    if (!bytes) return std::unexpected{bytes.error()};
    return ConsumeResult{bytes->size(), std::string{bytes->substr(0, kPageBytes)}};
  }

  const IoResult moved = splice_from_pipe(source_fd_, peek_pipe_.write_end.get(), max_size);
  if (has_failed(moved)) {  // a sandbox may deny splice(2)
    const IoResult queued = count_unread_bytes(source_fd_);
    if (!queued) return std::unexpected{queued.error()};
    if (*queued == 0) return ConsumeResult{};
    return read_some(source_fd_, std::min(max_size, *queued)).transform([](std::string_view bytes) {
      return ConsumeResult{bytes.size(), std::string{bytes}};
    });
  }

  const std::size_t size = moved.value_or(0);
  auto prefix = read_peeked_bytes(std::min(size, kPageBytes));
  if (!prefix) return std::unexpected{prefix.error()};
  return discard_peeked_bytes(size - prefix->size()).transform([&] {
    return ConsumeResult{size, *std::move(prefix)};
  });
}

void StreamPeeker::grow_pipes() {
  if (!is_pipe_ || null_device_) return;
  grow_pipe(source_fd_);
  grow_pipe(peek_pipe_.write_end.get());
  null_device_ = value_or_empty(open_file("/dev/null", O_WRONLY));
  if (stat_file(null_device_.get()).value_or(FileInfo{}).kind != FileKind::null) {
    null_device_.reset();
  }
}

bool StreamPeeker::is_unsupported_error(const OsError& error) const {
  return is_pipe_ && error.is_one_of({EPERM, ENOSYS, EINVAL, EACCES});
}

std::vector<int> StreamPeeker::list_descriptors() const {
  return {source_fd_, peek_pipe_.read_end.get(), peek_pipe_.write_end.get(), null_device_.get()};
}

OsResult<std::string> StreamPeeker::read_peeked_bytes(std::size_t size) const {
  if (size == 0) return "";
  return read_some(peek_pipe_.read_end.get(), size).transform([](std::string_view bytes) {
    return std::string{bytes};
  });
}

OsResult<> StreamPeeker::discard_peeked_bytes(std::size_t size) {
  const int pipe = peek_pipe_.read_end.get();
  if (null_device_ && size > 0)
    size -= splice_from_pipe(pipe, null_device_.get(), size).value_or(0);
  while (size > 0) {
    const auto bytes = read_some(pipe, size);
    if (!bytes) return std::unexpected{bytes.error()};
    size -= bytes->size();
  }
  return {};
}

}  // namespace retry
