#pragma once

#include "e2e/support/servers.h"

namespace retry::test {

// A ShellFixture whose runs share a directory store or a Redis server.
class ScopeFixture : public ShellFixture {
 public:
  // Selects the store. `kind` is "files", "redis" (TCP) or "socket" (Redis on a Unix socket).
  void use_store(const std::string& kind) {
    if (kind == "files") return;
    redis_.start();
    set_env("RETRY_STORE",
            kind == "redis" ? redis_.get_url() + "/2" : "unix://" + get_path("redis.sock"));
    redis_cli_command_ = kind == "redis" ? "redis-cli -p $PORT -n 2" : "redis-cli -p $PORT";
  }

  // Read and write the record of scope "s" as a single string, which is how version 1 stores it.
  std::string read_scope_record() const {
    return get_stdout(redis_cli_command_.empty()
                          ? "cat .local/state/retry/*.json"
                          : redis_cli_command_ + " get retry:scope:s | head -c -1");
  }
  void write_scope_record(const std::string& text) const {
    write("record", text);
    get_stdout("retry --scope s --scope-reset; " +
               (redis_cli_command_.empty() ? "cp record .local/state/retry/*.json"
                                           : redis_cli_command_ + " -x set retry:scope:s <record"));
  }

  nlohmann::json get_scope_status() const {
    return get_json("retry --scope s --scope-status --json");
  }
  RedisServer& get_redis() { return redis_; }

  // Checks that a run of kSucceedsOnThirdAttempt succeeded with local state and printed one
  // warning, which contains `cause` but no store address or password.
  void check_local_state_fallback(const ProcessResult& result, const std::string& cause) const {
    CHECK(result.status == 0);
    CHECK(result.out == "3\n");
    CHECK(count_occurrences(result.err, "using local state\n") == 1);
    CHECK_THAT(result.err, contains_substring(cause) && !contains_substring("127.0.0.1") &&
                               !contains_substring(get_path("")) && !contains_substring("hunter2"));
  }

 private:
  // The ACL grants the permissions that docs/stores.md lists.
  RedisServer redis_{*this,
                     "--user vip on '>hunter2' '~retry:scope:*' '&retry:scope:*' +eval +time +type "
                     "+getrange +del +rpush +lrange +lindex +lset +ltrim +pttl +pexpire +publish "
                     "+subscribe +select"};
  std::string redis_cli_command_;  // empty for a directory store
};

// A run in scope "s" that prints the attempt number and succeeds on attempt 3.
inline constexpr const char* kSucceedsOnThirdAttempt =
    " retry -q --scope s --budget 100 --coordinate -d 1ms sh -c 'echo $RETRY_ATTEMPT; [ "
    "$RETRY_ATTEMPT = 3 ]'";

#define USE_EACH_STORE use_store(GENERATE(as<std::string>{}, "files", "redis"))

}  // namespace retry::test
