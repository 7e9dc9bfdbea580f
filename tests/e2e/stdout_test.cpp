#include <csignal>
#include <format>

#include "e2e/support/shell_fixture.h"
#include "support/random_generator.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture, "stdout: a data consumer receives only the last attempt's output") {
  set_env("SIZE", GENERATE("10", "900000"));
  const std::string script = GENERATE(
      "v=$($DOWNLOAD); [ \"$v\" = \"$(cat body)\" ]", "$DOWNLOAD | cmp - body",
      "$DOWNLOAD >f; cmp f body", "echo old >f; $DOWNLOAD >>f; cat <(echo old) body | cmp - f",
      "{ echo a; $DOWNLOAD; echo z; } >f; cat <(echo a) body <(echo z) | cmp - f",
      "fake_command launch socket-stdout -- $DOWNLOAD | cmp - body",
      "mkfifo p; $DOWNLOAD >p & cmp p body");
  set_env("DOWNLOAD", "retry -d 0 fake_command download body");
  CHECK(run_script("seq $SIZE >body; " + script).status == 0);
}

TEST_CASE_METHOD(ShellFixture,
                 "stdout: a failure after 10 MB preserves the output and the exit status") {
  set_env("OPTION", GENERATE("-n2", "--stop-on=3"));
  CHECK(run_script("retry -q -d 0 $OPTION sh -c 'head -c 10000000 /dev/zero; exit 3' | wc -c") ==
        ProcessResult{3, "10000000\n"});
}

TEST_CASE_METHOD(ShellFixture,
                 "stdout: reopening /dev/stdout truncates only the attempt's output") {
  CHECK(get_stdout("{ echo 0; retry sh -c 'echo a; echo b >/dev/stdout'; echo 1; } >f; cat f") ==
        "0\nb\n1\n");
  CHECK(get_stdout("retry sh -c 'echo a; echo b >/dev/stdout' >>g; cat g") == "a\nb\n");
}

TEST_CASE_METHOD(ShellFixture, "stdout: concurrent runs that share a file lose no data") {
  CHECK(
      get_stdout(
          "{ for i in 1 2 3 4; do retry head -c 5000000 /dev/zero & done; wait; } >f; wc -c <f") ==
      "20000000\n");
}

TEST_CASE_METHOD(ShellFixture, "stdout: a write error exits 125") {
  CHECK(run_script("retry echo a >/dev/full") ==
        ProcessResult{125, "", "retry: echo: cannot write stdout: No space left on device\n"});
  CHECK(run_script("retry -d 0 --stdout live --until-output a echo a >/dev/full").status == 125);
  CHECK(run_script("retry -o /dev/full echo a").status == 125);
  CHECK(run_script("retry --report /dev/full true").status == 125);
  CHECK(run_script("retry --until-output a echo a >&-").status == 125);
  CHECK(run_script("retry -o f --report f echo a").status == 125);
  CHECK(run_script("retry echo a 1</dev/zero").status == 125);
}

TEST_CASE_METHOD(ShellFixture, "option --stdout: overrides the default of live output to a log") {
  const std::string job = " -q -n 2 -d 0 sh -c 'echo $RETRY_ATTEMPT; false'";
  CHECK(run_script("retry" + job + " 2>&1").out == "1\n2\n");
  CHECK(run_script("retry --stdout once" + job + " 2>&1").out == "2\n");
  CHECK(run_script("retry --stdout live" + job).out == "1\n2\n");
  CHECK(run_script("retry --failed-stdout stderr" + job) == ProcessResult{1, "2\n", "1\n"});
  CHECK(run_script("retry --failed-stdout stderr -o f" + job) == ProcessResult{1, "", "1\n"});
}

TEST_CASE_METHOD(ShellFixture, "stdout: the last possible attempt is not buffered") {
  const auto job =
      start_script("retry -n 2 -d 0 sh -c '[ $RETRY_ATTEMPT = 2 ] && echo streamed && sleep 600'");
  CHECK_NOTHROW(job->wait_for_stdout("streamed"));
}

