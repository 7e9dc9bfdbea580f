#include <csignal>

#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture,
                 "option --timeout: is retried regardless of --retry-on and exits 124") {
  const ProcessResult result = run_script("retry --retry-on 2 --timeout 100ms -n 2 -d 0 sleep 600");
  CHECK(result.status == 124);
  CHECK_THAT(result.err, contains_substring("attempt 1/2 timed out after") &&
                             contains_substring("attempt 2/2 timed out"));
}

TEST_CASE_METHOD(ShellFixture, "option --deadline: interrupts an attempt and ends the run") {
  const ProcessResult result = run_script("retry --deadline 200ms sleep 600");
  CHECK(result.status == 124);
  CHECK_THAT(result.err, contains_substring("attempt 1 reached the deadline") &&
                             contains_substring("200ms deadline"));
  CHECK(run_script("retry --deadline 1h -d 2h false").status == 1);
  CHECK(run_script("retry --timeout 0 --deadline 0 true").status == 0);
}

TEST_CASE_METHOD(ShellFixture, "option --timeout: stops every descendant before the next attempt") {
  write(
      "job",
      R"(if [ $RETRY_ATTEMPT = 2 ]; then for p in $(cat pids); do test -d /proc/$p || echo gone; done; exit; fi
    (trap '' TERM; sleep 600 & echo $! >>pids; wait) &
    (env -i setsid sleep 600 & echo $! >>pids)
    (prlimit --locks=unlimited sleep 600 & echo $! >>pids)
    sleep 600 & echo $! >>pids; kill -STOP $!
    wait)");
  const std::string foreign_process = GENERATE("", " < <(:; exec sleep 600 >&- 2>&-)");
  CHECK(get_stdout("exec retry --timeout 2s --kill-after 100ms -d 0 ./job" + foreign_process) ==
        "gone\ngone\ngone\ngone\n");
}

TEST_CASE_METHOD(ShellFixture, "option --signal: selects the first signal on a timeout") {
  CHECK(run_script(
            "retry -q -n 1 --timeout 1s --signal USR1 --kill-after 1h bash -c 'trap \"echo got; "
            "exit\" USR1; sleep 600 & wait'") == ProcessResult{124, "got\n"});
}

TEST_CASE_METHOD(ShellFixture,
                 "option --timeout: does not stop process substitutions or their orphans") {
  write("generator", "echo one; cat first >/dev/null; (cat second &)");
  write("job",
        "if [ $RETRY_ATTEMPT = 1 ]; then echo >first; cat; else echo two >second; cat; echo logged "
        ">&2; fi");
  const ProcessResult result = run_script(
      "mkfifo first second; retry -q --timeout 2s -d 0 ./job < <(./generator) 2> >(cat >&2)");
  CHECK(result == ProcessResult{0, "one\ntwo\n", "logged\n"});
}

TEST_CASE_METHOD(ShellFixture,
                 "option --kill-leftovers: stops only the leftover processes of failed attempts") {
  write("spawn-leftover", "sleep 600 >&- 2>&- & echo $! >$1");
  const std::string job =
      " -n 2 -d 0 --timeout 1s --on-retry './spawn-leftover hook' sh -c '[ $RETRY_ATTEMPT = 2 ] && "
      "sleep "
      "600; ./spawn-leftover first; false'";
  const auto default_job = start_script("retry" + job);
  CHECK(default_job->wait_for_exit() == 124);
  CHECK(is_alive("first"));

  const auto killing_job = start_script("retry --kill-leftovers" + job +
                                        "; retry --kill-leftovers ./spawn-leftover success");
  CHECK(killing_job->wait_for_exit() == 0);
  CHECK_FALSE(is_alive("first"));
  CHECK(is_alive("hook"));
  CHECK(is_alive("success"));
}

TEST_CASE_METHOD(ShellFixture, "option --timeout: a process that cannot be killed ends the run") {
  const auto job = start_script(
      "ASAN_OPTIONS=detect_leaks=0 fake_command launch no-kill -- retry -q --timeout 50ms "
      "--kill-after 0 "
      "--report r sleep 600");
  CHECK(job->wait_for_exit() == 124);
  job->wait_for_stderr("could not be stopped");
  CHECK(get_json("cat r")["reason"] == "cannot_stop");
}

TEST_CASE_METHOD(ShellFixture,
                 "cancellation: a signal during an attempt terminates all descendants and retry") {
  const int signal = GENERATE(SIGTERM, SIGHUP, SIGINT, SIGQUIT);
  const auto job = start_script(
      "ulimit -c 0; exec retry --on-give-up 'echo hook' --report r sh -c 'echo held; setsid sleep "
      "600 & "
      "exec bash -c \"echo up >&2; exec env --default-signal sleep 600\"'");
  job->wait_for_stderr("up");
  // bash ignores SIGQUIT until it has executed sleep.
  get_stdout("until grep -qx sleep /proc/$(cut -d' ' -f1 /proc/" + std::to_string(job->get_pid()) +
             "/task/*/children)/comm; do :; done");
  job->send_signal(signal);
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == -signal);
  CHECK(result.out == "held\n");
  CHECK_THAT(result.err, contains_substring("cancelled by SIG") && !contains_substring("hook"));
  CHECK(get_json("cat r")["outcome"] == "cancelled");
}

