#pragma once

#include <memory>
#include <string>
#include <vector>

#include "e2e/support/shell_fixture.h"

// Servers on the loopback interface. Each instance belongs to one test.
namespace retry::test {

// A TCP port that refuses connections. While the object exists, the kernel does not assign the port
// to another socket, but a server can bind it explicitly.
class ReservedPort {
 public:
  ReservedPort();
  std::string get_number() const { return std::to_string(number_); }
  std::string get_url() const { return "http://127.0.0.1:" + get_number(); }
  int get_fd() const { return socket_.get(); }

 private:
  FileDescriptor socket_;
  int number_ = 0;
};

// An HTTP server that sends arbitrary bytes, one request at a time, from the test's own thread.
class ScriptedServer {
 public:
  ScriptedServer();
  std::string get_url() const { return port_.get_url(); }

  // Accepts one request, sends `response` and returns the request's chunked body. Stops reading
  // chunks once the body has `max_body_size` bytes.
  std::string serve_request(const std::string& response,
                            std::size_t max_body_size = SIZE_MAX) const;

 private:
  ReservedPort port_;
};

// Returns an HTTP/1.1 response. Each line of `headers` must end in CRLF.
std::string make_response(int status, const std::string& body = "",
                          const std::string& headers = "");

// An nginx that serves the directory www. /limited accepts one request every 2 s, and /status/N
// responds with status N.
class NginxServer {
 public:
  explicit NginxServer(ShellFixture& shell);  // sets the environment variable URL in `shell`

 private:
  ReservedPort port_;
  std::unique_ptr<Job> job_;
};

// A redis-server that listens on a TCP port and on the Unix socket redis.sock.
class RedisServer {
 public:
  // Sets the environment variable PORT in `shell`. `options` is appended to the server's command
  // line.
  explicit RedisServer(ShellFixture& shell, std::string options = "");
  void start();
  void stop() { job_.reset(); }
  void send_signal(int signal_number) const { job_->send_signal(signal_number); }
  std::string get_url() const { return "redis://127.0.0.1:" + port_.get_number(); }

 private:
  ShellFixture& shell_;
  std::string options_;
  ReservedPort port_;
  std::unique_ptr<Job> job_;
};

}  // namespace retry::test
