#include <csignal>

#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture,
                 "option -c: runs with errexit and pipefail and never logs the line") {
  CHECK(run_script("retry -n 1 --report r --events e -c 'false hunter2 | cat; echo went on'") ==
        ProcessResult{1, "",
                      "retry: bash: attempt 1/1 failed (exit 1); giving up: no attempts left\n"});
  CHECK_THAT(read("r") + read("e"), !contains_substring("hunter2"));
  CHECK(get_stdout(
            "greet() { echo \"$1/$2\"; }; export -f greet; retry -qc 'greet \"$@\"' -v 'a b'") ==
        "-v/a b\n");
  CHECK(get_stdout("retry -c 'echo \"$1\"' -- --help") == "--help\n");
  const ProcessResult misplaced_option = run_script("retry -c 'echo hunter2' -n 3");
  CHECK(misplaced_option.status == 125);
  CHECK_THAT(misplaced_option.err,
             contains_substring("before -c") && !contains_substring("hunter2"));
}

TEST_CASE_METHOD(ShellFixture, "option -c: falls back to sh only if it supports pipefail") {
  get_stdout("mkdir bin; ln -s $(which busybox) bin/sh");
  const std::string retry = "PATH=bin $BUILD/retry -q -n 1 -c 'false | true'";
  CHECK(run_script(retry) == ProcessResult{1});
  get_stdout("rm bin/sh");
  write("bin/sh", "#!/bin/sh\nexit 2");
  CHECK_THAT(run_script(retry).err, contains_substring("-c requires bash"));
}

TEST_CASE_METHOD(ShellFixture, "option --check: overrides the command's exit status") {
  const auto [arguments, expected_attempt_count, status] = GENERATE(table<std::string, int, int>({
      {"--check '[ $RETRY_ATTEMPT = 3 ]' true", 3, 0},
      {"--check '[ $RETRY_LAST_STATUS = 7 ]' sh -c 'exit 7'", 1, 0},
      {"--check false true", 5, 1},
      {"--check 'exit 255' sh -c 'exit 7'", 1, 7},
      {"--check 'sleep 600' --hook-timeout 50ms -n 2 true", 2, 1},
      {"--check 'sleep 600' --deadline 300ms true", 1, 1},
      {"--check true --timeout 50ms -n 2 sleep 600", 2, 124},
  }));
  CHECK(run_script("retry -d 0 --report r " + arguments).status == status);
  CHECK(get_json("cat r")["attempt_count"] == expected_attempt_count);
}

TEST_CASE_METHOD(ShellFixture,
                 "option --check: a signal ends the run and leaves --output unchanged") {
  const auto job =
      start_script("echo old >f; exec retry -o f --check 'echo checking; sleep 600' echo new");
  job->wait_for_stderr("checking");
  job->send_signal(SIGTERM);
  CHECK(job->wait_for_result().status == -SIGTERM);
  CHECK(read("f") == "old\n");
}

TEST_CASE_METHOD(
    ShellFixture,
    "hooks: RETRY_STDOUT and RETRY_STDERR name private files with the attempt's output") {
  set_env("HOOK", "stat -c %a $RETRY_STDOUT; cat $RETRY_STDOUT $RETRY_STDERR");
  const std::string destination = GENERATE(">f", "| cat >f", "--stdout live >f", "-o f");
  const std::string options = destination.starts_with("-") ? destination : "";
  const ProcessResult result =
      run_script("retry -q -n 2 -d 0 --on-retry \"$HOOK\" --on-give-up \"$HOOK\" " + options +
                 " sh -c 'echo o$RETRY_ATTEMPT; echo e$RETRY_ATTEMPT >&2; false' " +
                 (options.empty() ? destination : ""));
  CHECK(result.err == "e1\n600\no1\ne1\ne2\n600\no2\ne2\n");
  CHECK(get_stdout("ls -A | grep -vx f || :").empty());
}

TEST_CASE_METHOD(ShellFixture,
                 "option --check: RETRY_STDOUT holds the tail of the output beyond --max-spool") {
  CHECK(run_script(
            "retry -q --stdout live --max-spool 1000 --check 'seq 99999 | tail -c 1000 | cmp - "
            "$RETRY_STDOUT' "
            "-n 1 seq 99999 >/dev/null") == ProcessResult{});
}

TEST_CASE_METHOD(
    ShellFixture,
    "option --check: the command keeps its terminal unless the check reads the output") {
  CHECK(start_script("retry -n 1 --check 'test -e ok' sh -c 'test -t 1 -a -t 2 && touch ok'",
                     StdioMode::terminal)
            ->wait_for_result() == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture, "option --check: a permanent user rule overrides a failed check") {
  write("c", R"({"profiles": {"p": {"rules": [{"name": "passes", "verdict": "retry", "status": 4},
    {"name": "hopeless", "verdict": "permanent", "status": "3-4"}]}}})");
  const std::string retry = "retry -n 2 -d 0 --config c --profile p --check false ";
  CHECK_THAT(run_script(retry + "sh -c 'exit 3'").err,
             contains_substring("not retrying: rule 'hopeless'"));
  CHECK_THAT(run_script(retry + "sh -c 'exit 4'").err, contains_substring("no attempts left"));
}

TEST_CASE_METHOD(ShellFixture, "option --check: uses the same shell as -c") {
  CHECK(run_script("retry --check '[[ 1 = 1 ]]' true") == ProcessResult{});
  CHECK(run_script("retry -q -n 1 --check 'false | true' true") == ProcessResult{1});
  CHECK(run_script("PATH=none $BUILD/retry --check : /bin/true") == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture, "shell line: a syntax error is not retried") {
  const ProcessResult line_result = run_script("retry -c 'if true'");
  CHECK(line_result.status == 2);
  CHECK_THAT(
      line_result.err,
      contains_substring("1/5 failed (exit 2); not retrying: the shell line has a syntax error"));
  CHECK(run_script("retry -q -d 0 -c '[ $RETRY_ATTEMPT = 2 ] || exit 2'") == ProcessResult{});
  const ProcessResult check_result = run_script("retry --check 'if true' echo ran");
  CHECK(check_result.status == 125);
  CHECK(check_result.out.empty());
}

TEST_CASE_METHOD(ShellFixture, "option -a: warns if it has no effect on a shell line") {
  CHECK_THAT(run_script("retry -a -c 'git --version || :'").err,
             contains_substring("-a has no effect"));
  CHECK_THAT(run_script("retry -a -c 'git --version; curl -V'").err,
             contains_substring("-a has no effect"));
  CHECK(run_script("retry -a -c 'git --version && echo x'").err.empty());
}

}  // namespace
}  // namespace retry::test
