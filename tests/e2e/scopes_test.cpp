#include "e2e/support/scope_fixture.h"

namespace retry::test {
namespace {

constexpr const char* kTriggerOutage =
    "for i in 1 2 3; do retry -q --scope s --coordinate -n 1 false; done; true";

TEST_CASE_METHOD(ScopeFixture,
                 "option --budget: 200 concurrent failing runs with 500 tokens make 100 retries",
                 "[slow]") {
  USE_EACH_STORE;
  set_env("CONCURRENT_RUN_COUNT", std::to_string(kConcurrentRunCount));
  CHECK(run_script("seq 200 | xargs -P $CONCURRENT_RUN_COUNT -I{} retry -q --scope s --budget 500 "
                   "-n 10 -d 1ms "
                   "--stdout live sh -c 'echo; false' | wc -l") == ProcessResult{123, "300\n"});
  CHECK(get_scope_status()["budget"]["tokens"] == 0);
  CHECK(run_script("retry --scope s --budget 500 true") == ProcessResult{});
  CHECK_THAT(get_stdout("retry --scope s --scope-status"),
             contains_substring("budget       1 of 500 tokens left"));
  CHECK_THAT(get_stdout("retry --scope s --scope-reset; retry --scope s --scope-status"),
             contains_substring("budget       full"));
}

TEST_CASE_METHOD(ScopeFixture, "option --scope: treats the name as opaque text") {
  use_store(GENERATE(as<std::string>{}, "files", "socket"));
  set_env("NAME", "../../x y\r\nFLUSHALL %s \xff" + std::string(5000, 'n'));
  run_script("retry --scope \"$NAME\" --budget 9 -n 2 -d 0 false");
  CHECK(get_json("retry --scope \"$NAME\" --scope-status --json")["budget"]["tokens"] == 4);
  CHECK(get_json("retry --scope \"$NAME.\" --scope-status --json")["budget"]["tokens"].is_null());
  CHECK(get_stdout("find . -name '*x y*'").empty());
}

TEST_CASE_METHOD(ScopeFixture, "directory store: uses private permissions and a stable file name") {
  CHECK(get_stdout("XDG_STATE_HOME=$PWD/x retry --scope a --budget 9 true; stat -c '%a %n' x/retry "
                   "x/retry/*") ==
        "700 x/retry\n600 x/retry/d228cb696f1a8caf78912b704e4a8964.json\n");
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --breaker: rejects runs with status 75 until a trial attempt succeeds") {
  USE_EACH_STORE;
  const std::string retry = "retry --scope s --breaker 2 -d 0 ";
  CHECK(run_script(retry + "--breaker-cooldown 1h -n 2 false").status == 1);
  CHECK(run_script(retry + "--report r echo ran") ==
        ProcessResult{75, "",
                      "retry: echo: not run: the scope's breaker is open; see --scope-status\n"});
  CHECK(get_json("cat r")["reason"] == "breaker");

  run_script("retry --scope s --scope-reset; " + retry + "--breaker-cooldown 0 -n 2 false");
  CHECK(get_scope_status()["breaker"]["open"] == true);
  CHECK(run_script(retry + "--breaker-cooldown 1h sh -c '" + retry + "true; echo $?'").out ==
        "75\n");
  CHECK(get_scope_status()["breaker"]["open"] == false);
}

TEST_CASE_METHOD(ScopeFixture,
                 "limiter: a throttle in one run delays the first attempt of another") {
  USE_EACH_STORE;
  const std::string retry = "retry --scope s -p aws-adaptive --throttle-on 1 ";
  const auto throttled_job =
      start_script(retry + "--throttle-delay 1h --max-delay 1h -j none false");
  throttled_job->wait_for_stderr("was throttled");
  CHECK(get_scope_status()["limiter"]["enabled"] == true);
  CHECK(get_json("for i in 1 2 3 4; do " + retry +
                 "--events events true & done; wait; jq -s 'map(.limiter_wait_ms) | add' events") >
        0);
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --coordinate: skips retries during an outage and resumes when it ends") {
  USE_EACH_STORE;
  get_stdout(kTriggerOutage);
  CHECK(get_scope_status()["outage"]["down"] == true);
  const auto job = start_script(
      "mkfifo go; retry --scope s --coordinate --probe-interval 30m -d 0,1h --on-retry 'cat go' "
      "--stdout live "
      "sh -c 'echo $RETRY_ATTEMPT; test -e up'");
  job->wait_for_stderr("attempt 1/5 failed");
  get_stdout(std::string{"{ "} + kTriggerOutage + "; } >go");
  job->wait_for_stderr("skipping an attempt");
  get_stdout("touch up; retry --scope s --coordinate true");
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 0);
  CHECK(result.out == "1\n2\n");
}

TEST_CASE_METHOD(ScopeFixture, "option --coordinate: defers a new run during an outage") {
  USE_EACH_STORE;
  const std::string retry = "exec retry --scope s --coordinate -d 1h ";
  std::vector<std::unique_ptr<Job>> retrying_jobs;
  while (retrying_jobs.size() < 4)
    retrying_jobs.emplace_back(start_script(retry + "false"))->wait_for_stderr("failed");
  const auto new_job = start_script(retry + "test -e up");
  new_job->wait_for_stderr("skipping an attempt");
  get_stdout("touch up; " + retry + "-n 1 true");
  CHECK(new_job->wait_for_result().status == 0);
}

TEST_CASE_METHOD(ScopeFixture, "option --coordinate: a server hint pauses the other runs") {
  USE_EACH_STORE;
  const std::string retry = "retry --scope s --coordinate ";
  run_script(retry + "--retry-after -n 1 sh -c 'echo Retry-After: 600 >&2; false'");
  CHECK(get_scope_status()["pause"]["remaining_ms"] > 500'000);
  start_script("exec " + retry + "-v true")->wait_for_stderr("as a server hint to another run");
  const ProcessResult result = run_script(retry + "--deadline 1m -d 1ms sh -c 'echo ran; false'");
  CHECK((result.status == 1 && result.out == "ran\n"));
  CHECK_THAT(result.err,
             contains_substring("giving up: for the whole scope, Retry-After requests"));
}

TEST_CASE_METHOD(ShellFixture, "option --adaptive: requires a throttle rule") {
  const ProcessResult result = run_script("retry --adaptive true");
  CHECK(result.status == 125);
  CHECK_THAT(result.err,
             contains_substring("--adaptive: no rule classifies a failure as a throttle"));
  get_stdout("retry --adaptive --profile git true && retry -p aws-adaptive true");
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --coordinate: a run with zero delay does not starve another run") {
  USE_EACH_STORE;
  get_stdout(kTriggerOutage);
  const std::string retry = "retry --scope s --coordinate --probe-interval 50ms -n forever ";
  const auto busy_job = start_script(
      "exec " + retry +
      "-d 0 --stdout live sh -c 'echo; false' 2>/dev/null > >(head -1; cat >/dev/null)");
  busy_job->wait_for_stdout("\n");
  CHECK(run_script(retry + "-d 10ms sh -c '[ $RETRY_ATTEMPT = 4 ]'").status == 0);
}

TEST_CASE_METHOD(ScopeFixture,
                 "store failure: appears in a silent run and in its report and events") {
  set_env("RETRY_STORE", get_redis().get_url());
  const std::string retry = "retry --profile cron --scope s --rate 9/s --report r --events e ";
  const ProcessResult result = run_script(retry + "sh -c 'echo hidden >&2; echo 3'");
  check_local_state_fallback(result, "Connection refused");
  CHECK_THAT(result.err, !contains_substring("hidden"));
  CHECK_THAT(get_json("cat r")["store_error"].get<std::string>(),
             contains_substring("Connection refused"));
  CHECK(get_json("grep store_failed e")["error"] == get_json("cat r")["store_error"]);
  CHECK(count_occurrences(run_script(retry + "-n 1 false").err, "using local state") == 1);
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --store: rejects a suspicious address unless the directory exists") {
  set_env("RETRY_STORE", GENERATE("${REDIS_URL}", "$HOME/shared", "redis//host:1", "localhost",
                                  "redis", "127.0.0.1"));
  const std::string retry = "retry --scope s --budget 9 true";
  const ProcessResult result = run_script(retry);
  CHECK((result.status == 125 && count_occurrences(result.err, "\n") == 1));
  CHECK(run_script("test ! -e \"$RETRY_STORE\" && mkdir -p \"$RETRY_STORE\" && " + retry) ==
        ProcessResult{});
}

TEST_CASE_METHOD(ScopeFixture, "option --store: suggests unix:// for a socket path") {
  get_redis().start();
  CHECK_THAT(run_script("retry --scope s --budget 9 --store redis.sock true").err,
             contains_substring("use unix://"));
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --coordinate: reports a long pause and resumes when it ends") {
  USE_EACH_STORE;
  const std::string retry = "retry --scope s --coordinate -d 10ms ";
  run_script(retry + "--retry-after -n 1 sh -c 'echo Retry-After: 600 >&2; false'");
  const auto paused_job = start_script("exec " + retry + "echo ran");
  paused_job->wait_for_stderr("as a server hint to another run");
  get_stdout(
      GENERATE_COPY(std::string{"retry --scope s --scope-reset"}, retry + "--deadline 1m true"));
  const ProcessResult result = paused_job->wait_for_result();
  CHECK((result.status == 0 && result.out == "ran\n" && count_occurrences(result.err, "\n") == 1));
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --rate: reports only a long delay before the first attempt") {
  CHECK(run_script("for i in 1 2; do retry --scope t --rate 10/s true; done") == ProcessResult{});
  get_stdout("retry --scope s --rate 1/h true");
  start_script("exec retry --scope s --rate 1/h true")->wait_for_stderr("--rate allows a start in");
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --scope-status: shows the next start after a run exhausts its budget") {
  CHECK_THAT(run_script("retry --scope s --rate 1/h --budget 4 false").err,
             contains_substring("a retry costs 5 of its 4 tokens"));
  CHECK_THAT(get_stdout("retry --scope s --scope-status"),
             contains_substring("\nrate         next start in "));
  CHECK(get_scope_status()["rate"]["next_start_ms"] > 3'500'000);
}

}  // namespace
}  // namespace retry::test
