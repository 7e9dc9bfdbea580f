#include "os/ipc/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#if defined(RETRY_STATIC) && defined(__GLIBC__)
#include <nss.h>
#endif

#include <memory>

namespace retry {

namespace {

// NAT gateways silently drop a connection that has been idle for a few minutes.
constexpr int kKeepAliveIdleSeconds = 60;

// A static program would load any other NSS module from a C library of another version.
void select_built_in_resolvers() {
#if defined(RETRY_STATIC) && defined(__GLIBC__)
  ::__nss_configure_lookup("hosts", "files dns");
#endif
}

template <class Value>
void set_socket_option(const FileDescriptor& socket, int level, int name, const Value& value) {
  ::setsockopt(socket.get(), level, name, &value, sizeof value);
}

// Repeats `call` on EINTR, which a socket with a timeout returns after SIGSTOP and SIGCONT. Reports
// an expired timeout as ETIMEDOUT.
template <class Call>
IoResult repeat_on_interrupt(const char* operation, Call call) {
  IoResult result;
  do {
    result = to_io_result(call(), operation);
  } while (get_error_code(result) == EINTR);
  if (!result && result.error().is_one_of({EAGAIN, EINPROGRESS, EALREADY})) {
    return make_os_error(operation, ETIMEDOUT);
  }
  return result;
}

OsResult<FileDescriptor> connect_to_address(const sockaddr* address, socklen_t size,
                                            std::chrono::seconds timeout) {
  auto socket =
      adopt_descriptor(::socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  if (!socket) return socket;
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    set_socket_option(*socket, SOL_SOCKET, option, timeval{timeout.count(), 0});
  }
  const IoResult connected =
      repeat_on_interrupt("connect", [&] { return ::connect(socket->get(), address, size); });
  if (!connected) return std::unexpected{connected.error()};
  return socket;
}

}  // namespace

OsResult<FileDescriptor> connect_to_host(const std::string& host, std::uint16_t port,
                                         std::chrono::seconds timeout) {
  select_built_in_resolvers();
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* addresses = nullptr;
  OsResult<FileDescriptor> socket = make_os_error("getaddrinfo", kHostNotFound);
  if (::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &addresses) != 0) {
    return socket;
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(addresses, ::freeaddrinfo);

  for (const addrinfo* entry = addresses; entry != nullptr && !socket; entry = entry->ai_next) {
    socket = connect_to_address(entry->ai_addr, entry->ai_addrlen, timeout);
  }
  if (socket) {
    set_socket_option(*socket, IPPROTO_TCP, TCP_NODELAY, 1);
    set_socket_option(*socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_socket_option(*socket, IPPROTO_TCP, TCP_KEEPIDLE, kKeepAliveIdleSeconds);
  }
  return socket;
}

OsResult<FileDescriptor> connect_to_path(const std::string& path, std::chrono::seconds timeout) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.copy(address.sun_path, sizeof address.sun_path) == sizeof address.sun_path) {
    return make_os_error("connect", ENAMETOOLONG);
  }
  return connect_to_address(reinterpret_cast<const sockaddr*>(&address), sizeof address, timeout);
}

IoResult send_some(int socket, std::string_view bytes) {
  return repeat_on_interrupt(
      "send", [&] { return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
}

IoResult receive_some(int socket, char* buffer, std::size_t size) {
  return repeat_on_interrupt("recv", [&] { return ::recv(socket, buffer, size, 0); });
}

std::string parse_ip_address(const std::string& host) {
  std::string bytes(sizeof(in6_addr), '\0');
  if (::inet_pton(AF_INET6, host.c_str(), bytes.data()) == 1) return bytes;
  bytes.resize(::inet_pton(AF_INET, host.c_str(), bytes.data()) == 1 ? sizeof(in_addr) : 0);
  return bytes;
}

}  // namespace retry
