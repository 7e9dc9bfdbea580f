// Usage: delay_proxy PORT SERVER_PORT MILLISECONDS
//
// Forwards loopback connections from PORT to SERVER_PORT with a round-trip time of MILLISECONDS.
// Prints "ready" once it listens, and the round trip count of each connection when it closes.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <cstdio>
#include <map>
#include <memory>

#include "os/ipc/socket.h"
#include "os/poller.h"
#include "util/error.h"

namespace retry {
namespace {

// A client's socket and the corresponding socket to the server.
struct Connection {
  ~Connection() { std::printf("%d\n", round_trip_count); }

  FileDescriptor client;
  FileDescriptor server;
  Instant established_time;  // when the simulated handshake, which takes one round trip, completes
  int round_trip_count = 0;
  bool is_reply_pending = false;
};

// Data that is queued for `destination_fd`.
struct Packet {
  std::shared_ptr<Connection> connection;
  int destination_fd;
  std::string bytes;  // empty for end of stream
};

FileDescriptor create_listener(std::uint16_t port) {
  FileDescriptor socket{::socket(AF_INET, SOCK_STREAM, 0)};
  const int enabled = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled);
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw Error{"cannot listen on port", std::to_string(port), errno};
  }
  return socket;
}

// A TCP proxy that delays each packet by half of `round_trip_time`.
class Proxy {
 public:
  Proxy(std::uint16_t port, std::uint16_t server_port, std::chrono::microseconds round_trip_time)
      : listener_(create_listener(port)),
        server_port_(server_port),
        one_way_delay_(round_trip_time / 2) {
    register_fd(listener_.get());
  }

  void run_once() {
    poller_.clear();
    poller_.add_descriptor(epoll_fd_.get(), PollEvent::readable);
    if (!pending_packets_.empty()) poller_.add_deadline(pending_packets_.begin()->first);
    poller_.wait().value();

    std::array<epoll_event, 256> events{};
    const int event_count = ::epoll_wait(epoll_fd_.get(), events.data(), events.size(), 0);
    for (int index = 0; index < event_count; ++index) {
      const int fd = events.at(static_cast<std::size_t>(index)).data.fd;
      if (fd == listener_.get()) {
        accept_connection();
      } else {
        receive_packet(fd);
      }
    }
    while (!pending_packets_.empty() && pending_packets_.begin()->first <= Clock::now()) {
      send_packet(pending_packets_.extract(pending_packets_.begin()).mapped());
    }
  }

 private:
  void register_fd(int fd) {
    epoll_event event{EPOLLIN, {.fd = fd}};
    ::epoll_ctl(epoll_fd_.get(), EPOLL_CTL_ADD, fd, &event);
  }

  void accept_connection() {
    const auto connection = std::make_shared<Connection>();
    connection->client = FileDescriptor{::accept(listener_.get(), nullptr, nullptr)};
    connection->server =
        connect_to_host("127.0.0.1", server_port_, std::chrono::minutes{1}).value();
    connection->established_time = Clock::now() + 2 * one_way_delay_;
    for (const int fd : {connection->client.get(), connection->server.get()}) {
      connections_[fd] = connection;
      register_fd(fd);
    }
  }

  void receive_packet(int fd) {
    const auto connection = connections_.at(fd);
    const bool is_from_client = fd == connection->client.get();
    const std::size_t size = receive_some(fd, buffer_.data(), buffer_.size()).value_or(0);
    if (size == 0) {
      ::epoll_ctl(epoll_fd_.get(), EPOLL_CTL_DEL, fd, nullptr);
      connections_.erase(fd);
    } else if (!std::exchange(connection->is_reply_pending, is_from_client) && is_from_client) {
      ++connection->round_trip_count;
    }
    const int destination_fd = (is_from_client ? connection->server : connection->client).get();
    pending_packets_.emplace(std::max(Clock::now(), connection->established_time) + one_way_delay_,
                             Packet{connection, destination_fd, {buffer_.data(), size}});
  }

  static void send_packet(const Packet& packet) {
    if (packet.bytes.empty()) ::shutdown(packet.destination_fd, SHUT_WR);
    ::send(packet.destination_fd, packet.bytes.data(), packet.bytes.size(), MSG_NOSIGNAL);
  }

  FileDescriptor listener_;
  std::uint16_t server_port_;
  std::chrono::microseconds one_way_delay_;
  FileDescriptor epoll_fd_{::epoll_create1(0)};
  Poller poller_;
  std::map<int, std::shared_ptr<Connection>> connections_;
  std::multimap<Instant, Packet> pending_packets_;
  std::array<char, 1U << 16U> buffer_{};
};

}  // namespace
}  // namespace retry

int main(int argc, char** argv) try {
  if (argc != 4) throw retry::Error{"usage: delay_proxy PORT SERVER_PORT MILLISECONDS"};
  rlimit fd_limit{};
  ::getrlimit(RLIMIT_NOFILE, &fd_limit);
  fd_limit.rlim_cur = fd_limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &fd_limit);
  const auto parse_port = [](const char* text) {
    return static_cast<std::uint16_t>(std::stoul(text));
  };
  retry::Proxy proxy(parse_port(argv[1]), parse_port(argv[2]),
                     std::chrono::milliseconds{std::stol(argv[3])});
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  std::puts("ready");
  while (true) proxy.run_once();
} catch (const std::exception& error) {
  std::fprintf(stderr, "delay_proxy: %s\n", error.what());
  return 2;
}
