#include <csignal>
#include <format>

#include "e2e/support/scope_fixture.h"

namespace retry::test {
namespace {

// Creates a CA, an unrelated CA, and certificates for "localhost", for 127.0.0.1 and for another
// host.
void create_certificates(const ShellFixture& shell) {
  shell.get_stdout(R"(
    create_cert() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
      -keyout $1.key -out $1.pem -subj /CN=$1 "${@:2}" 2>&1; }
    create_signed_cert() { create_cert $1 -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false -addext subjectAltName=$2; }
    create_cert ca && create_cert unrelated &&
      create_signed_cert hostname DNS:localhost && create_signed_cert address IP:127.0.0.1 &&
      create_signed_cert other 'DNS:other.test,DNS:*.0.0.1')");
}

std::string make_tls_options(const std::string& certificate,
                             const std::string& auth_clients = "no") {
  return std::format(
      "--port 0 --tls-port $PORT --tls-cert-file {0}.pem --tls-key-file {0}.key --tls-ca-cert-file "
      "ca.pem --tls-auth-clients {1} --requirepass hunter2",
      certificate, auth_clients);
}

TEST_CASE_METHOD(
    ScopeFixture,
    "Redis store: a budget is exact with at most two round trips per decision under latency",
    "[slow]") {
  use_store("redis");
  const ReservedPort proxy_port;
  const auto proxy = start_script("exec $BUILD/tests/delay_proxy " + proxy_port.get_number() +
                                  " $PORT 20 >trips 2>&1");
  get_stdout("until grep -qs ready trips; do :; done");
  set_env("RETRY_STORE", "redis://127.0.0.1:" + proxy_port.get_number());
  set_env("CONCURRENT_RUN_COUNT", std::to_string(kConcurrentRunCount));
  CHECK(run_script("seq 200 | xargs -P $CONCURRENT_RUN_COUNT -I{} retry -q --scope s --budget 500 "
                   "-n 10 -d 1ms "
                   "--stdout live sh -c 'echo; false' | wc -l") == ProcessResult{123, "300\n"});
  CHECK(
      get_json(
          "until [ $(wc -l <trips) = 201 ]; do :; done; awk '{ n += $1 } END { print n }' trips") <
      300 * 1.2);
  CHECK(get_json("redis-cli -p $PORT llen retry:scope:s") < 64);
  CHECK(get_json("redis-cli -p $PORT ttl retry:scope:s") > 3000);
}

TEST_CASE_METHOD(ScopeFixture, "Redis store: log compaction does not delay an attempt") {
  use_store("redis");
  const ReservedPort proxy_port;
  const auto proxy = start_script("exec $BUILD/tests/delay_proxy " + proxy_port.get_number() +
                                  " $PORT 800 >trips 2>&1");
  get_stdout(
      "until grep -qs ready trips; do :; done; redis-cli -p $PORT rpush retry:scope:s '' $(seq "
      "15)");
  set_env("RETRY_STORE", "redis://127.0.0.1:" + proxy_port.get_number());
  const double start_time_ms = get_json("retry --scope s --rate 1/s date +%s%3N");
  const double reservation_time_ms =
      get_json("redis-cli -p $PORT lindex retry:scope:s 0")["saved_at_ms"];
  CHECK(start_time_ms - reservation_time_ms <
        400 + 800);  // the response's one-way delay, but no further round trip
}

TEST_CASE_METHOD(ScopeFixture, "Redis store: reports a failure once and the recovery once") {
  use_store("redis");
  const auto run_redis_cli = [this](const std::string& arguments) {
    get_stdout("redis-cli -p $PORT " + arguments);
  };
  const ReservedPort closed_port;
  // A Redis failure. `cause` is the text that the warning must contain.
  struct Fault {
    std::function<void()> inject;
    std::function<void()> recover;
    std::string cause;
  };
  const std::vector<Fault> faults{
      {[&] { get_redis().stop(); }, [&] { get_redis().start(); }, "Redis"},
      {[&] { get_redis().send_signal(SIGSTOP); }, [&] { get_redis().send_signal(SIGCONT); },
       "no response"},
      {[&] { run_redis_cli("replicaof 127.0.0.1 " + closed_port.get_number()); },
       [&] { run_redis_cli("replicaof no one"); }, "Redis error: READONLY You can't write"},
      {[&] { run_redis_cli("config set maxmemory 1"); },
       [&] { run_redis_cli("config set maxmemory 0"); }, "Redis error: OOM command not allowed"}};
  const Fault& fault = faults.at(GENERATE(0U, 1U, 2U, 3U));

  const auto job = start_script(
      "retry -q --scope s --budget 1000000 --concurrency 1 -n forever -d 10ms --stdout live "
      "sh -c 'echo ran >&2; test -e done'");
  job->wait_for_stderr("ran");
  fault.inject();
  job->wait_for_stderr("using local state");
  job->wait_for_stderr("ran");
  fault.recover();
  job->wait_for_stderr("using shared state again");
  job->wait_for_stderr("ran");
  job->wait_for_stderr("ran");
  CHECK(get_scope_status()["budget"]["tokens"] < 1'000'000);
  write("done", "");
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 0);
  CHECK(count_occurrences(result.err, "scope store") == 2);
  CHECK_THAT(result.err, contains_substring(fault.cause));
}