TEST_CASE_METHOD(ShellFixture, "stdout: prolonged buffering in CI prints one hint") {
  const auto job = start_script("mkfifo go; CI=1 retry sh -c 'echo a; cat go'");
  job->wait_for_stderr("--stdout live");
  get_stdout("echo b >go");
  const ProcessResult result = job->wait_for_result();
  CHECK(result.out == "a\nb\n");
  CHECK(count_occurrences(result.err, "\n") == 1);
}

TEST_CASE_METHOD(
    ShellFixture,
    "stdout: exceeding the spool limit disables retries without losing or duplicating data") {
  const std::string retry =
      GENERATE("retry --max-spool 1K", "retry --max-spool 1M", "ulimit -f 700; retry");
  const ProcessResult result =
      run_script("(" + retry + " -d 0 sh -c 'seq 2000000; exit 3') | cmp - <(seq 2000000)");
  CHECK(result.status == 3);
  CHECK_THAT(result.err,
             contains_substring("attempt 1/5 failed (exit 3); giving up: cannot retry") &&
                 !contains_substring("attempt 2"));
}

TEST_CASE_METHOD(ShellFixture, "spool: the file is private and unlinked") {
  CHECK(get_stdout("retry sh -c 'seq 900000; for f in /proc/$PPID/fd/*; do readlink $f | grep -q "
                   "\"^$TMPDIR/.*deleted\" && "
                   "stat -Lc %a $f >&3; done; ls -A >&3' 3>&1 >>/dev/zero") == "600\n");
}

