#include "os/ipc/fifo.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <memory>
#include <tuple>

#include "os/fs/path.h"
#include "os/process/signals.h"

namespace retry {

namespace {

// Fails with ENXIO if the FIFO has no reader.
OsResult<FileDescriptor> open_fifo_writer(const std::string& path) {
  return open_file(path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW);
}

OsResult<FileDescriptor> open_or_create_fifo(const std::string& path, int access_mode) {
  ::mkfifo(path.c_str(), 0600);
  return open_file(path, access_mode | O_NONBLOCK | O_NOFOLLOW);
}

}  // namespace

OsResult<LivenessFifo> LivenessFifo::create(const std::string& path) {
  return open_or_create_fifo(path, O_RDWR).transform([&path](FileDescriptor fifo) {
    return LivenessFifo{path, std::move(fifo)};
  });
}

LivenessFifo::~LivenessFifo() {
  if (fifo_) ::unlink(path_.c_str());
}

int LivenessFifo::reset_notifications() const {
  std::array<char, 256> buffer{};
  while (::read(fifo_.get(), buffer.data(), buffer.size()) > 0) continue;
  return fifo_.get();
}

void LivenessFifo::notify_owner(const std::string& path) {
  // A write to a full FIFO fails, but then the owner has a notification pending already.
  if (const auto fifo = open_fifo_writer(path)) std::ignore = write_some(fifo->get(), "!");
}

std::optional<bool> LivenessFifo::has_owner(const std::string& path) {
  const auto fifo = open_fifo_writer(path);
  if (!fifo && fifo.error().code != ENXIO) return std::nullopt;
  return fifo.has_value();
}

OsResult<FileDescriptor> listen_on_fifo(const std::string& path) {
  return open_or_create_fifo(path, O_RDONLY);
}

void notify_through_fifo(const std::string& path) { std::ignore = open_fifo_writer(path); }

std::future<OsResult<FileDescriptor>> open_fifo_async(const std::string& path) {
  const auto promise = std::make_shared<std::promise<OsResult<FileDescriptor>>>();
  auto future = promise->get_future();
  start_thread([path, promise] {
    promise->set_value(open_file_for_writing(path));
    ::kill(::getpid(), SIGCHLD);
  });
  return future;
}

}  // namespace retry
