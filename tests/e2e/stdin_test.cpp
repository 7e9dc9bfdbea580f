#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture, "stdin: every attempt receives the whole input from any source") {
  const std::string script =
      GENERATE("cat tar | retry -d 0 fake_command upload actual",
               "retry -d 0 fake_command upload actual <tar",
               "retry -d 0 fake_command upload actual <(cat tar)",
               "cat tar | retry -d 0 fake_command upload actual /dev/stdin",
               "cat tar | retry -n 2 -d 0 fake_command upload actual",
               "fake_command launch socket-stdin -- retry -d 0 fake_command upload actual <tar",
               "zsh -c 'retry -d 0 fake_command upload actual <(cat tar)'",
               "cat tar | retry -d 0 retry -n 1 env RETRY_ATTEMPT=2 fake_command upload actual");
  CHECK(run_script("tar cf tar -C $SOURCE src tests; " + script + " && cmp tar actual").status ==
        0);
}

TEST_CASE_METHOD(ShellFixture, "stdin: a filter does not deadlock") {
  CHECK(run_script("seq 1000000 | retry cat | wc -l") == ProcessResult{0, "1000000\n"});
}

TEST_CASE_METHOD(ShellFixture, "stdin: is not consumed if the command does not read it") {
  CHECK(get_stdout("seq 3 | while read i; do retry echo $i; done") == "1\n2\n3\n");
  CHECK(get_stdout("seq 3 | while read i; do retry -q -d 0 false || echo $i; done") == "1\n2\n3\n");
  CHECK(get_stdout("printf 'retry echo a\\nretry echo b\\n' | bash") == "a\nb\n");
  CHECK(get_stdout("seq 3 | fake_command launch socket-stdin -- sh -c 'while read i; do retry echo "
                   "$i; done'") == "1\n2\n3\n");
  CHECK(get_stdout("seq 3 | { retry fake_command launch large-stdin-pipe -- retry -q -n 3 -d 5ms "
                   "-u fail true; "
                   "cat; }") == "1\n2\n3\n");
}

