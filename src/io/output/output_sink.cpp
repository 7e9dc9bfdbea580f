#include "io/output/output_sink.h"

#include <cassert>

#include "os/fs/file.h"

namespace retry {

bool is_commit_due(CommitPolicy policy, RunResult result) {
  if (policy == CommitPolicy::always) return true;
  return result == (policy == CommitPolicy::on_success ? RunResult::success : RunResult::failure);
}

void OutputSink::write(std::string_view bytes) {
  if (Spool* spool = get_spool()) {
    spool->append(bytes);
  } else {
    writer_.write(bytes);
  }
}

Spool* OutputSink::get_spool() {
  const Buffer buffer = get_buffer();
  const auto* spool = std::get_if<Spool*>(&buffer);
  return spool != nullptr ? *spool : nullptr;
}

std::optional<int> OutputSink::get_buffer_fd() {
  const Buffer buffer = get_buffer();
  const auto* file = std::get_if<BufferFile>(&buffer);
  return file != nullptr ? std::optional{file->fd} : std::nullopt;
}

std::uint64_t OutputSink::get_buffered_size() {
  if (const Spool* spool = get_spool()) return spool->size();
  const auto fd = get_buffer_fd();
  return fd ? value_or_throw(get_file_size(*fd)) : 0;
}

std::string_view OutputSink::read_buffered_data(std::uint64_t offset) {
  assert(is_buffered());
  if (const auto fd = get_buffer_fd()) return value_or_throw(read_at(*fd, offset));
  return get_spool()->read(offset);
}

}  // namespace retry
