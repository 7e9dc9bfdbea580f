#pragma once

#include <hiredis/hiredis.h>

#include <expected>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "scope/address.h"
#include "scope/redis/transport.h"
#include "util/error.h"

namespace retry {

using RedisReply = std::unique_ptr<redisReply, void (*)(void*)>;

// A blocking, authenticated connection to Redis. Its functions throw an Error that contains neither
// the address nor the password, after which the connection must not be used.
class RedisConnection {
 public:
  explicit RedisConnection(RedisAddress address);

  // Appends a command to the send buffer, which is flushed when a reply is received. `arguments`
  // are length-prefixed, so their contents cannot inject a command.
  void queue_command(const std::vector<std::string_view>& arguments);

  // Returns the next reply, or the address to which a MOVED reply redirects. Throws Error for any
  // other error reply.
  std::expected<RedisReply, RedisAddress> receive_reply_or_redirection();
  // Returns the next reply. Throws Error for an error reply, including a redirection.
  RedisReply receive_reply();

  // Flushes the send buffer, and leaves `reply_count` replies for the next discard_pending_input().
  void send_without_waiting(std::size_t reply_count);

  // Discards the replies that send_without_waiting() left, and any published messages. Returns
  // false if a reply is an error, or if the server has closed the connection, as it does when a
  // client is idle and when it restarts.
  bool discard_pending_input();

  int get_fd() const { return transport_->get_fd(); }

 private:
  void flush();
  // Receives one chunk and passes it to `reader_`.
  void receive_chunk();
  // Returns a suffix for an error message if the server may require TLS, or an empty string.
  std::string format_tls_hint() const;
  // `error_code` is an errno value, or 0 for the end of the stream.
  Error make_connection_error(int error_code) const;

  RedisAddress address_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  std::string send_buffer_;
  std::vector<char> receive_buffer_;
  std::size_t unread_reply_count_ = 0;
  bool has_received_reply_ = false;
};

}  // namespace retry
