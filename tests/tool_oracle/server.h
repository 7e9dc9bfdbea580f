#pragma once

#include <poll.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "differential/syscalls.h"

namespace retry::tool_oracle {

// The resources in /files/. The last is an HTML page that links to the others.
constexpr std::array<std::string_view, 3> kResourceNames{"a.bin", "b.txt", "c"};
constexpr std::size_t kPageResource = 2;

// Every response sets a cookie with this value.
constexpr std::string_view kCookieValue = "secret-cookie-value";
// The Last-Modified time of the current version of every resource: 2020-01-01.
constexpr std::time_t kLastModifiedTime = 1'577'836'800;

// That of the old version: 2019-12-01.
constexpr std::time_t kOldLastModifiedTime = 1'575'158'400;

// The value is the second character of each line of a body. Nothing else in a body differs.
enum class Version : char { old = '%', current = '@' };

enum class Fault {
  none,
  truncated,              // The server closes the connection after 40% of the body.
  truncated_old_version,  // The same, and the resource changes afterwards.
  stall,                  // The server sends 40% of the body and keeps the connection open.
  unavailable,            // 503
  not_found,              // 404
};

// The behavior of the server during one run. It always honors conditional requests.
struct ServerScript {
  std::size_t faulty_resource = 0;
  // Applied in order to the responses for `faulty_resource`. A fault that interrupts a body stays
  // pending until a response has one.
  std::vector<Fault> faults;
  bool repeats_last_fault = false;
  bool is_chunked = false;
  bool interrupts_chunk = false;  // A chunked body is interrupted within a chunk, not after one.
  bool has_redirect = false;
  bool has_content_disposition = false;
  bool supports_ranges = true;
  std::size_t line_count = 300;
};

// A request for a resource, and its response. Redirects are not recorded.
struct Exchange {
  std::size_t resource = 0;
  std::string method;
  int http_status = 0;
  Fault fault = Fault::none;
};

// Returns line `line_index` of a body, such as "a@000017\n".
std::string format_body_line(std::size_t resource, Version version, std::size_t line_index);
const std::string& get_body(const ServerScript& script, std::size_t resource, Version version);

std::string format_script(const ServerScript& script);
std::string format_exchanges(const std::vector<Exchange>& exchanges);

// An HTTP server on a loopback port. It runs in its owner's poll(2) loop, so its side effects are
// ordered with respect to the requests. Its responses do not depend on the time.
class Server {
 public:
  Server();

  // Returns "http://127.0.0.1:PORT".
  std::string get_origin() const;

  // Closes all connections and starts `script`. Calls `on_first_request` before it responds to the
  // first request for the faulty resource.
  void reset(const ServerScript& script, std::function<void()> on_first_request);
  void append_poll_fds(std::vector<pollfd>& poll_fds) const;
  // Performs all I/O that does not block.
  void handle_events();

  bool has_stalled_connection() const;
  // Returns true if the client of a stalled connection has read every byte that was sent.
  bool is_client_stalled() const;
  void close_stalled_connections();

  const std::vector<Exchange>& get_exchanges() const { return exchanges_; }

 private:
  struct Connection {
    differential::Fd socket;
    std::uint16_t client_port = 0;
    std::string request;
    std::string unsent_bytes;
    bool has_response = false;
    bool is_stalled = false;
  };

  void accept_connections();
  // Returns false if `connection` must be closed.
  bool serve_connection(Connection& connection);
  void create_response(Connection& connection);
  Fault get_pending_fault(std::size_t resource) const;

  differential::Fd listener_;
  std::uint16_t port_ = 0;
  std::list<Connection> connections_;
  ServerScript script_;
  std::function<void()> on_first_request_;
  std::size_t fault_index_ = 0;
  std::vector<Exchange> exchanges_;
};

}  // namespace retry::tool_oracle