TEST_CASE_METHOD(ShellFixture, "stdout: a leftover process can write after retry exits") {
  const auto job =
      start_script("mkfifo go; retry -d 0 sh -c '{ cat go; echo late; } & echo early'");
  CHECK(job->wait_for_exit() == 0);
  get_stdout("echo go >go");
  CHECK(job->wait_for_result().out == "early\ngo\nlate\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "stdout: output from a failed attempt's leftover process is discarded") {
  write("job",
        "if [ $RETRY_ATTEMPT = 1 ]; then { cat go; seq 100000 && echo lived >done; } & exit 1; fi\n"
        "echo >go; cat done");
  CHECK(get_stdout("mkfifo go done; retry -d 0 ./job") == "lived\n");
}

TEST_CASE_METHOD(ShellFixture, "stdout: retry stops when the reader exits") {
  CHECK(run_script("retry -d 1h seq 1000000 | head -1") == ProcessResult{141, "1\n"});
  CHECK(run_script("retry -d 1h yes | true") == ProcessResult{141});
  CHECK(run_script("retry -d 1h --stdout live yes | head -1") == ProcessResult{141, "y\n"});
  CHECK(run_script("mkfifo go; retry -q -d 1h --on-retry 'echo >go' false | cat go >/dev/null") ==
        ProcessResult{1});
  CHECK(run_script("trap '' PIPE; retry seq 1000000 | head -1").status == 125);
}

TEST_CASE_METHOD(ShellFixture, "stdout: a stalled reader does not delay a deadline or a signal") {
  get_stdout("mkfifo stalled");
  const std::string stalled_reader_prefix = "exec 3<>stalled; exec ";
  CHECK(run_script(stalled_reader_prefix +
                   "retry --deadline 300ms --stdout live --until-output x yes >stalled")
            .status == 124);
  CHECK(run_script(stalled_reader_prefix +
                   "retry --deadline 300ms --until-output x yes >stalled 2>&1")
            .status == 124);

  const auto job = start_script(stalled_reader_prefix + "retry -v seq 1000000 >stalled");
  job->wait_for_stderr("verdict: success");
  job->send_signal(SIGTERM);
  CHECK(job->wait_for_result().status == -SIGTERM);
}

TEST_CASE_METHOD(ShellFixture, "stdout: inherited descriptors keep their status flags") {
  const std::string save_flags_command =
      " sh -c 'seq 100000 >&2; grep -h flags /proc/$PPID/fdinfo/[012] >flags'";
  get_stdout("true | retry --until-output 1" + save_flags_command);
  CHECK(read("flags") == "flags:\t00\nflags:\t01\nflags:\t01\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "stdin and stdout: random transfers replay the input and commit the last output") {
  RandomGenerator random(11);
  const std::string pool = random.generate_bytes(3'000'000);
  const auto get_random_slice = [&] {
    return pool.substr(random.next_integer(999), random.next_log_uniform(2'900'000));
  };
  for (int iteration = 0; iteration < 60; ++iteration) {
    const std::string input = get_random_slice();
    write("in", input);
    const std::size_t attempt_count = 1 + random.next_integer(3);
    std::vector<std::size_t> read_sizes;
    std::string output;
    std::string transfer_specs;
    for (std::size_t attempt = 1; attempt <= attempt_count; ++attempt) {
      output = get_random_slice();
      write("out." + std::to_string(attempt), output);
      read_sizes.push_back(random.pick_one({random.next_log_uniform(input.size()),
                                            random.next_integer(input.size()), input.size() + 1}));
      const std::size_t chunk_size =
          1 + std::max(read_sizes.back(), output.size()) / 3000 + random.next_log_uniform(200'000);
      transfer_specs += std::format(" {},{},{},{}", read_sizes.back(), chunk_size, output.size(),
                                    attempt < attempt_count ? 1 : 0);
    }
    const std::string script =
        std::format("{} retry -q -d 0 -n {} {} fake_command transfer{}",
                    random.pick_one({"<in", "< <(cat in)", "< <(dd if=in bs=1021 status=none)",
                                     "<in fake_command launch socket-stdin --"}),
                    attempt_count + random.next_integer(1),
                    random.pick_one({"", "", "--stop-on-output never"}), transfer_specs);
    CAPTURE(iteration, script);
    const ProcessResult result = start_script(script + " 2>err")->wait_for_result();
    REQUIRE(result.status == 0);
    REQUIRE((result.out == output));
    for (std::size_t attempt = 1; attempt <= attempt_count; ++attempt) {
      REQUIRE((read("in." + std::to_string(attempt)) == input.substr(0, read_sizes[attempt - 1])));
    }
  }
}

TEST_CASE_METHOD(ShellFixture, "stdout file: is seekable as for the bare command") {
  set_env(
      "JOB",
      GENERATE("echo abc | dd bs=1 seek=5 status=none", "echo abc | dd bs=1M seek=3 status=none",
               "perl -e 'print 123456; seek STDOUT, -4, 1; print 0; seek STDOUT, 0, 2'"));
  const std::string retry = GENERATE("retry -q -d 0", "retry -q -n 2 -d 0 --fail-on-output never");
  write("flaky", "[ \"$RETRY_ATTEMPT\" = 1 ] && exec sh -c 'seq 99; false'; eval \"$JOB\"");
  CHECK(run_script("{ echo a; ./flaky; echo z; } >bare; { echo a; " + retry +
                   " ./flaky; echo z; } >f; cmp f bare") == ProcessResult{});
  CHECK(run_script("./flaky >bare; " + retry + " -o f ./flaky; cmp f bare") == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture, "stdout file: an in-place edit preserves other bytes and holes") {
  CHECK(get_stdout(
            "echo 0123456 >f; { retry -q -d 0 sh -c '[ $RETRY_ATTEMPT = 2 ] && printf x2 | dd bs=1 "
            "seek=2 "
            "status=none'; printf y; } 1<>f; cat f") == "01x2y56\n");
  CHECK(run_script("retry -q -d 0 sh -c 'printf $RETRY_ATTEMPT; false' 1<>f; cat f").out ==
        "11x2y56\n");
  CHECK(run_script("retry -q -n 2 -d 0 --until-output x2 true 1<>f").status == 1);
  CHECK(get_stdout(
            "echo end | retry dd bs=1G seek=1 status=none >f; stat -c %s f; [ $(du -k f | cut -f1) "
            "-lt 999 ]") == "1073741828\n");
}

TEST_CASE_METHOD(ShellFixture, "stdout file: patterns and --idle-timeout observe direct writes") {
  CHECK(get_stdout(
            "retry -q -d 0 --until-output ^x3 sh -c 'seq 999999; printf x$RETRY_ATTEMPT' >f; tail "
            "-1 f") == "x3");
  CHECK(run_script("retry -q -n 1 --idle-timeout 100ms sleep 600 >f").status == 124);
  CHECK(run_script("retry -n 1 --idle-timeout 1s sh -c 'retry -q -n forever --deadline 2s -d 50ms "
                   "--stdout live -u fail echo; :' >f") == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture, "stdout file: receives later writes of a leftover process") {
  const auto job =
      start_script("mkfifo go; retry sh -c '{ cat go; seq 2000000; } & echo early' >f");
  CHECK(job->wait_for_exit() == 0);
  CHECK(read("f") == "early\n");
  CHECK(run_script(
            "echo go >go; { echo early; echo go; seq 2000000; } >whole; until cmp -s f whole; do "
            ":; done") == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture,
                 "stdout file: preserves concurrent appends and a mode set by the command") {
  CHECK(get_stdout("retry sh -c 'echo first; echo other >>f' >f; cat f") == "other\nfirst\n");
  CHECK(get_stdout("retry sh -c 'chmod 600 /dev/stdout; echo secret' >g; stat -c %a g") == "600\n");
}

TEST_CASE_METHOD(ShellFixture, "stdout: a duplicate descriptor is buffered with it") {
  const std::string job =
      "retry -q -d 0 sh -c 'echo a; echo b >&3; echo c; [ $RETRY_ATTEMPT = 2 ]' ";
  CHECK(get_stdout(job + "3>&1") == "a\nb\nc\n");
  CHECK(get_stdout(job + ">f 3>&1; cat f") == "a\nb\nc\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "stdout file: a leftover process can reopen /dev/stdout without data loss") {
  CHECK(get_stdout(
            "mkfifo go; retry sh -c 'echo a; { cat go; echo a longer line >/dev/stdout; } &' >f; : "
            ">go;"
            "until grep -q line f; do :; done; cat f") == "a\na longer line\n");
}

TEST_CASE_METHOD(ShellFixture, "spool: does not double the disk usage") {
  require_namespaces();
  set_env("JOB",
          GENERATE("retry -q cat big >d/f", "cat big | retry -q cat >d/f",
                   "retry -q cat big | cat >d/f", "retry -q cat big >>d/f",
                   "cat big | retry -q -o d/f cat",
                   "cat big | retry -q -d 0 sh -c '[ $RETRY_ATTEMPT = 1 ] && head -c 9M && exit "
                   "1; cat' >d/f"));
  CHECK(
      run_script("head -c 30M /dev/urandom >big; mkdir d; TMPDIR=d unshare -rm bash -o pipefail -c "
                 "'mount -t tmpfs -o size=50m none d && eval \"$JOB\" && cmp big d/f'") ==
      ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture, "pipes: are not enlarged near the pipe-user-pages-soft limit") {
  require_namespaces();  // the pipe limit applies even to root in a user namespace
  write("job", R"(use Fcntl; $limit = `cat /proc/sys/fs/pipe-user-pages-soft` / 256;
    $_ = [], pipe($_->[0], $_->[1]), close($_->[0]), fcntl($_->[1], 1031, 1 << 20), push @kept, $_ for 1 .. $limit - 24;
    open OUT, "-|", "retry head -c 3M /dev/zero"; 1 while sysread OUT, $_, 65536; print fcntl OUT, 1032, 0)");
  CHECK(get_stdout("unshare -r perl job") == "65536");
}

}  // namespace
}  // namespace retry::test