TEST_CASE_METHOD(ScopeFixture,
                 "Redis store: reconnects silently after a restart between decisions") {
  use_store("redis");
  const auto job = start_script(
      "mkfifo go; retry -q --scope s --budget 100 --coordinate -d 0 --stdout once sh -c "
      "'[ $RETRY_ATTEMPT != 2 ] || { echo second >&2; cat go; }; [ $RETRY_ATTEMPT = 3 ]'");
  job->wait_for_stderr("second");
  get_redis().stop();
  get_redis().start();
  get_stdout(": >go");
  CHECK(job->wait_for_result() == ProcessResult{0, "", "second\n"});
}

TEST_CASE_METHOD(ScopeFixture,
                 "Redis store: an unresponsive server consumes only part of the deadline") {
  use_store("redis");
  get_redis().send_signal(SIGSTOP);
  CHECK(run_script("retry --scope s --concurrency 1 --deadline 4s echo ran") ==
        ProcessResult{0, "ran\n",
                      "retry: echo: scope store: no response within 1s; using local state\n"});
}

TEST_CASE_METHOD(ScopeFixture,
                 "Redis store: a connection or login failure warns once without the password") {
  const auto run_with_store = [this](const std::string& address) {
    return run_script("RETRY_STORE=\"" + address + "\"" + kSucceedsOnThirdAttempt);
  };
  check_local_state_fallback(run_with_store(get_redis().get_url()), "Connection refused");
  get_redis().start();
  for (int index = 0; index < 4; ++index) {
    CHECK(run_with_store("valkey://vip:hunter2@localhost:$PORT?db=1&protocol=3") ==
          ProcessResult{0, "3\n"});
  }
  check_local_state_fallback(run_with_store("redis://vip:hunter22@127.0.0.1:$PORT"),
                             "Redis error: WRONGPASS");

  RedisServer server_without_auth(*this, "--rename-command auth ''");
  server_without_auth.start();
  check_local_state_fallback(run_with_store("redis://:hunter2@127.0.0.1:$PORT"), "unknown command");
}

TEST_CASE_METHOD(ScopeFixture, "Redis store: skips invalid log entries and compacts a full log") {
  use_store("redis");
  get_stdout(
      "retry --scope s --budget 9 -n 2 -d 0 false; redis-cli -p $PORT -n 2 rpush retry:scope:s "
      "$(seq 10001)");
  CHECK(run_script("retry -q --scope s --budget 9 --retry-cost 1 -n 2 -d 0 false") ==
        ProcessResult{1});
  CHECK(get_scope_status()["budget"]["tokens"] == 3);
  CHECK(get_json("redis-cli -p $PORT -n 2 llen retry:scope:s") == 3);

  const std::string set_head_command = "redis-cli -p $PORT -n 2 lset retry:scope:s 0 ";
  get_stdout(set_head_command + R"('{"version":2,')");
  check_local_state_fallback(run_script(kSucceedsOnThirdAttempt), "corrupt");
  CHECK(run_script(kSucceedsOnThirdAttempt) == ProcessResult{0, "3\n"});
  const std::string dump_command = "redis-cli -p $PORT -n 2 lrange retry:scope:s 0 -1";
  const std::string newer_log =
      get_stdout(set_head_command + R"('{"version":3,"x":0}' >/dev/null; )" + dump_command);
  check_local_state_fallback(run_script(kSucceedsOnThirdAttempt), "newer version");
  CHECK(get_stdout(dump_command) == newer_log);
}

