#include "tool_oracle/server.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>
#include <format>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "util/strings.h"

namespace retry::tool_oracle {
namespace {

using differential::check_syscall;
using differential::Fd;

// Indexed by Fault.
constexpr std::array kFaultNames{"none",  "truncated", "truncated-old-version",
                                 "stall", "503",       "404"};

struct Response {
  int status = 200;
  std::string headers;
  std::string body;
};

// Returns an empty string if `request` has no header `name`, which must be in lowercase.
std::string get_header(std::string_view request, std::string_view name) {
  const std::string_view head = request.substr(0, request.find("\r\n\r\n"));
  const std::size_t offset = to_lowercase(head).find(std::format("\n{}:", name));
  if (offset == std::string::npos) return "";
  const std::string_view value = head.substr(offset + name.size() + 2);
  return std::string(trim_whitespace(value.substr(0, value.find('\r'))));
}

std::size_t parse_leading_number(std::string_view text, std::size_t default_value) {
  std::from_chars(text.data(), text.data() + text.size(), default_value);
  return default_value;
}

bool is_request_complete(std::string_view request) {
  const std::size_t head_size = request.find("\r\n\r\n");
  return head_size != std::string_view::npos &&
         request.size() >=
             head_size + 4 + parse_leading_number(get_header(request, "content-length"), 0);
}

std::time_t parse_http_date(const std::string& text) {
  std::tm fields{};
  return ::strptime(text.c_str(), "%a, %d %b %Y %T", &fields) != nullptr ? ::timegm(&fields) : 0;
}

Response create_error_response(int status) {
  return {status, "Content-Type: text/plain\r\n", std::format("error page {}\n", status)};
}

// Reduces `response` to the byte range `range`, which has the form "bytes=FIRST-[LAST]".
void apply_range(std::string_view range, Response& response) {
  const std::size_t size = response.body.size();
  const std::size_t first = parse_leading_number(range.substr(range.find('=') + 1), 0);
  const std::size_t last =
      std::min(parse_leading_number(range.substr(range.find('-') + 1), size), size - 1);
  if (first > last) {
    response = {416, std::format("Content-Range: bytes */{}\r\n", size), ""};
    return;
  }
  response.status = 206;
  response.headers += std::format("Content-Range: bytes {}-{}/{}\r\n", first, last, size);
  response.body = response.body.substr(first, last - first + 1);
}

Response create_resource_response(const ServerScript& script, std::string_view request,
                                  std::size_t resource, Version version) {
  const bool is_current = version == Version::current;
  const std::string etag = std::format("\"{}-{}\"", resource, is_current ? "current" : "old");
  const std::string date =
      is_current ? "Wed, 01 Jan 2020 00:00:00 GMT" : "Sun, 01 Dec 2019 00:00:00 GMT";
  Response response;
  response.headers = std::format("ETag: {}\r\nLast-Modified: {}\r\n", etag, date);
  const std::string requested_etag = get_header(request, "if-none-match");
  if (requested_etag.empty()
          ? parse_http_date(get_header(request, "if-modified-since")) >= parse_http_date(date)
          : requested_etag == etag) {
    response.status = 304;
    return response;
  }
  response.headers += std::format(
      "Content-Type: {}\r\n", resource == kPageResource ? "text/html" : "application/octet-stream");
  if (script.has_content_disposition) {
    response.headers += std::format("Content-Disposition: attachment; filename=\"named-{}\"\r\n",
                                    kResourceNames.at(resource));
  }
  response.body = get_body(script, resource, version);
  if (!script.supports_ranges) return response;
  response.headers += "Accept-Ranges: bytes\r\n";
  const std::string range = get_header(request, "range");
  const std::string validator = get_header(request, "if-range");
  if (!range.empty() && (validator.empty() || validator == etag || validator == date)) {
    apply_range(range, response);
  }
  return response;
}

std::string_view get_reason_phrase(int status) {
  static const std::map<int, std::string_view> phrases{{200, "OK"},
                                                       {206, "Partial Content"},
                                                       {302, "Found"},
                                                       {304, "Not Modified"},
                                                       {404, "Not Found"},
                                                       {416, "Range Not Satisfiable"},
                                                       {503, "Service Unavailable"}};
  return phrases.at(status);
}

bool interrupts_body(Fault fault) {
  return fault == Fault::truncated || fault == Fault::truncated_old_version ||
         fault == Fault::stall;
}

std::string serialize_response(const ServerScript& script, std::string_view request,
                               const Response& response, Fault fault) {
  const bool is_chunked =
      script.is_chunked && !response.body.empty() && !request.contains(" HTTP/1.0\r\n");
  std::string head = std::format(
      "HTTP/1.1 {} {}\r\nConnection: close\r\nSet-Cookie: session={}; Path=/\r\n{}",
      response.status, get_reason_phrase(response.status), kCookieValue, response.headers);
  if (is_chunked) {
    head += "Transfer-Encoding: chunked\r\n";
  } else if (response.status != 304) {
    head += std::format("Content-Length: {}\r\n", response.body.size());
  }
  head += "\r\n";
  if (request.starts_with("HEAD ")) return head;
  const std::string_view body = response.body;
  const std::string_view prefix = body.substr(0, body.size() * 2 / 5);
  if (!is_chunked) return head.append(interrupts_body(fault) ? prefix : body);
  if (!interrupts_body(fault))
    return std::format("{}{:x}\r\n{}\r\n0\r\n\r\n", head, body.size(), body);
  // An empty chunk would terminate the body.
  if (script.interrupts_chunk || prefix.empty())
    return std::format("{}{:x}\r\n{}", head, body.size(), prefix);
  return std::format("{}{:x}\r\n{}\r\n", head, prefix.size(), prefix);
}

// Returns the resource whose path is `prefix` followed by its name.
std::optional<std::size_t> find_resource(std::string_view path, std::string_view prefix) {
  if (!path.starts_with(prefix)) return std::nullopt;
  const auto name = std::ranges::find(kResourceNames, path.substr(prefix.size()));
  if (name == kResourceNames.end()) return std::nullopt;
  return static_cast<std::size_t>(name - kResourceNames.begin());
}

}  // namespace

std::string format_body_line(std::size_t resource, Version version, std::size_t line_index) {
  return std::format("{}{}{:06}\n", kResourceNames.at(resource).front(),
                     std::to_underlying(version), line_index);
}

const std::string& get_body(const ServerScript& script, std::size_t resource, Version version) {
  static std::map<std::tuple<std::size_t, std::size_t, Version>, std::string> bodies;
  std::string& body = bodies[{script.line_count, resource, version}];
  if (!body.empty()) return body;
  if (resource == kPageResource) {
    body = "<html><a href=\"/files/a.bin\">a</a><img src=\"/files/b.txt\">\n";
  }
  for (std::size_t index = 0; index < script.line_count; ++index) {
    body += format_body_line(resource, version, index);
  }
  return body;
}

std::string format_script(const ServerScript& script) {
  std::vector<std::string_view> names;
  names.reserve(script.faults.size());
  for (const Fault fault : script.faults) {
    names.emplace_back(kFaultNames.at(static_cast<std::size_t>(fault)));
  }
  return std::format("faults({})=[{}{}]{}{}{}{}{}", kResourceNames.at(script.faulty_resource),
                     join_strings(names, ","), script.repeats_last_fault ? "..." : "",
                     script.is_chunked ? " chunked" : "",
                     script.interrupts_chunk ? " within-chunk" : "",
                     script.has_redirect ? " redirect" : "",
                     script.has_content_disposition ? " content-disposition" : "",
                     script.supports_ranges ? "" : " no-ranges");
}

std::string format_exchanges(const std::vector<Exchange>& exchanges) {
  std::vector<std::string> descriptions;
  for (const Exchange& exchange : exchanges) {
    std::string description = std::format(
        "{} {} {}", exchange.method, kResourceNames.at(exchange.resource), exchange.http_status);
    if (interrupts_body(exchange.fault)) {
      description += std::format(" {}", kFaultNames.at(static_cast<std::size_t>(exchange.fault)));
    }
    descriptions.push_back(std::move(description));
  }
  return join_strings(descriptions, ", ");
}

Server::Server()
    : listener_(check_syscall(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                              "socket")) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic_address = reinterpret_cast<sockaddr*>(&address);
  check_syscall(::bind(listener_.get(), generic_address, size), "bind");
  check_syscall(::listen(listener_.get(), SOMAXCONN), "listen");
  check_syscall(::getsockname(listener_.get(), generic_address, &size), "getsockname");
  port_ = ntohs(address.sin_port);
}

