#pragma once

#include <sys/eventfd.h>

#include "os/file_descriptor.h"

namespace retry {

// An eventfd(2), with which another thread wakes an event loop.
class EventFd {
 public:
  // Throws Error if the descriptor cannot be created.
  EventFd()
      : fd_(value_or_throw(adopt_descriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd"))) {
  }

  int get_fd() const { return fd_.get(); }

  // Makes the descriptor readable.
  void notify() const { ::eventfd_write(get_fd(), 1); }

  // Returns true if notify() was called since the previous call.
  bool consume_notification() const {
    eventfd_t count = 0;
    return ::eventfd_read(get_fd(), &count) == 0;
  }

 private:
  FileDescriptor fd_;
};

}  // namespace retry
