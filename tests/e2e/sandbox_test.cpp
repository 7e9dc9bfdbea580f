#include <cstring>

#include "e2e/support/servers.h"

namespace retry::test {
namespace {

// Creates a root directory with retry and a few commands, but no /proc, /dev, /etc or /tmp.
class EmptyRootFixture : public ShellFixture {
 public:
  EmptyRootFixture() {
    require_static_build();
    require_namespaces();
    set_env("ENTER_ROOT", "unshare -rpf --root=root");
    get_stdout("chmod 755 .; mkdir root; cp $BUILD/retry root; seq 100000 >body");
    CHECK(get_stdout("$ENTER_ROOT /retry /retry -V") == get_stdout("retry -V"));
    get_stdout(
        "mkdir root/bin; cp /bin/{sh,cat,sleep,curl} root/bin; cp --parents $(ldd root/bin/* | "
        "grep -o '/[^ ]* ' | sort -u) root");
  }
};

TEST_CASE_METHOD(ShellFixture, "sandbox: output is correct when optional system calls are denied") {
  set_env("DENIED_SYSCALLS", GENERATE("no-splice", "no-pwritev2", "no-fallocate", "no-close_range",
                                      "no-splice no-pwritev2"));
  CHECK(run_script("seq 900000 | fake_command launch $DENIED_SYSCALLS -- retry -q -d 0 sh -c 'cat; "
                   "true & [ $RETRY_ATTEMPT "
                   "= 2 ]' | "
                   "cmp - <(seq 900000)") == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture,
                 "sandbox: without tee piped input is intact and retries are disabled") {
  CHECK(get_stdout("seq 3 | while read i; do fake_command launch no-tee -- retry echo $i; done") ==
        "1\n2\n3\n");
  const ProcessResult result =
      run_script("seq 3 | fake_command launch no-tee -- retry -d 0 sh -c 'cat; false'");
  CHECK(result.out == "1\n2\n3\n");
  CHECK_THAT(result.err, contains_substring("stdin cannot be replayed without tee") &&
                             !contains_substring("attempt 2"));
}

TEST_CASE_METHOD(ShellFixture, "sandbox: a fork failure exits 125") {
  set_env("ASAN_OPTIONS", "detect_leaks=0");
  CHECK(run_script("fake_command launch no-fork -- retry true") ==
        ProcessResult{125, "",
                      "retry: true: cannot start a process: Resource temporarily unavailable\n"});
}

TEST_CASE_METHOD(ShellFixture,
                 "sandbox: a low descriptor limit gives correct output or reports EMFILE") {
  set_env("ASAN_OPTIONS", "detect_leaks=0");
  get_stdout("seq 300000 >body");
  for (int descriptor_limit = kIsStaticBuild ? 3 : 8; descriptor_limit <= 20; ++descriptor_limit) {
    const ProcessResult result =
        run_script("cat body | prlimit -n" + std::to_string(descriptor_limit) +
                   " retry -d 0 --report r sh -c 'cat; [ $RETRY_ATTEMPT = 2 ]' "
                   ">actual; exit ${PIPESTATUS[1]}");
    if (result.status == 0 || descriptor_limit == 20) {
      CHECK((read("actual") == read("body")));
    } else {
      CHECK_THAT(result.err, contains_substring(std::strerror(EMFILE)));
    }
  }
}

TEST_CASE_METHOD(ShellFixture,
                 "sandbox: a full disk commits the spool and fails --output without data loss") {
  require_namespaces();
  write("job", R"(mkdir d; mount -t tmpfs -o size=1m none d; echo old >d/f
    TMPDIR=d retry -d 0 --max-spool 1G sh -c 'seq 900000; exit 3' | cmp - <(seq 900000); echo ${PIPESTATUS[@]}
    seq 900000 | TMPDIR=d retry -d 0 sh -c 'wc -l; exit 3'
    retry -d 0 -o d/f seq 900000; echo $?; cat d/f; ls -A d)");
  const ProcessResult result = run_script("unshare -rm bash job");
  CHECK(result.out == "3 0\n900000\n125\nold\nf\n");
  CHECK_THAT(result.err, contains_substring("stdout cannot be spooled: No space") &&
                             contains_substring("stdin exceeded the spool limit of 510 KiB") &&
                             contains_substring("cannot write --output 'd/f': No space"));
}

TEST_CASE_METHOD(EmptyRootFixture,
                 "sandbox: the static binary retries a download as PID 1 in an empty root",
                 "[static]") {
  const ScriptedServer server;
  set_env("URL", server.get_url());
  // Only the real root user can switch to another user; any other user is already unprivileged.
  set_env("LAUNCH",
          GENERATE("",
                   "$([ $UID = 0 ] && echo unshare -pf --root=root --setuid 65534 --setgid "
                   "65534 || echo $ENTER_ROOT)"));
  const auto job = start_script("eval \"${LAUNCH:-$ENTER_ROOT}\" /retry -d 0 curl -fsS $URL");
  server.serve_request(make_response(503));
  server.serve_request(make_response(200, "whole body").substr(0, 65));
  server.serve_request(make_response(200, "whole body"));
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 0);
  CHECK(result.out == "whole body");
}

TEST_CASE_METHOD(EmptyRootFixture, "sandbox: files are replayed and replaced without /proc",
                 "[static]") {
  const std::string retry = "$ENTER_ROOT /retry -q -d 0 ";
  CHECK(run_script(retry + "-o /f sh -c 'cat; [ $RETRY_ATTEMPT = 2 ]' <body; cmp body "
                           "root/f; find root -name '.retry-*'") == ProcessResult{0, ""});
  CHECK(get_stdout("{ read a; " + retry +
                   "sh -c 'read b; [ $RETRY_ATTEMPT = 2 ]'; read c; echo $c; } <body") == "3\n");
  const ProcessResult result =
      run_script(retry + "--timeout 1s --kill-after 0 sh -c 'sleep 600; :'");
  CHECK(result.status == 124);
  CHECK_THAT(result.err, contains_substring("without /proc"));
}

TEST_CASE_METHOD(ShellFixture,
                 "sandbox: as PID 1 retry reaps orphans and exits 128+N on a signal") {
  require_namespaces();
  write(
      "job",
      "(true & echo $! >pid); while test -d /proc/$(cat pid); do :; done; kill -TERM 1; sleep 600");
  CHECK(run_script("unshare -rpf --mount-proc retry -q ./job") == ProcessResult{143});
}

}  // namespace
}  // namespace retry::test