TEST_CASE_METHOD(ShellFixture,
                 "cancellation: a signal during a delay writes the last attempt's output") {
  const auto job = start_script("exec retry -d 1h sh -c 'echo held; false'");
  job->wait_for_stderr("next in 1h");
  job->send_signal(SIGTERM);
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == -SIGTERM);
  CHECK(result.out == "held\n");
}

TEST_CASE_METHOD(ShellFixture, "cancellation: the command can clean up and sets the exit status") {
  const auto job = start_script(
      "mkfifo go; exec retry --kill-after 0 bash -c 'trap \"echo cleaning >&2; cat go; exit 9\" "
      "TERM; sleep 600 & echo up >&2; wait'");
  job->wait_for_stderr("up");
  job->send_signal(SIGTERM);
  job->wait_for_stderr("cleaning");
  get_stdout("echo cleaned >go");
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 9);
  CHECK(result.out == "cleaned\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "option --timeout: does not stop the leftover processes of a sibling run") {
  write("sibling",
        "cat go; retry sh -c 'sleep 600 >&- 2>&- & echo $! >pid' < <(exec sleep 600 >&- 2>&-)");
  const auto job = start_script(
      "mkfifo go; exec retry -n 1 --timeout 2s sh -c ': >go; sleep 600' < <(./sibling)");
  CHECK(job->wait_for_exit() == 124);
  CHECK(is_alive("pid"));
}

TEST_CASE_METHOD(ShellFixture,
                 "signals: SIGUSR1 and SIGUSR2 are forwarded without cancelling the run") {
  const auto job = start_script(
      "exec retry -d 0 bash -c 'trap \"exit $((2 - RETRY_ATTEMPT))\" USR1 USR2; sleep 600 >&- 2>&- "
      "& echo up >&2; wait'");
  for (const int signal : {SIGUSR1, SIGUSR2}) {
    job->wait_for_stderr("up");
    job->send_signal(signal);
  }
  CHECK(job->wait_for_result().status == 0);
}

TEST_CASE_METHOD(ShellFixture, "signals: SIGKILL to retry also terminates the command") {
  const auto job = start_script("exec retry sh -c 'echo up >&2; exec sleep 600'");
  job->wait_for_stderr("up");
  job->send_signal(SIGKILL);
  CHECK(job->wait_for_result().status == -SIGKILL);
}

TEST_CASE_METHOD(ShellFixture, "signals: SIGHUP is ignored under nohup") {
  const auto job = start_script("mkfifo go; exec nohup retry sh -c 'echo up >&2; cat go'");
  job->wait_for_stderr("up");
  job->send_signal(SIGHUP);
  get_stdout("echo lived >go");
  CHECK(job->wait_for_result() == ProcessResult{0, "lived\n", "up\n"});
}

TEST_CASE_METHOD(ShellFixture,
                 "command: inherits the caller's signal state and process group and descriptors") {
  const std::string launch_prefix =
      "trap '' HUP; exec 7</dev/null; true | fake_command launch chld-ignored usr2-blocked -- ";
  const std::string retry = "retry --scope s --budget 9 --report r --until-output . ";
  const std::string print_command =
      GENERATE("grep -E '^Sig(Blk|Ign)' /proc/self/status", "ls /proc/self/fd",
               "cat /proc/self/limits", "bash -c 'cut -d\" \" -f5 /proc/$$/stat | grep -cx $0' $$");
  CHECK(get_stdout(launch_prefix + retry + print_command) ==
        get_stdout(launch_prefix + print_command));
}

TEST_CASE_METHOD(ShellFixture, "command: closed standard descriptors stay closed") {
  write("job",
        "for fd in 0 1 2; do test -e /proc/$$/fd/$fd || closed=$closed$fd; done; echo $closed "
        ">>closed; exit 3");
  CHECK(run_script("retry -n 2 -d 0 --report r bash ./job <&- >&- 2>&-") == ProcessResult{3});
  CHECK(read("closed") == "012\n012\n");
  CHECK(get_json("cat r")["attempt_count"] == 2);
  CHECK(run_script("retry -q -n 2 -d 0 echo a >&-").status == 1);
}

TEST_CASE_METHOD(ShellFixture, "delay: causes no periodic wake-ups") {
  const auto job = start_script("exec retry -d 1h false");
  job->wait_for_stderr("next in 1h");
  set_env("RETRY", "/proc/" + std::to_string(job->get_pid()));
  // The poll has no timeout and the timer expires in an hour, so only an event can wake the
  // process.
  const std::string syscall_state = get_stdout(
      "until grep -q poll $RETRY/wchan; do :; done; cat $RETRY/syscall; grep -h it_value "
      "$RETRY/fdinfo/*");
  CHECK_THAT(syscall_state,
             Catch::Matchers::Matches(
                 R"(\d+ \w+ \w+ (0xffffffff\w*|0x0) [^]*it_value: \(35\d\d, \d+\)\n)"));
}

}  // namespace
}  // namespace retry::test
