#include "e2e/support/servers.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <format>

#include "util/error.h"

namespace retry::test {
namespace {

void set_receive_timeout(int socket) {
  const timeval timeout{60, 0};
  ::setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
}

std::string read_until(int socket, std::string_view delimiter) {
  std::string text;
  while (!text.ends_with(delimiter)) {
    const std::string byte = read_all(socket, 1).value_or("");
    if (byte.empty()) throw Error{"end of file in an incomplete request: " + text};
    text += byte;
  }
  return text;
}

}  // namespace

// The socket is bound but does not listen. SO_REUSEADDR lets a server bind the same port.
ReservedPort::ReservedPort() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic_address = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(get_fd(), generic_address, size) != 0 ||
      ::getsockname(get_fd(), generic_address, &size) != 0) {
    throw Error{"bind", "failed", errno};
  }
  const int enabled = 1;
  ::setsockopt(get_fd(), SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled);
  number_ = ntohs(address.sin_port);
}

ScriptedServer::ScriptedServer() {
  set_receive_timeout(port_.get_fd());
  ::listen(port_.get_fd(), 16);
}

std::string ScriptedServer::serve_request(const std::string& response,
                                          std::size_t max_body_size) const {
  const FileDescriptor client{::accept4(port_.get_fd(), nullptr, nullptr, SOCK_CLOEXEC)};
  if (!client) throw Error{"accept4", "failed", errno};
  const std::string request_head = read_until(client.get(), "\r\n\r\n");
  const auto send_text = [&](std::string_view text) {
    ::send(client.get(), text.data(), text.size(), MSG_NOSIGNAL);
  };
  if (request_head.contains("100-continue")) send_text("HTTP/1.1 100 Continue\r\n\r\n");

  std::string body;
  for (bool has_more_chunks = request_head.contains("chunked");
       has_more_chunks && body.size() < max_body_size;) {
    const std::size_t size = std::stoul(read_until(client.get(), "\r\n"), nullptr, 16);
    body += read_all(client.get(), size + 2).value_or("").substr(0, size);
    has_more_chunks = size > 0;
  }
  send_text(response);
  return body;
}

std::string make_response(int status, const std::string& body, const std::string& headers) {
  return std::format("HTTP/1.1 {} Status\r\n{}Connection: close\r\nContent-Length: {}\r\n\r\n{}",
                     status, headers, body.size(), body);
}

NginxServer::NginxServer(ShellFixture& shell) {
  std::string status_locations;
  for (const int status : {401, 404, 500, 503}) {
    status_locations += std::format("location /status/{0} {{ return {0}; }}\n", status);
  }
  shell.write("nginx.conf", R"(
    daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
    http {
      access_log access.log;
      client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
      limit_req_zone $server_port zone=slow:1m rate=30r/m;
      limit_req_status 429;
      map $status $retry_after { 429 3; }
      server {
        root www;
        dav_methods PUT;
        add_header Retry-After $retry_after always;
        location /limited { limit_req zone=slow; }
        location /private { if ($http_authorization != "Bearer fresh") { return 401; } }
        listen 127.0.0.1:)" + port_.get_number() +
                                ";\n" + status_locations + "}}");
  shell.set_env("URL", port_.get_url());
  job_ = shell.start_script(
      "mkdir -p www; echo hello | tee www/{file,limited,private}; exec nginx -e stderr -p . -c "
      "nginx.conf");
  job_->wait_for_stderr("nginx/");
}

RedisServer::RedisServer(ShellFixture& shell, std::string options)
    : shell_(shell), options_(std::move(options)) {
  shell.set_env("PORT", port_.get_number());
}

void RedisServer::start() {
  job_ = shell_.start_script(
      "exec redis-server --bind 127.0.0.1 --port $PORT --unixsocket redis.sock --save '' " +
      options_);
  job_->wait_for_stdout("eady to accept connections");
}

}  // namespace retry::test
