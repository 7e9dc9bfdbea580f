// Checks that real programs produce the same result with and without retry.
#include <csignal>

#include "e2e/support/servers.h"

namespace retry::test {
namespace {

// Provides a directory tree, a Git identity and a wrapper that fails attempt 1.
class ProgramFixture : public ShellFixture {
 public:
  ProgramFixture() {
    // The failing attempt runs the whole command, so it consumes its input and writes its output.
    write("fails-once", "#!/bin/sh\n\"$@\" && [ $RETRY_ATTEMPT != 1 ]\n");
    write(".gitconfig", "[user]\nname = A\nemail = a@example.org\n[init]\ndefaultBranch = main\n");
    set_env("GIT_AUTHOR_DATE", "2020-01-01T00:00:00Z");
    set_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    get_stdout("mkdir -p tree/sub; seq 300000 >tree/big; echo small >tree/sub/small");
  }

  // Runs `script` three times, each in a new directory, with $R set to nothing, to retry, and to
  // retry with a failing first attempt. Checks that stdout is identical and returns it.
  std::string compare_with_bare(const std::string& script) {
    const auto run_with_prefix = [&](const std::string& prefix) {
      set_env("R", prefix);
      ProcessResult result = run_script("set -e; cd $(mktemp -d); " + script);
      REQUIRE(result.status == 0);
      return result;
    };
    const ProcessResult bare = run_with_prefix("");
    CHECK(run_with_prefix("retry -d 0") == bare);
    const ProcessResult retried = run_with_prefix("retry -d 0 " + get_path("fails-once"));
    CHECK(retried.out == bare.out);
    CHECK_THAT(retried.err, contains_substring("succeeded on attempt 2"));
    return bare.out;
  }

  // Writes a fake ssh that refuses the connection on attempt 1 and then runs the command locally.
  void write_flaky_ssh() const {
    write("ssh", R"(#!/bin/sh
      [ $RETRY_ATTEMPT = 1 ] && { echo 'Connection refused' >&2; exit 255; }
      shift
      exec sh -c "$*")");
  }