TEST_CASE_METHOD(
    ScopeFixture,
    "Redis store: TLS requires a trusted certificate and never falls back to plaintext") {
  create_certificates(*this);
  const auto run_with_store = [this](const std::string& scheme, const std::string& host,
                                     const std::string& query = "") {
    return run_script(std::format("RETRY_STORE=\"{}://:hunter2@{}:$PORT{}\"{}", scheme, host, query,
                                  kSucceedsOnThirdAttempt));
  };
  const ProcessResult success{0, "3\n"};
  SECTION("certificate for a host name") {
    RedisServer server(*this, make_tls_options("hostname"));
    server.start();
    check_local_state_fallback(run_with_store("rediss", "localhost"), "not trusted");
    check_local_state_fallback(run_with_store("rediss", "localhost", "?ssl_cert_reqs=none"),
                               "not trusted");
    set_env("SSL_CERT_FILE", "unrelated.pem");
    check_local_state_fallback(run_with_store("rediss", "localhost"), "not trusted");
    CHECK(run_with_store("redis", "localhost", "?ssl=true&ssl_ca_certs=ca.pem") == success);
    CHECK(run_with_store("rediss", "localhost", "?ssl_ca_certs=~/ca.pem") == success);
    check_local_state_fallback(run_with_store("redis", "localhost"), "use rediss://");
    set_env("SSL_CERT_FILE", "missing.pem");
    check_local_state_fallback(run_with_store("rediss", "localhost"), "missing.pem");
    set_env("SSL_CERT_FILE", "ca.pem");
    CHECK(run_with_store("valkeys", "localhost") == success);
    check_local_state_fallback(run_with_store("rediss", "127.0.0.1"), "another host name");
  }
  set_env("SSL_CERT_FILE", "ca.pem");
  SECTION("certificate for an IP address") {
    RedisServer server(*this, make_tls_options("address"));
    server.start();
    CHECK(run_with_store("rediss", "127.0.0.1") == success);
    check_local_state_fallback(run_with_store("rediss", "localhost"), "another host name");
  }
  SECTION("wildcard DNS name does not match an IP address") {
    RedisServer server(*this, make_tls_options("other"));
    server.start();
    check_local_state_fallback(run_with_store("rediss", "127.0.0.1"), "another host name");
  }
  SECTION("client certificate") {
    RedisServer server(*this, make_tls_options("hostname", "yes"));
    server.start();
    CHECK(run_with_store("rediss", "localhost", "?ssl_certfile=other.pem&ssl_keyfile=other.key") ==
          success);
    check_local_state_fallback(run_with_store("rediss", "localhost"), "scope store");
  }
  SECTION("server without TLS") {
    get_redis().start();
    check_local_state_fallback(run_with_store("rediss", "localhost"), "scope store");
    CHECK_THAT(get_stdout("redis-cli -p $PORT info commandstats"),
               !contains_substring("auth") && !contains_substring("eval"));
  }
}

TEST_CASE_METHOD(ScopeFixture,
                 "Redis store: follows cluster redirections over TLS and for the queue") {
  create_certificates(*this);
  const ReservedPort first_bus_port;
  const ReservedPort second_bus_port;
  const auto make_node_options = [&](const ReservedPort& bus_port) {
    return std::format(
        "{0} --cluster-enabled yes --tls-cluster yes --cluster-port {1} "
        "--cluster-config-file {1}.conf",
        make_tls_options("hostname"), bus_port.get_number());
  };
  const std::string cli = "redis-cli --tls --cacert ca.pem --no-auth-warning -a hunter2 -p ";
  RedisServer slot_owner(*this, make_node_options(first_bus_port));
  slot_owner.start();
  set_env("OWNER", get_stdout("echo -n $PORT"));
  RedisServer redirecting_node(*this, make_node_options(second_bus_port));
  redirecting_node.start();
  get_stdout(std::format(R"({0} $OWNER cluster addslotsrange 0 16383
    {0} $PORT cluster meet 127.0.0.1 $OWNER {1}
    for port in $OWNER $PORT; do until {0} $port cluster info | grep -q state:ok; do sleep 0.05; done; done)",
                         cli, first_bus_port.get_number()));

  set_env("SSL_CERT_FILE", "ca.pem");
  set_env("RETRY_STORE", get_stdout("echo -n rediss://:hunter2@localhost:$PORT"));
  CHECK(run_script(
            "seq 4 | xargs -P 4 -I{} retry -q --scope s --concurrency 1 --budget 100 -n 2 -d 0 "
            "false") == ProcessResult{123});
  CHECK(get_scope_status()["budget"]["tokens"] == 80);
  CHECK(get_stdout(cli + "$OWNER dbsize") == "1\n");
}

}  // namespace
}  // namespace retry::test
