#include <csignal>
#include <thread>

#include "e2e/support/scope_fixture.h"
#include "support/random_generator.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ScopeFixture, "store: SIGKILL at a random time leaves a valid record and no lock",
                 "[slow]") {
  USE_EACH_STORE;
  RandomGenerator random(4);
  const std::string retry =
      "retry -q --scope s --budget 1000000000 --adaptive --throttle-on 2 --concurrency 1000 "
      "--coordinate --breaker 1000000000 -d 0 ";
  for (int iteration = 0; iteration < 5 * kConcurrentRunCount; ++iteration) {
    const auto job = start_script("exec " + retry + "-n forever --stdout live sh -c 'echo; false'");
    job->wait_for_stdout("\n");
    std::this_thread::sleep_for(
        Millis{random.next_double() * 2});  // randomizes the signal time; not for synchronization
    job->send_signal(SIGKILL);
    REQUIRE(job->wait_for_result().err.empty());
  }
  CHECK(run_script(retry + "true") == ProcessResult{});
  CHECK(get_scope_status()["budget"]["tokens"] < 1'000'000'000);
}

TEST_CASE_METHOD(ScopeFixture,
                 "store: a corrupt record warns once and a newer record is preserved") {
  USE_EACH_STORE;
  for (const std::string& corrupt_record : {std::string{"\0\xff{", 3}, std::string(200'000, 'x')}) {
    write_scope_record(corrupt_record);
    check_local_state_fallback(run_script(kSucceedsOnThirdAttempt), "corrupt");
    CHECK(run_script(kSucceedsOnThirdAttempt) == ProcessResult{0, "3\n"});
  }
  write_scope_record(R"({"version":3})");
  check_local_state_fallback(run_script(kSucceedsOnThirdAttempt), "newer version");
  CHECK(run_script("retry --scope s --scope-reset").status == 125);
  CHECK(read_scope_record() == R"({"version":3})");
}

TEST_CASE_METHOD(ScopeFixture, "directory store: a lock timeout or an invalid path warns once") {
  const auto lock_holder = start_script(
      "retry --scope s --scope-reset; exec flock .local/state/retry/*.json sh -c 'echo locked; "
      "sleep 600'");
  lock_holder->wait_for_stdout("locked");
  check_local_state_fallback(run_script(kSucceedsOnThirdAttempt), "no response within 3s");
  CHECK(run_script("retry --scope s --scope-status").status == 125);
  check_local_state_fallback(
      run_script(std::string{"touch file; RETRY_STORE=file/x"} + kSucceedsOnThirdAttempt),
      "Not a directory");
  check_local_state_fallback(run_script(std::string{"env -u HOME"} + kSucceedsOnThirdAttempt),
                             "HOME");
}

TEST_CASE_METHOD(ScopeFixture, "directory store: a read-only or full file system warns once") {
  require_namespaces();
  write("job",
        std::string{
            "mkdir -p d; mount -t tmpfs -o $1 none d; cat /dev/zero 2>&- >d/fill; RETRY_STORE=d"} +
            kSucceedsOnThirdAttempt);
  check_local_state_fallback(run_script("unshare -rm bash job ro"), "Read-only");
  check_local_state_fallback(run_script("unshare -rm bash job size=4k"), "No space");
}

TEST_CASE_METHOD(ScopeFixture, "option --scope-status: does not create a store or a record") {
  CHECK(get_scope_status()["budget"]["tokens"].is_null());
  CHECK(get_stdout("find . -name '*retry*'").empty());
  use_store("redis");
  CHECK(get_scope_status()["queue"]["waiting"] == 0);
  CHECK(get_stdout("redis-cli -p $PORT -n 2 dbsize") == "0\n");
}

TEST_CASE_METHOD(ScopeFixture, "store: reads a version 1 record and upgrades it to version 2") {
  USE_EACH_STORE;
  auto record = nlohmann::json::parse(read_source_file("tests/data/record-v1.json"));
  record["saved_at_ms"] = get_json("date +%s000");
  write_scope_record(record.dump());
  const auto get_status_without_times = [this] {
    auto scope_status = get_scope_status();
    scope_status["breaker"].erase("remaining_ms");
    return scope_status;
  };
  auto expected = get_status_without_times();
  CHECK(read_scope_record() == record.dump());
  CHECK(expected["budget"]["tokens"] == 465);
  CHECK(expected["outage"]["down"] == true);
  CHECK(expected["limiter"]["fill_rate"] == 7.5);
  CHECK(expected["breaker"]["failures"] == 5);

  CHECK(run_script("retry -q --scope s --budget 500 -n 2 -d 0 false") == ProcessResult{1});
  expected["budget"]["tokens"] = 460;
  CHECK(get_status_without_times() == expected);
  CHECK_THAT(read_scope_record(),
             contains_substring(R"({"version":2,)") || contains_substring("WRONGTYPE"));
}

}  // namespace
}  // namespace retry::test