  void create_repository() const {
    get_stdout("cp -r tree origin; cd origin; git init -q && git add . && git commit -qm first");
  }
};

TEST_CASE_METHOD(ProgramFixture, "programs: tar") {
  compare_with_bare(R"(
    $R tar -C ~ -c tree >file.tar
    $R tar -C ~ -c tree | $R tar -x
    diff -r tree ~/tree
    $R tar -t <file.tar
    cksum file.tar)");
}

TEST_CASE_METHOD(ProgramFixture, "programs: gzip") {
  compare_with_bare(R"(
    $R gzip -1 <~/tree/big >big.gz
    cat ~/tree/sub/small | $R gzip >>big.gz
    cat big.gz | $R gzip -d | cmp - <(cat ~/tree/big ~/tree/sub/small)
    cksum big.gz)");
}

TEST_CASE_METHOD(ProgramFixture, "programs: dd seeks in its output") {
  CHECK(compare_with_bare(R"(
    echo abc | $R dd status=none bs=4 seek=1 >new
    tr '\0' . <new)") == "....abc\n");
}

TEST_CASE_METHOD(ProgramFixture, "programs: dd skips input and leaves the remainder unread") {
  compare_with_bare(R"(
    read_range() { $R dd status=none bs=100k skip=3 count=2 iflag=fullblock | cksum; cksum; }
    read_range <~/tree/big
    cat ~/tree/big | read_range)");
}

TEST_CASE_METHOD(ProgramFixture, "programs: dd in a loop reads a pipe in chunks") {
  get_stdout("head -c 10M /dev/urandom >whole");
  compare_with_bare(R"(
    cat ~/whole | for i in {1..10}; do $R dd status=none bs=1M count=1 iflag=fullblock; done >copy
    cmp copy ~/whole)");
}

// If the input length is unknown, sox seeks back to write the length into the header.
TEST_CASE_METHOD(ProgramFixture, "programs: sox completes a WAV header") {
  CHECK_THAT(compare_with_bare(R"(
    head -c 800000 ~/tree/big | $R sox -t raw -r 8000 -e signed -b 16 -c 1 - -t wav - >out.wav
    sox --info -s out.wav
    cksum out.wav)"),
             contains_substring("400000\n"));
}

TEST_CASE_METHOD(ProgramFixture, "programs: gpg reads its passphrase from a descriptor") {
  compare_with_bare(R"(
    gpg='gpg --homedir . --batch --quiet --no-autostart --pinentry-mode loopback --passphrase-fd 3'
    echo secret >key
    cat ~/tree/big | $R $gpg --symmetric --s2k-count 65536 -z 0 3<key >encrypted 2>log
    $R $gpg --decrypt 3<<<secret <encrypted 2>>log | cmp - ~/tree/big
    grep ^retry log >&2 || true)");
}

TEST_CASE_METHOD(ProgramFixture, "programs: flock locks the caller's open file description") {
  CHECK(compare_with_bare(R"(
    print_lock_state() { flock -n lock echo free || echo held; }
    touch lock
    { $R flock 0; print_lock_state; } <lock
    { $R flock 9; print_lock_state; } 9<lock
    { $R flock 9; print_lock_state; } 9>lock
    $R flock lock true
    print_lock_state)") == "held\nheld\nheld\nfree\n");
}

// The two jobs open opposite ends of a FIFO, so they finish only if the sub-make gets a second job
// slot.
TEST_CASE_METHOD(ProgramFixture, "programs: a sub-make keeps its jobserver") {
  write("top.mk", "all:\n\t+@$$R $(MAKE) -f ~/sub.mk\n");
  write("sub.mk", "all: writer reader\nwriter:\n\t@echo met >fifo\nreader:\n\t@cat fifo\n");
  CHECK(compare_with_bare("mkfifo fifo; make -s -j2 -f ~/top.mk; $R make -s -j2 -f ~/sub.mk") ==
        "met\nmet\n");
}

TEST_CASE_METHOD(ProgramFixture, "programs: git") {
  create_repository();
  compare_with_bare(R"(
    git init -q
    $R git -C ~/origin fast-export main | $R git fast-import --quiet
    $R git fetch -q ~/origin main
    echo main:big | $R git cat-file --batch | cksum
    $R git archive FETCH_HEAD >tree.tar
    $R git hash-object --stdin <tree.tar
    git rev-parse main FETCH_HEAD)");
}

TEST_CASE_METHOD(ProgramFixture, "programs: rsync") {
  compare_with_bare(R"(
    printf 'big\nsub/small\n' | $R rsync -a --files-from=- ~/tree copy
    diff -r ~/tree copy
    $R rsync -r --list-only ~/tree)");
}

TEST_CASE_METHOD(ProgramFixture, "programs: retry as the transport of rsync") {
  write_flaky_ssh();
  const std::string operands = GENERATE("tree/ host:copy", "host:tree/ copy");
  const ProcessResult result =
      run_script("rsync -a -e 'retry -d 0 ./ssh' " + operands + " && diff -r tree copy");
  CHECK(result.status == 0);
  CHECK(count_occurrences(result.err, "Connection refused") == 1);
}

TEST_CASE_METHOD(ProgramFixture, "programs: retry as the transport of git") {
  write_flaky_ssh();
  create_repository();
  set_env("GIT_SSH_COMMAND", "retry -d 0 " + get_path("ssh"));
  set_env("GIT_SSH_VARIANT", "simple");
  const ProcessResult result = run_script(R"(set -e
    git clone -q host:$HOME/origin copy
    diff -r -x .git tree copy
    git init -q --bare pushed
    git -C copy push -q host:$HOME/pushed main
    git -C pushed show main:big | cmp - tree/big)");
  CHECK(result.status == 0);
  CHECK(count_occurrences(result.err, "Connection refused") == 2);
}

TEST_CASE_METHOD(ShellFixture,
                 "programs: an undetected bidirectional transport gets the --stdout live hint") {
  const auto start_coprocess = [this](const std::string& options) {
    return start_script("coproc retry " + options + R"( sh -c 'echo hello; read answer'
      read greeting <&${COPROC[0]}; echo $greeting; echo bye >&${COPROC[1]}; wait)");
  };
  CHECK(start_coprocess("--stdout live")->wait_for_result() == ProcessResult{0, "hello\n"});
  CHECK_NOTHROW(start_coprocess("")->wait_for_stderr("--stdout live"));
}

TEST_CASE_METHOD(ShellFixture,
                 "programs: nginx as a service reloads and is restarted after a crash") {
  const ReservedPort port;
  const auto write_config = [&](const std::string& body) {
    write("nginx.conf", R"(
      daemon off; pid nginx.pid; error_log stderr notice; events {}
      http {
        access_log off;
        client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
        server { listen 127.0.0.1:)" +
                            port.get_number() + "; return 200 " + body + "; }}");
  };
  const std::string fetch_command = "curl -sS " + port.get_url();
  write_config("first");
  const auto job = start_script(
      "exec retry --profile service -d 0 --kill-after 1s nginx -e stderr -p . -c nginx.conf");
  job->wait_for_stderr("start worker process ");
  CHECK(get_stdout(fetch_command) == "first");
  const std::string master_pid = read("nginx.pid");

  write_config("second");
  job->send_signal(SIGHUP);
  job->wait_for_stderr("exited with code 0");  // the old worker
  CHECK(get_stdout(fetch_command) == "second");
  CHECK(read("nginx.pid") == master_pid);

  // An exit within --kill-after of the SIGHUP would be attributed to that signal.
  get_stdout("sleep 1.5; kill -KILL " + master_pid);
  job->wait_for_stderr("start worker process ");
  CHECK(get_stdout(fetch_command) == "second");
  CHECK(read("nginx.pid") != master_pid);

  job->send_signal(SIGTERM);
  CHECK(count_occurrences(job->wait_for_result().err, "(SIGHUP) received") == 1);
  CHECK(run_script(fetch_command).status == 7);  // connection refused: no worker process remains
}

}  // namespace
}  // namespace retry::test
