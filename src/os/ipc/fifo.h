#pragma once

#include <future>
#include <optional>
#include <string>

#include "os/file_descriptor.h"

namespace retry {

// A FIFO that its owner keeps open. Other processes, also in other containers, use it to test
// whether the owner is alive and to wake the owner. The destructor removes it.
class LivenessFifo {
 public:
  static OsResult<LivenessFifo> create(const std::string& path);

  LivenessFifo(LivenessFifo&&) = default;
  ~LivenessFifo();

  // Discards pending notifications. Returns a descriptor that the next notify_owner makes readable.
  int reset_notifications() const;

  static void notify_owner(const std::string& path);

  // Returns std::nullopt if the FIFO at `path` does not exist or cannot be opened.
  static std::optional<bool> has_owner(const std::string& path);

 private:
  LivenessFifo(std::string path, FileDescriptor fifo)
      : path_(std::move(path)), fifo_(std::move(fifo)) {}

  std::string path_;
  FileDescriptor fifo_;
};

// Creates the FIFO `path` if necessary. Returns a descriptor that reports a hangup after any
// process calls notify_through_fifo.
OsResult<FileDescriptor> listen_on_fifo(const std::string& path);

// Opens and closes `path` for writing, which signals a hangup to every reader. This wakes any
// number of processes, whereas inotify allows 128 instances for each user by default.
void notify_through_fifo(const std::string& path);

// Opens the FIFO `path` for writing on another thread, which blocks until there is a reader. That
// thread then sends SIGCHLD to this process to wake the event loop.
std::future<OsResult<FileDescriptor>> open_fifo_async(const std::string& path);

}  // namespace retry
