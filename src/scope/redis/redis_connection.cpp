#include "scope/redis/redis_connection.h"

#include <cassert>
#include <utility>

#include "os/poller.h"
#include "scope/redis/error_reply.h"
#include "scope/redis/tls.h"

namespace retry {
namespace {

// Exceeds kStoreTimeout, so that a slow connection is established for the run's next request.
constexpr std::chrono::seconds kSocketTimeout{5};
// The maximum payload of one TLS record.
constexpr std::size_t kReceiveBufferBytes = std::size_t{16} << 10U;

std::unique_ptr<Transport> open_transport(const RedisAddress& address) {
  if (!address.socket_path.empty()) {
    return std::make_unique<Transport>(value_or_throw(
        connect_to_path(address.socket_path, kSocketTimeout), "cannot connect to", "Redis"));
  }
  auto result = connect_to_host(address.host, address.port, kSocketTimeout);
  if (get_error_code(result) == kHostNotFound) throw Error{"cannot resolve the Redis host"};
  FileDescriptor socket = value_or_throw(std::move(result), "cannot connect to", "Redis");
  if (!address.tls) return std::make_unique<Transport>(std::move(socket));
  return start_tls(std::move(socket), address.host, address.certificate_name.value_or(address.host),
                   *address.tls);
}

}  // namespace

RedisConnection::RedisConnection(RedisAddress address)
    : address_(std::move(address)),
      transport_(open_transport(address_)),
      reader_(::redisReaderCreate(), ::redisReaderFree),
      receive_buffer_(kReceiveBufferBytes) {
  if (!reader_) throw std::bad_alloc{};
  if (address_.password && address_.user.empty()) {
    queue_command({"AUTH", *address_.password});
  } else if (address_.password) {
    queue_command({"AUTH", address_.user, *address_.password});
  }
  if (address_.database != 0) queue_command({"SELECT", std::to_string(address_.database)});
  if (address_.password) receive_reply();
  if (address_.database != 0) receive_reply();
}

void RedisConnection::queue_command(const std::vector<std::string_view>& arguments) {
  assert(!arguments.empty());
  std::vector<const char*> argv;
  std::vector<std::size_t> lengths;
  for (const std::string_view argument : arguments) {
    argv.push_back(argument.empty() ? "" : argument.data());
    lengths.push_back(argument.size());
  }
  char* bytes = nullptr;
  const auto size =
      ::redisFormatCommandArgv(&bytes, static_cast<int>(argv.size()), argv.data(), lengths.data());
  if (size < 0) throw std::bad_alloc{};
  const std::unique_ptr<char, void (*)(char*)> command(bytes, ::redisFreeCommand);
  send_buffer_.append(command.get(), static_cast<std::size_t>(size));
}

std::expected<RedisReply, RedisAddress> RedisConnection::receive_reply_or_redirection() {
  flush();
  void* raw_reply = nullptr;
  while (true) {
    if (::redisReaderGetReply(reader_.get(), &raw_reply) != REDIS_OK) {
      throw Error{"the server does not use the Redis protocol" + format_tls_hint()};
    }
    if (raw_reply != nullptr) break;
    receive_chunk();
  }
  has_received_reply_ = true;
  RedisReply reply(static_cast<redisReply*>(raw_reply), ::freeReplyObject);
  if (reply->type != REDIS_REPLY_ERROR) return reply;

  const std::string_view error_reply{reply->str, reply->len};
  if (!is_redirection(error_reply)) {
    throw Error{format_error_reply(error_reply, address_.password.value_or(""))};
  }
  auto node_address = parse_redirection(address_, error_reply);
  if (!node_address) throw Error{node_address.error()};
  return std::unexpected{*std::move(node_address)};
}

RedisReply RedisConnection::receive_reply() {
  auto reply = receive_reply_or_redirection();
  if (!reply) throw Error{"too many Redis redirections"};
  return *std::move(reply);
}

void RedisConnection::send_without_waiting(std::size_t reply_count) {
  flush();
  unread_reply_count_ += reply_count;
}

bool RedisConnection::discard_pending_input() {
  try {
    for (; unread_reply_count_ > 0; --unread_reply_count_) receive_reply();
  } catch (const Error&) {
    return false;
  }
  while (poll_now(get_fd(), PollEvent::readable)) {
    const IoResult result = transport_->receive(receive_buffer_.data(), receive_buffer_.size());
    if (result.value_or(0) == 0) return false;
  }
  return true;
}

void RedisConnection::flush() {
  for (std::string_view remainder = send_buffer_; !remainder.empty();) {
    const IoResult result = transport_->send(remainder);
    if (!result) throw make_connection_error(result.error().code);
    remainder.remove_prefix(*result);
  }
  send_buffer_.clear();
}

void RedisConnection::receive_chunk() {
  const IoResult result = transport_->receive(receive_buffer_.data(), receive_buffer_.size());
  if (result.value_or(0) == 0) throw make_connection_error(get_error_code(result));
  if (::redisReaderFeed(reader_.get(), receive_buffer_.data(), *result) != REDIS_OK) {
    throw std::bad_alloc{};
  }
}

// A TLS port responds to plaintext by closing the connection or by sending a TLS alert.
std::string RedisConnection::format_tls_hint() const {
  const bool may_need_tls = !has_received_reply_ && !address_.tls && address_.socket_path.empty();
  return may_need_tls ? "; if it requires TLS, use rediss://" : "";
}

Error RedisConnection::make_connection_error(int error_code) const {
  if (error_code == 0 || error_code == EPIPE || error_code == ECONNRESET) {
    return Error{"Redis closed the connection" + format_tls_hint()};
  }
  if (error_code == EPROTO)
    return Error{"Redis aborted the TLS session; it may require ssl_certfile"};
  return Error{"cannot communicate with", "Redis", error_code};
}

}  // namespace retry