TEST_CASE_METHOD(ShellFixture, "stdin: a partial read within 64 KiB leaves exactly the remainder") {
  set_env("N", GENERATE("1", "4095", "4096", "4097", "65536"));
  const std::string source =
      GENERATE("cat all |", "<all", "<all fake_command launch socket-stdin --");
  CHECK(run_script(
            "seq 50000 >all; " + source +
            " sh -c 'retry -q -d 0 -u fail -n 3 dd bs=$N count=1 iflag=fullblock status=none; cat' "
            "| cmp - all") == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture, "stdin: background runs in a loop preserve the file offset") {
  CHECK(get_stdout(
            "seq 40 >hosts; while read h; do retry -q -d 1ms false & echo $h; done <hosts; wait") ==
        get_stdout("seq 40"));
}

TEST_CASE_METHOD(ShellFixture, "stdin: a file is read from the caller's offset and never rewound") {
  CHECK(get_stdout(
            "seq 3 >f; { read x; retry -q -d 0 sh -c '[ $RETRY_ATTEMPT = 2 ] || ! read y'; cat; } "
            "<f") == "3\n");
  CHECK(get_stdout(
            "{ read x; retry -q -d 0 sh -c 'read y; echo got $y; [ $RETRY_ATTEMPT = 2 ]'; cat; } "
            "<f") == "got 2\n3\n");
}

TEST_CASE_METHOD(ShellFixture, "stdin: retry does not wait for end of file") {
  CHECK(start_script("retry true < <(sleep 600)")->wait_for_exit() == 0);
  CHECK(run_script("yes | retry -n 2 -d 0 false; exit ${PIPESTATUS[1]}").status == 1);
}

TEST_CASE_METHOD(ShellFixture, "stdin: new input follows the replayed input in a later attempt") {
  CHECK(get_stdout("mkfifo go; { echo one; cat go; } | retry -d 0 sh -c "
                   "'read a; [ $RETRY_ATTEMPT = 2 ] && echo two >go && read b && echo $a $b'") ==
        "one two\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "stdin: a concurrent reader causes an error without further data loss") {
  const ProcessResult result = run_script(
      "mkfifo up go; echo $'1\\n2' | { until read -t 0; do :; done; retry sh -c 'echo >up; cat "
      "go; read x' <&0 & "
      "cat up >/dev/null; read x; : >go; wait $!; echo $?; cat; }");
  CHECK(result.out == "125\n2\n");
  CHECK_THAT(result.err, contains_substring("--stdin inherit"));
}

TEST_CASE_METHOD(ShellFixture, "stdin: a connection reset is not treated as end of file") {
  const ProcessResult result = run_script(
      R"(perl -MSocket -e 'socketpair(A, B, AF_UNIX, SOCK_STREAM, 0); syswrite(B, "unread");
    close A; open STDIN, "<&B"; exec qw(retry -d 0 wc -c)')");
  CHECK(result.status == 125);
  CHECK_THAT(result.err, contains_substring("cannot read stdin: Connection reset"));
}

TEST_CASE_METHOD(ShellFixture, "stdin: the command can enlarge its pipe") {
  CHECK(get_stdout("dd if=/dev/zero bs=3000 count=15 status=none | retry -d 0 fake_command launch "
                   "large-stdin-pipe "
                   "-- "
                   "sh -c 'dd bs=100 status=none | wc -c; [ $RETRY_ATTEMPT = 2 ]'") == "45000\n");
}

TEST_CASE_METHOD(ShellFixture, "option --stdin inherit: disables replay") {
  CHECK(get_stdout("seq 3 | retry -d 0 --stdin inherit sh -c 'read x; echo $x; [ $x = 2 ]'") ==
        "2\n");
}

TEST_CASE_METHOD(ShellFixture, "stdin: exceeding the spool limit disables retries") {
  const ProcessResult result =
      run_script("seq 500000 | retry -d 0 --max-spool 100K --report r sh -c 'wc -l; exit 3'");
  CHECK(result.status == 3);
  CHECK(result.out == "500000\n");
  CHECK_THAT(result.err, contains_substring("stdin exceeded the spool limit of 100 KiB"));
  CHECK(get_json("cat r")["reason"] == "committed");
}

TEST_CASE_METHOD(ShellFixture, "stdin: consecutive runs partition a pipe or socket exactly") {
  const std::string source = GENERATE("cat all |", "<all fake_command launch socket-stdin --");
  write("loop",
        "for i in 1 2 3 4 5 6 7 8 9; do retry -q -d 0 sh -c 'dd bs=1M count=1 iflag=fullblock "
        "status=none; [ $RETRY_ATTEMPT = 2 ]'; done; cat");
  CHECK(run_script("head -c 10M /dev/urandom >all; " + source + " bash loop | cmp - all") ==
        ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture, "stdin: many small writes do not cause a stall") {
  CHECK(get_stdout("dd if=/dev/zero bs=2049 count=999 status=none | retry wc -c") == "2046951\n");
  CHECK(get_stdout(R"(perl -MSocket -e 'socketpair(A, B, AF_UNIX, SOCK_STREAM, 0);
    unless (fork) { close A; syswrite(B, "x") for 1 .. 9999; exit } close B; open STDIN, "<&A"; exec qw(retry wc -c)')") ==
        "9999\n");
}

TEST_CASE_METHOD(ShellFixture, "stdin: workers that share a file read each record once") {
  write("worker", "while job=$(dd bs=4 count=1 status=none) && [ $job ]; do echo $job; done");
  CHECK(get_stdout(
            "seq 100 299 >jobs; { retry ./worker <&0 & retry ./worker <&0; wait; } <jobs | sort") ==
        get_stdout("seq 100 299"));
}

TEST_CASE_METHOD(ShellFixture,
                 "stdin: a lock from any attempt applies to the caller's open file description") {
  set_env("JOB", GENERATE("flock 0", "[ $RETRY_ATTEMPT = 2 ] && flock 0",
                          "flock 0; read x; [ $x$RETRY_ATTEMPT = 12 ]"));
  CHECK(get_stdout(
            "seq 3 >lock; { retry -q -d 0 sh -c \"$JOB\"; flock -n lock echo free || echo held; } "
            "<lock") == "held\n");
}

TEST_CASE_METHOD(
    ShellFixture,
    "input descriptors: a retry can reacquire the caller's lock and a lost lock is an error") {
  CHECK(get_stdout(
            "echo k >k; { flock 9; retry -q -d 0 sh -c 'flock 9; cat <&9; [ $RETRY_ATTEMPT = 2 ]'; "
            "} 9<k") == "k\n");
  CHECK(run_script("retry -q -d 0 sh -c 'read x <&9; [ $RETRY_ATTEMPT = 2 ] && flock 9' 9<k")
            .status == 125);
}

TEST_CASE_METHOD(ShellFixture, "stdin: a procfs file of size 0 is read to end of file",
                 "[static]") {
  require_static_build();
  require_namespaces();
  // Without /proc, retry cannot reopen the file.
  const std::string job = " retry -q -d 0 sh -c 'cat; [ $RETRY_ATTEMPT = 2 ]' </proc/filesystems";
  CHECK(get_stdout("unshare -rm sh -c 'mount -t tmpfs none /proc; exec \"$@\"' sh" + job) ==
        get_stdout("cat /proc/filesystems"));
}

TEST_CASE_METHOD(ShellFixture, "input descriptors: are replayed for any number and file type") {
  write("job", "read key <&$1; echo $key; [ $RETRY_ATTEMPT = 2 ]");
  const auto [fd, redirection] = GENERATE(table<std::string, std::string>(
      {{"3", "3<key"}, {"3", "3<<<secret"}, {"256", "256<key"}, {"999", "999< <(cat key)"}}));
  CHECK(get_stdout("echo secret >key; retry -q -d 0 bash job " + fd + " " + redirection) ==
        "secret\n");
  CHECK(get_stdout("retry -q -d 0 --stdin inherit bash job " + fd + " " + redirection) == "\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "input descriptors: duplicates share an offset and separate opens do not") {
  const std::string job =
      " retry -q -d 0 sh -c 'read a; read b <&3; echo $a$b; [ $RETRY_ATTEMPT = 2 ]' ";
  CHECK(get_stdout("seq 3 >f; seq 3 |" + job + "3<&0") == "12\n");
  CHECK(get_stdout(job + "<f 3<&0") == "12\n");
  CHECK(get_stdout(job + "<f 3<f") == "11\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "input descriptors: a pipe is not replayed if its write end is inherited") {
  CHECK(get_stdout(
            "mkfifo p; exec 4<>p 3<p; retry sh -c 'test /proc/self/fd/3 -ef p' && echo same") ==
        "same\n");
}

TEST_CASE_METHOD(ShellFixture, "stdin: a leftover process can read the remaining input") {
  get_stdout("mkfifo go");
  const auto job = start_script("seq 100000 | retry sh -c 'exec 3<&0; { cat go; wc -l <&3; } &'");
  get_stdout(": >go");
  CHECK(job->wait_for_result() == ProcessResult{0, "100000\n"});
  CHECK(get_stdout(
            "seq 3 | while read i; do retry sh -c \"exec 3<&0; echo $i; cat go &\"; : >go; done") ==
        "1\n2\n3\n");
}

}  // namespace
}  // namespace retry::test
