#include <csignal>

#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

// A Perl script that prints the name of each signal that it receives, and exits on SIGUSR2.
constexpr const char* kSignalPrinterScript =
    R"($| = 1; $SIG{$_} = sub { print "$_[0]\n" } for @ARGV;
  $SIG{USR2} = sub { exit }; print STDERR "up\n"; select undef, undef, undef, 0.05 while 1)";

TEST_CASE_METHOD(ShellFixture, "signals: every catchable signal is forwarded") {
  write("printer", kSignalPrinterScript);
  const auto job =
      start_script("exec retry --stdout live perl printer $(kill -l {1..31} 34 64 | grep -v CHLD)");
  job->wait_for_stderr("up");
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    if (signal == SIGKILL || signal == SIGSTOP || signal == SIGCHLD || signal == SIGUSR2 ||
        signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
        signal == SIGFPE ||  // fatal to perl
        (signal > SIGSYS && signal != 34 && signal != SIGRTMAX)) {
      continue;
    }
    CAPTURE(signal);
    job->send_signal(signal);
    REQUIRE_NOTHROW(job->wait_for_stdout("\n"));
  }
  job->send_signal(SIGUSR2);
  CHECK(job->wait_for_result().status == 0);
}

TEST_CASE_METHOD(ShellFixture, "signals: SIGTERM from timeout(1) is not duplicated") {
  write("printer", kSignalPrinterScript);
  const auto job = start_script("exec timeout 600 retry -q --stdout live perl printer TERM");
  job->wait_for_stderr("up");
  wait_for_signal_detector(*job);
  job->send_signal(SIGTERM);
  job->wait_for_stdout("TERM");
  get_stdout("kill -USR2 $(pgrep -P " + std::to_string(job->get_pid()) + ")");
  CHECK(job->wait_for_result().out == "TERM\n");
}

TEST_CASE_METHOD(ShellFixture, "group signal: a descendant can finish its cleanup") {
  write("worker",
        "trap 'trap - TERM; echo cleaning >&2; cat go; exit' TERM; "
        "sh -c 'echo up >&2; exec sleep 600' & wait");
  write("late-child",
        "trap 'echo stopped >&2; exit' TERM; sh -c 'echo >up; exec sleep 600' & wait");
  // The kernel records a process's start time with a resolution of 10 ms.
  write("command",
        "trap : TERM; trap 'sleep 0.02; bash late-child & read <up; exit 3' USR1; bash worker & "
        "while :; do wait; done");
  const auto job = start_script("mkfifo go up; exec retry --kill-after 1h bash command");
  job->wait_for_stderr("up");
  wait_for_signal_detector(*job);
  ::killpg(job->get_pid(), SIGTERM);
  job->wait_for_stderr("cleaning");
  job->send_signal(SIGUSR1);
  job->wait_for_stderr("stopped");
  get_stdout("echo cleaned >go");
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 3);
  CHECK(result.out == "cleaned\n");
}

TEST_CASE_METHOD(ShellFixture, "option --kill-after: kills a slow cleanup and reports it") {
  write("worker", "trap 'sleep 600' TERM; sh -c 'echo up >&2; exec sleep 600' & wait");
  const auto job = start_script("exec retry --kill-after 100ms sh -c 'bash worker; :'");
  job->wait_for_stderr("up");
  wait_for_signal_detector(*job);
  ::killpg(job->get_pid(), SIGTERM);
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == -SIGTERM);
  CHECK_THAT(
      result.err,
      contains_substring(
          "sent SIGKILL to the processes that were still running after 100ms (--kill-after)"));
}

TEST_CASE_METHOD(ShellFixture,
                 "group signal: a descendant that ignores it or is suspended is terminated") {
  write("command",
        "(trap '' INT; echo up >&2; exec sleep 600) & "
        "env --default-signal=INT sh -c 'trap exit INT; echo $$ >pid; kill -STOP $$' & wait");
  const auto job = start_script("exec retry --kill-after 1h sh command");
  job->wait_for_stderr("up");
  get_stdout("until [ -s pid ] && grep -q 'State:.T' /proc/$(cat pid)/status; do :; done");
  wait_for_signal_detector(*job);
  ::killpg(job->get_pid(), SIGINT);
  CHECK(job->wait_for_result().status == -SIGINT);
  CHECK_FALSE(is_alive("pid"));
}

TEST_CASE_METHOD(ShellFixture,
                 "service profile: continues after a reload and ends on a fatal signal") {
  write("server",
        "trap 'echo reloaded' HUP; trap 'exit 1' USR1; echo up$RETRY_ATTEMPT; while :; do sleep "
        "600 & wait; done");
  const auto job = start_script("exec retry --profile service -d 0 --kill-after 0 bash server");
  job->wait_for_stdout("up1");
  job->send_signal(SIGHUP);
  job->wait_for_stdout("reloaded");
  get_stdout("retry -q -n 1 --timeout 200ms sleep 600; :");  // sleeps longer than --kill-after
  job->send_signal(SIGUSR1);
  job->wait_for_stdout("up2");
  job->send_signal(SIGALRM);
  CHECK(job->wait_for_result().status == -SIGALRM);
}