std::string Server::get_origin() const { return std::format("http://127.0.0.1:{}", port_); }

void Server::reset(const ServerScript& script, std::function<void()> on_first_request) {
  accept_connections();
  connections_.clear();
  script_ = script;
  on_first_request_ = std::move(on_first_request);
  fault_index_ = 0;
  exchanges_.clear();
}

void Server::append_poll_fds(std::vector<pollfd>& poll_fds) const {
  poll_fds.push_back({listener_.get(), POLLIN, 0});
  for (const Connection& connection : connections_) {
    const short events = connection.unsent_bytes.empty() ? POLLIN : POLLOUT;
    poll_fds.push_back({connection.socket.get(), events, 0});
  }
}

void Server::handle_events() {
  accept_connections();
  for (auto connection = connections_.begin(); connection != connections_.end();) {
    connection =
        serve_connection(*connection) ? std::next(connection) : connections_.erase(connection);
  }
}

bool Server::has_stalled_connection() const {
  return std::ranges::any_of(connections_, &Connection::is_stalled);
}

bool Server::is_client_stalled() const {
  const auto connection = std::ranges::find_if(connections_, &Connection::is_stalled);
  if (connection == connections_.end() || !connection->unsent_bytes.empty()) return false;
  // The fields are the local and remote address, the state (ESTABLISHED), and the sizes of the send
  // and receive queues.
  return differential::read_file("/proc/net/tcp")
      .contains(std::format("{0:08X}:{1:04X} {0:08X}:{2:04X} 01 00000000:00000000",
                            htonl(INADDR_LOOPBACK), connection->client_port, port_));
}

