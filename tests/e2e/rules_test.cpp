#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture, "rules: status and output rules determine the attempt count") {
  write("job", "echo out$RETRY_ATTEMPT; echo err$RETRY_ATTEMPT >&2; exit $1");
  const auto [arguments, expected_attempt_count, status, reason] =
      GENERATE(table<std::string, int, int, std::string>({
          {"--success-on 3 ./job 3", 1, 0, "success"},
          {"--stop-on 2-4 ./job 3", 1, 3, "permanent"},
          {"--retry-on 2 ./job 3", 1, 3, "permanent"},
          {"./job 130", 1, 130, "permanent"},
          {"sh -c 'kill -USR1 $$'", 5, 138, "attempts"},
          {"--until-output '^out[[:digit:]]$' ./job 0", 1, 0, "success"},
          {"--until-output nope --until-output err3 ./job 0", 3, 0, "success"},
          {"--until-output err --match stdout ./job 0", 5, 1, "attempts"},
          {"--until-output out --match stderr ./job 0 2>&1", 5, 1, "attempts"},
          {"--fail-on-output 'err[12]' ./job 0", 3, 0, "success"},
          {"--stop-on-output out2 ./job 3", 2, 3, "permanent"},
          {"--retry-on-output 'err[1-3]' ./job 3 >/dev/null", 4, 3, "permanent"},
          {"--retry-on 9 --throttle-on-output out1 ./job 3", 2, 3, "permanent"},
          {"--until fail ./job 0", 5, 0, "attempts"},
          {"--until fail ./job 3", 1, 3, "success"},
          {"--until fail --deadline 300ms sleep 600", 1, 124, "deadline"},
          {"--while 2 ./job 3", 1, 3, "permanent"},
          {"--until-output out --stop-on-output err ./job 0", 1, 1, "permanent"},
          {"--consecutive 7 ./job 0", 7, 0, "success"},
          {"--consecutive 2 --deadline 1h -d 2h ./job 0", 1, 1, "deadline"},
      }));
  CHECK(run_script("retry -d 0 --report r " + arguments).status == status);
  const auto report = get_json("cat r");
  CHECK(report["attempt_count"] == expected_attempt_count);
  CHECK(report["reason"] == reason);
}

TEST_CASE_METHOD(ShellFixture,
                 "option --until: a matching status is a success and remains the exit status") {
  const ProcessResult result = run_script(
      "retry -d 0 --until 3 --report r --on-give-up 'touch hook' sh -c 'exit $RETRY_ATTEMPT'");
  CHECK(result.status == 3);
  CHECK_THAT(result.err, contains_substring("retry: sh: got exit 3 on attempt 3 after "));
  CHECK(run_script("test -e hook").status == 1);
  const auto report = get_json("cat r");
  CHECK(report["outcome"] == "success");
  CHECK(report["exit_status"] == 3);
  CHECK(report["attempts"][2]["verdict"] == "success");
}

TEST_CASE_METHOD(
    ShellFixture,
    "program name: a path with whitespace is reduced to its base name and leaks no secret") {
  get_stdout(
      "mkdir 'my dir' a=b; for to in 'my dir/tool' a=b/tool 'my tool' job; do "
      "echo false >\"$to\"; chmod +x \"$to\"; done");
  const auto [command, expected_name] = GENERATE(table<std::string, std::string>({
      {"./my dir/tool", "tool"},
      {"./a=b/tool", "tool"},
      {"./my tool", "my tool"},
      {"./my dir/missing", "missing"},
      {"./my dir/tool --key secret", "tool"},
      {"./job", "./job"},
      {"./job --key se/cret", "./job"},
      {"KEY=secret ./my dir/tool", "KEY"},
  }));
  const std::string err = run_script("retry -n 1 --report r '" + command + "'").err;
  CHECK_THAT(err,
             contains_substring("retry: " + expected_name + ": ") && !contains_substring("cret"));
  CHECK(get_json("cat r")["program"] == expected_name);
}

