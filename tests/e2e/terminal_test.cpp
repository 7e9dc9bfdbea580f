#include <csignal>

#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture, "terminal: a password prompt works in a script with --timeout") {
  const auto job = start_script(
      "retry --timeout 1m bash -c 'read -sp Password: p </dev/tty; echo got $p'; echo end",
      StdioMode::terminal);
  job->wait_for_stdout("Password:");
  job->send_input("hunter2\n");
  CHECK(job->wait_for_result().out == "Password:got hunter2\r\nend\r\n");
}

TEST_CASE_METHOD(ShellFixture, "terminal: the command inherits it on all standard streams") {
  CHECK(start_script("retry sh -c 'test -t 0 -a -t 1 -a -t 2'", StdioMode::terminal)
            ->wait_for_result() == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture,
                 "terminal: one Ctrl-C ends a shell loop during an attempt or a delay") {
  const auto [command, expected_output] = GENERATE(
      table<std::string, std::string>({{"cat", "ping\r\nping"}, {"-d 1h false", "next in"}}));
  const auto job = start_script("for i in 1 2; do retry " + command + "; done; echo went on",
                                StdioMode::terminal);
  job->send_input("ping\n");
  job->wait_for_stdout(expected_output);
  job->send_input("\x03");
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == -SIGINT);
  CHECK_THAT(result.out, contains_substring("cancelled by SIGINT") &&
                             !contains_substring("went on") && !contains_substring("attempt 2"));
}

TEST_CASE_METHOD(ShellFixture,
                 "terminal: Ctrl-C reaches the command once even in another process group") {
  set_env("GROUP", GENERATE("", "setsid"));
  write("job",
        "$SIG{INT} = sub { $n++; print qq(int\\n) }; $SIG{USR1} = sub { exit $n };"
        "$| = 1; print qq(up\\n); select(undef, undef, undef, 0.05) while 1");
  const auto job = start_script("exec retry $GROUP perl job", StdioMode::terminal);
  job->wait_for_stdout("up");
  wait_for_signal_detector(*job);
  job->send_input("\x03");
  job->wait_for_stdout("int");
  job->send_signal(SIGUSR1);
  CHECK(job->wait_for_result().status == 1);
}

TEST_CASE_METHOD(ShellFixture, "terminal: Ctrl-Z and fg suspend and resume the same attempt") {
  const auto job = start_script("PS1='ready> ' exec bash --norc -i", StdioMode::terminal);
  job->wait_for_stdout("ready> ");
  job->send_input("retry sh -c 'echo $$ >pid; echo u\"\"p; read x; echo $x on $RETRY_ATTEMPT'\n");
  job->wait_for_stdout("up");
  job->send_input("\x1a");
  job->wait_for_stdout("Stopped");
  job->wait_for_stdout("ready> ");
  get_stdout("until grep -q 'State:.T' /proc/$(cat pid)/status; do :; done");
  job->send_input("fg\n");
  job->wait_for_stdout("RETRY_ATTEMPT");
  job->send_input("resumed\n");
  job->wait_for_stdout("resumed on 1");
  job->wait_for_stdout("ready> ");
  job->send_input("exit\n");
  CHECK(job->wait_for_result().status == 0);
}

TEST_CASE_METHOD(ShellFixture, "terminal: Ctrl-Z suspends retry while it starts an attempt") {
  write("job-control", R"(srand 1; use POSIX;
    $retry = fork or setpgrp, exec qw(retry -q -n forever -d 0 false);
    setpgrp $retry, $retry;
    for (1 .. 300) {
      select undef, undef, undef, rand 0.002;  # randomizes the signal time
      kill TSTP => -$retry;
      $stops++ if waitpid($retry, WUNTRACED) && WIFSTOPPED(${^CHILD_ERROR_NATIVE});
      kill CONT => -$retry;
    }
    kill TERM => $retry;
    print $stops;)");
  CHECK(get_stdout("perl job-control") == "300");
}

TEST_CASE_METHOD(ShellFixture, "terminal: a long delay shows a countdown and erases it") {
  const auto job = start_script("exec retry -d 1h false", StdioMode::terminal);
  job->wait_for_stdout("\x1b[33mretry: false: attempt 1/5 failed");
  job->wait_for_stdout("\rretry: next attempt in ");
  job->wait_for_stdout("\rretry: next attempt in 59m");
  job->send_signal(SIGTERM);
  CHECK_THAT(job->wait_for_result().out,
             contains_substring("\r\x1b[K\x1b[31mretry: false: cancelled"));
}

TEST_CASE_METHOD(ShellFixture, "terminal: NO_COLOR and TERM=dumb disable escape sequences") {
  const std::string variable = GENERATE("NO_COLOR=1", "TERM=dumb");
  CHECK_THAT(
      start_script(variable + " retry -n 2 -d 0 false", StdioMode::terminal)->wait_for_result().out,
      contains_substring("giving up") && !contains_substring("\x1b"));
}

TEST_CASE_METHOD(ShellFixture, "terminal: modes are restored only after an attempt is killed") {
  const auto get_modes_after = [this](const std::string& command) {
    return start_script(command + "; stty -g", StdioMode::terminal)->wait_for_result().out;
  };
  CHECK(get_modes_after(
            "retry -q -n 1 --timeout 1s sh -c 'stty -echo </dev/tty; sleep 600' </dev/null "
            ">/dev/null 2>&1") == get_modes_after(":"));
  CHECK(get_modes_after("retry --timeout 1m stty -echo") == get_modes_after("stty -echo"));
}

TEST_CASE_METHOD(ShellFixture, "terminal: partial input is discarded after a timeout") {
  const auto job = start_script(
      "retry -q --timeout 2s -d 0 bash -c 'read -sp Password$RETRY_ATTEMPT: p; echo got $p'",
      StdioMode::terminal);
  job->wait_for_stdout("Password1:");
  job->send_input("hunt");
  job->wait_for_stdout("Password2:");
  job->send_input("hunter2\n");
  CHECK_THAT(job->wait_for_result().out, contains_substring("got hunter2"));
}

TEST_CASE_METHOD(ShellFixture,
                 "terminal: the foreground process group is restored after a shell is killed") {
  const auto job =
      start_script("retry -q -n 1 --timeout 1s --kill-after 0 bash --norc -i; read x; echo got $x",
                   StdioMode::terminal);
  job->wait_for_stdout("bash-");
  get_stdout("while pgrep -x retry -s " + std::to_string(job->get_pid()) + "; do :; done");
  job->send_input("back\n");
  CHECK_THAT(job->wait_for_result().out, contains_substring("got back"));
}

}  // namespace
}  // namespace retry::test
