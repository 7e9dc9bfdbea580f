#pragma once

#include <string_view>

#include "os/ipc/socket.h"

namespace retry {

// A blocking byte stream to a server. This base class sends plaintext over `socket`.
class Transport {
 public:
  explicit Transport(FileDescriptor socket) : socket_(std::move(socket)) {}
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual IoResult send(std::string_view bytes) { return send_some(get_fd(), bytes); }
  // Returns 0 at the end of the stream.
  virtual IoResult receive(char* buffer, std::size_t size) {
    return receive_some(get_fd(), buffer, size);
  }

  int get_fd() const { return socket_.get(); }

 private:
  FileDescriptor socket_;
};

}  // namespace retry