TEST_CASE_METHOD(ShellFixture,
                 "option --until-output: keeps output live and matches across writes") {
  const auto job = start_script(
      "mkfifo go; retry -n 1 --stdout live --until-output '^PO.NG$' sh -c 'printf PO; cat go'");
  job->wait_for_stdout("PO");
  get_stdout("printf '\\377NG' >go");
  CHECK(job->wait_for_result() == ProcessResult{0, "PO\xffNG"});
}

TEST_CASE_METHOD(ShellFixture,
                 "option --until-output: preserves the order of merged stdout and stderr") {
  CHECK(get_stdout(
            "retry --until-output 9 sh -c 'for i in $(seq 500); do echo $i; echo $i >&2; done' "
            "2>&1") == get_stdout("seq 500 | sed p"));
}

TEST_CASE_METHOD(ShellFixture,
                 "option --retry-after: honors a hint and gives up above --max-retry-after") {
  const auto job =
      start_script("retry --retry-after -d 1ms sh -c 'echo \"< retry-after: 600\" >&2; false'");
  job->wait_for_stderr("next in 10m, as Retry-After requests");
  const auto date_hint_job = start_script(
      "retry --retry-after -d 1ms sh -c 'date -ud +630sec \"+Retry-After: %a, %d %b %Y %T GMT\"; "
      "false'");
  date_hint_job->wait_for_stderr("next in 10m");

  const std::string one_day_hint_command = " sh -c 'echo Retry-After: 86400; false'";
  const ProcessResult result = run_script("retry --retry-after" + one_day_hint_command);
  CHECK(result.status == 1);
  CHECK_THAT(result.err,
             contains_substring("giving up: Retry-After requests 1d, above --max-retry-after 15m"));
  CHECK_THAT(
      run_script("retry --retry-after --max-retry-after 2d --deadline 1h" + one_day_hint_command)
          .err,
      contains_substring("past the deadline"));
  CHECK_THAT(run_script("retry -d 0" + one_day_hint_command).err,
             contains_substring("no attempts left"));
}

TEST_CASE_METHOD(ShellFixture, "option --idle-timeout: stops an attempt without output") {
  const ProcessResult result = run_script("retry -n 2 -d 0 --idle-timeout 100ms sleep 600");
  CHECK(result.status == 124);
  CHECK_THAT(result.err, contains_substring("attempt 2/2 reached --idle-timeout"));
}

// In both scripts, a second retry with twice the timeout keeps the attempt running beyond the idle
// timeout.
TEST_CASE_METHOD(
    ShellFixture,
    "option --idle-timeout: does not expire while an attempt writes or blocks on its reader") {
  const std::string timer_command = "retry -q -n 1 --timeout 2s";
  CHECK(run_script("retry -n 1 --idle-timeout 1s sh -c '" + timer_command +
                   " yes >&2; :' 2>/dev/null") == ProcessResult{});
  CHECK(run_script("retry -n 1 --idle-timeout 1s seq 900000 | { " + timer_command +
                   " sleep 600; wc -l; }") == ProcessResult{0, "900000\n"});
}

TEST_CASE_METHOD(ShellFixture, "option --idle-timeout: excludes time spent suspended") {
  CHECK(run_script(
            "mkfifo up go; retry -n 1 --idle-timeout 1s sh -c ': >up; cat go' & cat up; kill -STOP "
            "$!;"
            "retry -q -n 1 --timeout 1.5s sleep 600; kill -CONT $!; echo resumed >go; wait $!") ==
        ProcessResult{0, "resumed\n"});
}

TEST_CASE_METHOD(ShellFixture, "option --reset-after: restarts the backoff") {
  const auto report = get_json(
      "retry -q -n 4 -d 1ms,1h --timeout 20ms --reset-after 10ms --report /dev/stdout sleep 600 || "
      "true");
  CHECK(report["attempts"][2]["wait_ms"] == 1);
  CHECK(report["attempts"][2]["timed_out"] == true);
}

TEST_CASE_METHOD(ShellFixture, "option --success-on-output: classifies a failure as a success") {
  CHECK(run_script(
            "retry -q -d 0 --success-on-output 'already exists' sh -c '[ $RETRY_ATTEMPT = 1 ] || "
            "echo already exists; exit 3'") == ProcessResult{0, "already exists\n"});
}

}  // namespace
}  // namespace retry::test