void Server::close_stalled_connections() {
  connections_.remove_if([](const Connection& connection) { return connection.is_stalled; });
}

void Server::accept_connections() {
  while (true) {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    Fd socket(::accept4(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size,
                        SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) return;
    Connection& connection = connections_.emplace_back();
    connection.socket = std::move(socket);
    connection.client_port = ntohs(address.sin_port);
  }
}

bool Server::serve_connection(Connection& connection) {
  const int fd = connection.socket.get();
  if (connection.unsent_bytes.empty()) {
    std::array<char, 16384> buffer;
    const ssize_t byte_count = ::recv(fd, buffer.data(), buffer.size(), 0);
    if (byte_count <= 0) return byte_count < 0 && errno == EAGAIN;
    if (connection.has_response) return true;
    connection.request.append(buffer.data(), static_cast<std::size_t>(byte_count));
    if (!is_request_complete(connection.request)) {
      constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
      if (connection.request.ends_with("\r\n\r\n") &&
          !get_header(connection.request, "expect").empty()) {
        ::send(fd, kContinue.data(), kContinue.size(), MSG_NOSIGNAL);
      }
      return true;
    }
    create_response(connection);
    connection.has_response = true;
  }
  const ssize_t byte_count =
      ::send(fd, connection.unsent_bytes.data(), connection.unsent_bytes.size(), MSG_NOSIGNAL);
  if (byte_count < 0) return errno == EAGAIN;
  connection.unsent_bytes.erase(0, static_cast<std::size_t>(byte_count));
  return !connection.unsent_bytes.empty() || connection.is_stalled;
}

void Server::create_response(Connection& connection) {
  const std::string_view request = connection.request;
  const std::string_view method = request.substr(0, request.find(' '));
  std::string_view path = request.substr(method.size() + 1);
  path = path.substr(0, path.find_first_of(" ?"));

  const auto original_resource = find_resource(path, "/files/");
  const auto resource = original_resource ? original_resource : find_resource(path, "/moved/new-");
  if (!resource) {
    connection.unsent_bytes =
        serialize_response(script_, request, create_error_response(404), Fault::none);
    return;
  }
  if (original_resource && script_.has_redirect) {
    const std::string location =
        std::format("Location: /moved/new-{}\r\n", kResourceNames.at(*resource));
    connection.unsent_bytes =
        serialize_response(script_, request, {302, location, ""}, Fault::none);
    return;
  }
  if (*resource == script_.faulty_resource && on_first_request_) {
    std::exchange(on_first_request_, nullptr)();
  }

  Fault fault = get_pending_fault(*resource);
  const Version version = fault == Fault::truncated_old_version ? Version::old : Version::current;
  Response response = create_resource_response(script_, request, *resource, version);
  if (fault == Fault::unavailable) response = create_error_response(503);
  if (fault == Fault::not_found) response = create_error_response(404);
  if (interrupts_body(fault) && (response.body.empty() || method == "HEAD")) {
    fault = Fault::none;
    response = create_resource_response(script_, request, *resource, Version::current);
  }
  if (fault != Fault::none) ++fault_index_;
  exchanges_.push_back({*resource, std::string(method), response.status, fault});
  connection.is_stalled = fault == Fault::stall;
  connection.unsent_bytes = serialize_response(script_, request, response, fault);
}

Fault Server::get_pending_fault(std::size_t resource) const {
  if (resource != script_.faulty_resource) return Fault::none;
  if (fault_index_ < script_.faults.size()) return script_.faults[fault_index_];
  return script_.repeats_last_fault && !script_.faults.empty() ? script_.faults.back()
                                                               : Fault::none;
}

}  // namespace retry::tool_oracle
