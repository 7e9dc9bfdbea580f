#include "scope/redis/error_reply.h"

#include "support/testing.h"

namespace retry::test {
namespace {

TEST_CASE("parse_redirection: retains the certificate name for an IP address") {
  const RedisAddress node = parse_redirection({.host = "cache"}, "MOVED 1 10.0.0.7:6381").value();
  CHECK(node.host == "10.0.0.7");
  CHECK(node.port == 6381);
  CHECK(node.certificate_name == "cache");
  CHECK(parse_redirection(node, "MOVED 1 node2:6382").value().certificate_name == "node2");
}

TEST_CASE("parse_redirection: accepts an empty host only for a TCP address") {
  CHECK(parse_redirection({.host = "cache"}, "MOVED 1 :6381").value().host == "cache");
  CHECK_FALSE(parse_redirection({.socket_path = "/run/redis.sock"}, "MOVED 1 :6381"));
  CHECK_FALSE(parse_redirection({.host = "cache"}, "MOVED 1 node2"));
}

TEST_CASE("format_error_reply: omits the password and the command's arguments") {
  CHECK_THAT(format_error_reply("ERR secret, secret, with args 'argument'", "secret"),
             contains_substring("ERR ***, ***") && !contains_substring("argument"));
}

}  // namespace
}  // namespace retry::test
