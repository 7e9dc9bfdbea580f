#include <csignal>

#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture,
                 "option --silent-success: prints all logs in order only on failure") {
  write("job", "echo out$RETRY_ATTEMPT; echo err$RETRY_ATTEMPT >&2; [ $RETRY_ATTEMPT = $1 ]");
  const std::string retry = "retry --silent-success -n 2 -d 0 --on-retry 'echo hook' ";
  CHECK(run_script(retry + "./job 2 2>&1") == ProcessResult{});
  CHECK(run_script(retry + "./job 2") == ProcessResult{0, "out2\n"});
  CHECK(run_script(retry + "./job 3 2>&1").out ==
        "out1\nerr1\nretry: ./job: attempt 1/2 failed (exit 1); next in 0s\nhook\n"
        "out2\nerr2\nretry: ./job: attempt 2/2 failed (exit 1); giving up: no attempts left\n");
  CHECK(run_script(retry + "-q ./job 3") == ProcessResult{1, "out2\n", "err1\nhook\nerr2\n"});
  CHECK(run_script("retry -q --silent-success --max-spool 1K seq 100000 2>&1 | wc -l").out ==
        "100000\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "hooks: get the run's state in the environment and no stdin and write to stderr") {
  set_env("HOOK",
          "cat; echo $RETRY_ATTEMPT/$RETRY_MAX_ATTEMPTS $RETRY_LAST_STATUS $RETRY_REASON "
          "$RETRY_DELAY_MS");
  CHECK(run_script(
            "echo input | retry -q -n 3 -d 7ms --throttle-on 2 --on-retry \"$HOOK\" --on-give-up "
            "\"$HOOK\" "
            "sh -c 'cat; exit $RETRY_ATTEMPT'") ==
        ProcessResult{3, "input\n", "1/3 1 retry 7\n2/3 2 throttle 7\n3/3 3 attempts 0\n"});
}

TEST_CASE_METHOD(ShellFixture, "hooks: only exit status 255 from --on-retry aborts the run") {
  const ProcessResult aborted = run_script(
      "retry -d 1h --on-retry 'exit 255' --on-give-up 'grep -o .reason.:.hook. r' --report r "
      "sh -c 'echo a; exit 3'");
  CHECK(aborted.status == 3);
  CHECK(aborted.out == "a\n");
  CHECK_THAT(aborted.err,
             contains_substring("hook exited 255") && contains_substring("\"reason\":\"hook\""));

  const ProcessResult failed = run_script(
      "retry -n 2 -d 0 --hook-timeout 1s --on-retry 'sleep 600' --on-give-up 'exit 255' false");
  CHECK(failed.status == 1);
  CHECK_THAT(failed.err, contains_substring("--on-retry hook timed out") &&
                             contains_substring("attempt 2/2") &&
                             contains_substring("--on-give-up hook failed (exit 255)"));
}

TEST_CASE_METHOD(ShellFixture, "hooks: a signal terminates the hook and retry") {
  const std::string options = GENERATE("--on-retry", "-n 1 --on-give-up");
  const auto job = start_script("exec retry " + options + " 'sleep 600 & echo hooked; wait' false");
  job->wait_for_stderr("hooked");
  job->send_signal(SIGTERM);
  CHECK(job->wait_for_result().status == -SIGTERM);
}

TEST_CASE_METHOD(ShellFixture, "option --report: contains every field and no command arguments") {
  write("j\"\xff", "[ $RETRY_ATTEMPT = 2 ] || kill -KILL $$; echo $RETRY_RUN_ID");
  const std::string run_id = get_stdout("retry -d 5ms --report r $'./j\"\\xff' hunter2");
  CHECK_THAT(read("r"), !contains_substring("hunter2"));
  auto report = get_json("cat r");
  CHECK(report["run_id"].get<std::string>() + "\n" == run_id);
  CHECK(report["elapsed_ms"] >= 5);
  for (auto& attempt : report["attempts"]) {
    CHECK_THAT(attempt["started_at"].get<std::string>(),
               Catch::Matchers::Matches(R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)"));
    CHECK(attempt.erase("started_at") + attempt.erase("duration_ms") == 2);
  }
  report.erase("run_id");
  report.erase("elapsed_ms");
  CHECK(report ==
        nlohmann::json::parse(R"({"version": 1, "program": "./j\"\ufffd", "policy": "constant",
    "name": null, "limiter_wait_ms": 0, "queue_wait_ms": 0, "store_error": null,
    "outcome": "success", "reason": "success", "exit_status": 0, "attempt_count": 2, "attempts": [
      {"number": 1, "exit_status": 137, "signal": 9, "timed_out": false, "verdict": "retry", "wait_ms": 5,
       "rule": null, "profile": null},
      {"number": 2, "exit_status": 0, "signal": null, "timed_out": false, "verdict": "success", "wait_ms": 0,
       "rule": null, "profile": null}]})"));
}

TEST_CASE_METHOD(ShellFixture, "option --report: keeps the last 1000 attempts") {
  const auto report = get_json("retry -q -n 1010 -d 0 --report /dev/stdout false | cat || true");
  CHECK(report["attempt_count"] == 1010);
  CHECK(report["attempts"].size() == 1000);
  CHECK(report["attempts"][0]["number"] == 11);
}

TEST_CASE_METHOD(ShellFixture, "option --annotate: emits warnings with escaped text") {
  const ProcessResult result =
      run_script("retry -n 2 -d 0 --annotate github -m $'5%\\n::error::x' false");
  CHECK(count_occurrences(result.err, "\n::warning title=retry::5%25%0A::error::x: attempt ") == 2);
  CHECK_THAT(result.err, !contains_substring("\n::error"));
}

TEST_CASE_METHOD(ShellFixture,
                 "option --silent-success: a log write error preserves the exit status") {
  CHECK(
      run_script("retry --silent-success -n 1 sh -c 'seq 500000; exit 3' 2>&1 | head -1").status ==
      3);
  CHECK(run_script("retry --silent-success -n 1 sh -c 'echo a; exit 3' >/dev/full 2>&1").status ==
        3);
  CHECK(get_stdout(
            "retry -q --silent-success --stdout once --stop-on 3 sh -c 'yes o | head -c 9M; echo e "
            ">&2; exit 3' 2>&1 | uniq; :") == "o\ne\n");
}

TEST_CASE_METHOD(ShellFixture, "option --report: counts an attempt that an internal error ended") {
  set_env("ASAN_OPTIONS", "detect_leaks=0");
  CHECK(run_script("fake_command launch no-fork -- retry --report r true").status == 125);
  const auto report = get_json("cat r");
  CHECK(report["reason"] == "error");
  CHECK(report["attempt_count"] == 1);
  CHECK(report["attempts"].size() == 1);
}

TEST_CASE_METHOD(ShellFixture,
                 "option --events: appends immediately and does not interleave concurrent runs") {
  const auto job = start_script("echo old >e; exec retry -m job -d 1h --events e false");
  job->wait_for_stderr("next in");
  CHECK(get_stdout("until [ $(wc -l <e) = 4 ]; do :; done; tail -n +2 e | jq -r .event | xargs") ==
        "attempt_started attempt_ended wait\n");
  job->send_signal(SIGTERM);
  job->wait_for_result();
  const auto last_event = get_json("tail -1 e");
  CHECK(last_event["event"] == "run_ended");
  CHECK(last_event["name"] == "job");
  CHECK(last_event["outcome"] == "cancelled");
  CHECK(get_stdout(
            "for i in {1..8}; do retry -q -n 50 -d 0 --events all false & done; wait; jq .run_id "
            "all | sort | uniq -c | cut -c5-8 | uniq") == "150 \n");
  CHECK(run_script("retry --events /dev/full true").status == 125);
  CHECK(run_script("retry --events f --report f true").status == 125);
}

TEST_CASE_METHOD(ShellFixture, "option --report: includes the time blocked by the limiter") {
  const auto report = get_json("retry -q -n 2 -d 0 --adaptive --throttle-on 1 --report - false; :");
  CHECK(report["limiter_wait_ms"] > 0);
  CHECK(report["limiter_wait_ms"] <= report["elapsed_ms"]);
}

TEST_CASE_METHOD(ShellFixture, "option --failed-stdout: is suggested only once") {
  const std::string err = run_script("retry -d 0 sh -c 'echo a; false'").err;
  CHECK(count_occurrences(err, "discarding 2 B") == 4);
  CHECK(count_occurrences(err, "--failed-stdout") == 1);
}

}  // namespace
}  // namespace retry::test
