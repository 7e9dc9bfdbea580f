#include <csignal>

#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(
    ShellFixture,
    "option --output: replaces a file only on success and preserves mode and symlinks") {
  get_stdout("seq 100000 >body; mkdir d; echo old >d/f; chmod 640 d/f; ln -s d/f link");
  CHECK(run_script("retry -q -n 1 -o link fake_command download body") == ProcessResult{1});
  CHECK(read("d/f") == "old\n");
  CHECK(run_script("retry -q -d 0 -o link fake_command download body && cmp d/f body") ==
        ProcessResult{});
  CHECK(get_stdout("stat -c %a d/f; readlink link; ls -A d") == "640\nd/f\nf\n");
}

TEST_CASE_METHOD(
    ShellFixture,
    "option --output: creates a file like a shell redirection even through a dangling symlink") {
  CHECK(get_stdout("umask 027; ln -s new link; retry -o link echo a; stat -c %a new; cat new") ==
        "640\na\n");
  CHECK(get_stdout("retry -o new true; wc -c <new") == "0\n");
  CHECK(get_stdout("seq 3 >f; retry -o f sort -r <f; cat f") == "3\n2\n1\n");
}

TEST_CASE_METHOD(ShellFixture, "option --output: preserves the owner where permitted") {
  const std::string owner = get_stdout("echo old >f; chown 1234:1234 f 2>&-; stat -c %u:%g f");
  CHECK(get_stdout("retry -o f echo new; stat -c %u:%g f") == owner);
}

TEST_CASE_METHOD(ShellFixture, "option --output: writes a FIFO or a descriptor in place") {
  write("body", "whole");
  CHECK(get_stdout("mkfifo p; retry -d 0 -o p fake_command download body & cat p; test -p p") ==
        "whole");
  CHECK(get_stdout("retry -n 1 -o p fake_command download body & cat p").empty());
  CHECK(get_stdout(
            "echo old >log; retry -d 0 -o /dev/stdout fake_command download body >>log; cat log") ==
        "old\nwhole");
  CHECK(get_stdout("retry -d 0 -o >(cat) fake_command download body") == "whole");
  CHECK(get_stdout("retry -o /proc/$$/fd/1 echo a; retry -o - echo b") == "a\nb\n");
  CHECK(run_script("retry -o /dev/fd/7 true").status == 125);
}

TEST_CASE_METHOD(ShellFixture, "option --output: writes a bind mount in place") {
  require_namespaces();
  CHECK(get_stdout(
            "seq 9 >real; touch f; unshare -rm sh -c 'mount --bind real f && retry -o f echo new'; "
            "cat real; ls -A") == "new\nf\nreal\n");
}

TEST_CASE_METHOD(ShellFixture, "option --output: commits only a success beyond the spool limit") {
  write("f", "old");
  const ProcessResult result =
      run_script("retry -d 0 --max-spool 1K -o f sh -c 'seq 100000; false'");
  CHECK_THAT(result.err, contains_substring("giving up: cannot retry"));
  CHECK(read("f") == "old");
  CHECK(run_script("retry -q --max-spool 1K -o f seq 100000 && seq 100000 | cmp - f") ==
        ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture,
                 "option --output: a cancelled or killed run leaves only the old file") {
  const int signal = GENERATE(SIGTERM, SIGKILL);
  const auto job = start_script(
      "echo old >f; exec retry -o f bash -c 'trap \"exit 0\" TERM; echo half; echo up >&2; while "
      ":; do :; done'");
  job->wait_for_stderr("up");
  job->send_signal(signal);
  CHECK(job->wait_for_result().status == -signal);
  CHECK(get_stdout("cat f; ls -A") == "old\nf\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "option --output: preserves the ACL and extended attributes and adds none") {
  const std::string print_attributes = "getfacl -c f; getfattr -d f";
  const std::string setup =
      GENERATE("chmod 600 f; setfacl -m u:1234:rw f; setfattr -n user.k -v v f",
               "chmod 640 f; setfacl -d -m u:1234:rw .");
  const std::string expected = get_stdout("echo old >f; " + setup + "; " + print_attributes);
  CHECK(get_stdout("retry -o f echo new; cat f; " + print_attributes) == "new\n" + expected);
}

TEST_CASE_METHOD(ShellFixture, "option --output: writes in place if it cannot preserve the group") {
  require_namespaces();
  // Only root can assign a group that is unmapped in the namespace.
  const std::string expected =
      get_stdout("echo old >f; chmod 660 f; chgrp 1234 f 2>&-; stat -c '%g %a' f");
  CHECK(get_stdout("unshare -r retry -o f echo new; cat f; stat -c '%g %a' f") ==
        "new\n" + expected);
}

TEST_CASE_METHOD(ShellFixture,
                 "option --output: preserves a file that the command wrote directly") {
  CHECK(get_stdout("retry -o f sh -c 'echo own >f'; cat f") == "own\n");
  CHECK(get_stdout("retry -o f sh -c 'echo again >g; mv g f'; cat f") == "again\n");
  CHECK(get_stdout("retry -o f true; cat f").empty());
}

TEST_CASE_METHOD(ShellFixture,
                 "option --output: keeps the old file if the command ignores ENOSPC") {
  require_namespaces();
  const ProcessResult result = run_script(
      "mkdir d; unshare -rm sh -c 'mount -t tmpfs -o size=1m none d; echo old >d/f;"
      "retry -o d/f sh -c \"seq 900000; true\"; echo $?; cat d/f'");
  CHECK(result.out == "125\nold\n");
}

TEST_CASE_METHOD(ShellFixture, "output files: two paths to the same file are a usage error") {
  const std::string options =
      GENERATE("-o f --report f", "-o new --report ./new", "-o f --report link",
               "-o f --report hard", "--report f >>f", "-o f --report /dev/fd/3 3>>f");
  const ProcessResult result =
      run_script("echo old >f; ln -s f link; ln f hard; retry " + options + " touch ran");
  CHECK(result.status == 125);
  CHECK_THAT(result.err, contains_substring("use separate files"));
  CHECK(get_stdout("cat f; ls") == "old\nf\nhard\nlink\n");
}

TEST_CASE_METHOD(ShellFixture, "output files: opening a FIFO honors the deadline and signals") {
  const std::string option = GENERATE("-o", "--report");
  const ProcessResult result =
      run_script("mkfifo p; retry --deadline 100ms " + option + " p touch ran");
  CHECK(result.status == 124);
  CHECK_THAT(result.err, contains_substring("'p' had no reader"));
  const auto job = start_script("exec retry " + option + " p touch ran");
  get_stdout("until grep -q poll /proc/" + std::to_string(job->get_pid()) + "/wchan; do :; done");
  job->send_signal(SIGTERM);
  CHECK(job->wait_for_result().status == -SIGTERM);
  CHECK(read("ran") == "(missing)");
}

}  // namespace
}  // namespace retry::test
