#include "scope/address.h"

#include "support/testing.h"

namespace retry::test {
namespace {

RedisAddress parse_redis_address(std::string_view text) {
  return std::get<RedisAddress>(parse_store_address(text).value());
}

TEST_CASE("parse_store_address: accepts a directory, a host or a socket") {
  CHECK(std::get<DirectoryStoreAddress>(parse_store_address("state dir").value()).path ==
        "state dir");
  CHECK(parse_redis_address("redis://cache").port == 6379);
  CHECK(parse_redis_address("REDIS://[::1]/\r\n").host == "::1");
  CHECK(parse_redis_address("unix:///run/a@b.sock").socket_path == "/run/a@b.sock");
  CHECK(parse_redis_address("unix://:pw@/run/r.sock").password == "pw");
  CHECK(parse_redis_address("redis://pw@cache").password == "pw");

  const RedisAddress address = parse_redis_address("redis://me:p%40s/s@w%rd%21@[::1]:7000/3");
  CHECK(address.user == "me");
  CHECK(address.password == "p@s/s@w%rd!");
  CHECK(address.host == "::1");
  CHECK(address.port == 7000);
  CHECK(address.database == 3);
}

TEST_CASE("parse_store_address: accepts TLS schemes and query parameters") {
  CHECK_FALSE(parse_redis_address("valkey://cache").tls);
  CHECK(parse_redis_address(GENERATE("rediss://cache", "valkeys://cache", "redis://cache?ssl=True",
                                     "rediss://cache/0?ssl=false&ssl_cert_reqs=none&timeout=5s"))
            .tls);
  CHECK(parse_redis_address("redis://:what?a=b@cache?db=2").password == "what?a=b");
  CHECK(parse_redis_address("redis://:what?a=b@cache?db=2").database == 2);
  CHECK(parse_redis_address("unix:///run/r.sock?password=pw").socket_path == "/run/r.sock");

  const RedisAddress address =
      parse_redis_address("rediss://cache:1/?user=me&password=p@s%26&ssl_ca_certs=/ca");
  CHECK(address.host == "cache");
  CHECK(address.user == "me");
  CHECK(address.password == "p@s&");
  CHECK(address.tls.value().ca_file == "/ca");
}

TEST_CASE("parse_store_address: rejects an invalid address") {
  CHECK_FALSE(parse_store_address(
      GENERATE("", "redis://", "redis://h:", "redis://h:65536", "redis://h/x", "redis:/h",
               "cache:6379", ":pw@cache", "unix://", "http://h", "redis://h?db=x",
               "redis://h?ssl=maybe", "redis://h?ssl_ca_certs=ca", "unix:///s?ssl=true")));
}

}  // namespace
}  // namespace retry::test