TEST_CASE_METHOD(ShellFixture,
                 "signals: SIGHUP or SIGALRM during a delay ends the run but SIGWINCH does not") {
  const int signal = GENERATE(SIGHUP, SIGALRM);
  const auto job = start_script("exec retry -d 1h false");
  job->wait_for_stderr("next in");
  job->send_signal(SIGWINCH);
  job->send_signal(signal);
  CHECK(job->wait_for_result().status == -signal);
}

TEST_CASE_METHOD(ShellFixture,
                 "signals: SIGTSTP and SIGCONT to retry also stop and resume the command") {
  // SIGTSTP does not stop an orphaned process group, so the group needs a parent outside it.
  CHECK(
      get_stdout(
          R"(mkfifo up go; set -m; retry sh -c 'echo $$ >up; exec cat go' & set +m; command=$(cat up)
    wait_until_stopped() { until grep -q 'State:.T' /proc/$1/status; do :; done; }
    kill -TSTP $!; wait_until_stopped $!; wait_until_stopped $command; kill -CONT $!; echo resumed >go; while [ -d /proc/$! ]; do wait; done)") ==
      "resumed\n");
}

TEST_CASE_METHOD(
    ShellFixture,
    "leftover processes: cancellation or the deadline stops them but no foreign process") {
  write("spawn-leftover", "env -i sleep 600 >&- 2>&- & echo $! >$1");
  const std::string foreign_process =
      GENERATE("", " < <(./spawn-leftover foreign; exec sleep 600 >&- 2>&-)");
  const std::string arguments =
      " --on-retry './spawn-leftover hook' sh -c './spawn-leftover left$RETRY_ATTEMPT; false'" +
      foreign_process;
  const bool is_cancelled_by_signal = GENERATE(false, true);
  const auto job =
      start_script(std::string{"exec retry "} +
                   (is_cancelled_by_signal ? "-d 0,1h" : "-d 1s,1h --deadline 2.9s") + arguments);
  if (is_cancelled_by_signal) {
    job->wait_for_stderr("next in 1h");
    get_stdout("until [ -s hook ]; do :; done");
    job->send_signal(SIGTERM);
  }
  CHECK(job->wait_for_exit() == (is_cancelled_by_signal ? -SIGTERM : 1));
  CHECK_FALSE(is_alive("left1"));
  CHECK_FALSE(is_alive("left2"));
  if (!foreign_process.empty()) CHECK(is_alive("foreign"));
}

TEST_CASE_METHOD(ShellFixture, "option --timeout: stops the leftover processes of a nested retry") {
  write("inner",
        "retry -q -d 0 sh -c 'env -i setsid sleep 600 >&- 2>&- & echo $! >pid$RETRY_ATTEMPT; "
        "[ $RETRY_ATTEMPT = 2 ]'; sleep 600");
  const auto job =
      start_script("exec retry -n 1 --timeout 2s ./inner < <(exec sleep 600 >&- 2>&-)");
  CHECK(job->wait_for_exit() == 124);
  CHECK_FALSE(is_alive("pid1"));
  CHECK_FALSE(is_alive("pid2"));
}

TEST_CASE_METHOD(ShellFixture,
                 "signal-witness: holds no inherited files or arguments and exits with retry") {
  const int signal = GENERATE(SIGTERM, SIGKILL);
  const auto job = start_script("exec retry -m hunter2 sleep 600");
  wait_for_signal_detector(*job);
  set_env("DETECTOR", get_stdout("printf /proc/%s $(pgrep -x signal-witness -s " +
                                 std::to_string(job->get_pid()) + ")"));
  CHECK(
      get_stdout("readlink $DETECTOR/cwd $DETECTOR/fd/* | cut -d: -f1 | sort | xargs; tr -d '\\0' "
                 "<$DETECTOR/cmdline") == "/ anon_inode socket\nsignal-witness");
  job->send_signal(signal);
  CHECK(job->wait_for_result().status == -signal);
  CHECK(run_script("while grep -qs 'State:.[^Z]' $DETECTOR/status; do :; done") == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture, "command: ETXTBSY is retried") {
  const ProcessResult result = run_script(
      "cp /bin/true tool; exec 3>>tool; mkfifo go; cat go & exec 3>&-;"
      "retry -d 100ms --on-retry '[ $RETRY_ATTEMPT != 1 ] || : >go' ./tool");
  CHECK(result.status == 0);
  CHECK_THAT(result.err, contains_substring("Text file busy") &&
                             contains_substring("attempt 1/5 failed (exit 126)"));
}

}  // namespace
}  // namespace retry::test
