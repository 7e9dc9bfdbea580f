#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const ProcessResult kLiveResult{0, "1\n2\n"};
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const ProcessResult kBufferedResult{0, "2\n"};
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const ProcessResult kBufferedWithStderrResult{0, "2\n", "1\n"};

// Simulates CI runners. $R is a run that prints each attempt's number and succeeds on attempt 2.
class JobLogFixture : public ShellFixture {
 public:
  JobLogFixture() {
    write("flaky", "#!/bin/sh\necho $RETRY_ATTEMPT; [ $RETRY_ATTEMPT = 2 ]");
    set_env("R", "retry -q -d 0 ./flaky");
    // Captures a command's stdout and stderr as a runner does. Each copy of the script has its file
    // name as process name.
    write("capture", R"(#!/usr/bin/perl
      use Socket;
      sub make_channel {
        my ($r, $w);
        $0 =~ /js$/ ? socketpair($r, $w, AF_UNIX, SOCK_STREAM, 0) : pipe($r, $w);
        ($r, $w)
      }
      my ($out, $to_out, $err, $to_err) = (make_channel, make_channel);
      unless (fork) { open STDOUT, '>&', $to_out; open STDERR, '>&', $to_err; exec @ARGV }
      close $to_out; close $to_err;
      print <$out>; print STDERR <$err>;
      wait; exit $? >> 8;)");
    write("Makefile", "log: ; @$(R)\ndata: ; @echo $(shell $(R))\n");
    capture_stdout("for name in Runner.Worker gitlab-runner java; do cp capture $name; done");
  }

  // `launch_command` must run the bash script in the file "step". Checks that retry produces
  // `expected` when it inherits the step's stdout, and buffers stdout when another process consumes
  // it.
  void check_step(const std::string& launch_command, const ProcessResult& expected) const {
    for (const char* step : {"$R; :", "exec $R", "($R); :", "bash -c '$R; :'; :", "make -s log",
                             "true | $R", "sleep 600 & $R; kill $!"}) {
      write("step", step);
      CAPTURE(step);
      CHECK(run_script(launch_command) == expected);
    }
    for (const char* step : {
             "echo $($R)",
             "echo $(bash -c '$R; :')",
             "echo $(sh -c '$R 2>/dev/null' 2>&1)",
             "echo $($R &)",
             "$R | cat",
             "bash -c '$R; :' | cat",
             "$R >f; cat f",
             "rm -f p; mkfifo p; cat p & { $R; } >p; wait",
             "{ $R; } > >(cat); wait $!",
             "exec > >(cat); $R; exec >&-; wait $!",
             "make -s data",
             "./capture $R",
             "exec ./capture $R",
             "fake_command launch socket-stdout -- $R | cat",
             "env -i PATH=$PATH $R | cat",
             "env -i PATH=$PATH ./capture env $(env | grep -E '^[A-Z_]+=[^ ]*$') $R; :",
             "exec env -i ./capture env $(env | grep -E '^[A-Z_]+=[^ ]*$') $R",
         }) {
      write("step", step);
      CAPTURE(step);
      CHECK(run_script(launch_command) == kBufferedResult);
    }
  }

  // GitLab's script exports the variables itself, in a subshell.
  void write_gitlab_script() const {
    write("script", "set -e\n: | eval 'export GITLAB_CI=true; . ./step'\nexit 0\n");
  }
};

// Simulates containers and pods with namespaces.
class ContainerFixture : public JobLogFixture {
 public:
  ContainerFixture() {
    require_namespaces();
    set_env("CONTAINER", "unshare -rpf --mount-proc setsid");
    set_env("UNPRIVILEGED", "setpriv --bounding-set=-all --inh-caps=-all");
    write("init", "#!/bin/bash\necho >booted; read");
    // Usage: pod INIT SCRIPT. The parent of each command in SCRIPT is outside the PID namespace, as
    // under a container runtime. All processes terminate when SCRIPT exits.
    write("pod", R"(exec unshare -rpm bash -c '
      { mount -t proc proc /proc; exec $0; } <alive &
      exec 3>alive; read <booted; { eval "$1"; } 3>&-; exit' "$@")");
    capture_stdout("cp init pause; mkfifo alive booted ready");
  }
};

TEST_CASE_METHOD(JobLogFixture, "profile ci: shows every attempt only in a job log") {
  set_env("R", "retry -q -d 0 --profile ci ./flaky");
  check_step("./Runner.Worker env GITHUB_OUTPUT=f bash step", kLiveResult);
}

TEST_CASE_METHOD(JobLogFixture, "profile ci: writes a test runner's discarded stdout to stderr") {
  capture_stdout("cp flaky pytest; cp flaky go");
  const std::string retry = "retry -q -d 0 --profile ci ";
  CHECK(run_script(retry + "./pytest") == kBufferedWithStderrResult);
  CHECK(run_script(retry + "./go test") == kBufferedWithStderrResult);
  CHECK(run_script(retry + "./go run") == kBufferedResult);
}

TEST_CASE_METHOD(JobLogFixture, "job log: detects a GitHub Actions step") {
  set_env("GITHUB_ACTIONS", "true");
  check_step("./Runner.Worker env GITHUB_OUTPUT=o bash step", kLiveResult);
  CHECK(run_script("./Runner.Worker $R") == kBufferedResult);
  CHECK(run_script("./Runner.Worker env GITHUB_OUTPUT=o sh -c '$R 2>/dev/null'") == kLiveResult);
  CHECK(run_script("./Runner.Worker env GITHUB_OUTPUT=o bash -c 'exec $R > >(cat)'") ==
        kBufferedResult);
  CHECK(run_script("./Runner.Worker ./capture env GITHUB_OUTPUT=o $R") == kBufferedResult);
}

TEST_CASE_METHOD(JobLogFixture, "job log: detects an unknown runner by the streams that it reads") {
  set_env("VARIABLE", GENERATE("TEAMCITY_VERSION", "CODEBUILD_BUILD_ID", "GITHUB_OUTPUT"));
  check_step("./java env $VARIABLE=1 bash step", kLiveResult);
  CHECK(run_script("echo $(env $VARIABLE=1 $R)") == kBufferedResult);
}

TEST_CASE_METHOD(JobLogFixture, "job log: detects the socket of an Azure Pipelines script task") {
  capture_stdout(
      "mkdir -p _tasks/{Bash,CmdLine,Other}_0; for task in _tasks/*; do cp capture $task/task.js; "
      "done; cp capture Agent.Worker");
  set_env("TASK", GENERATE("Bash", "CmdLine"));
  check_step("TF_BUILD=True ./Agent.Worker ./_tasks/${TASK}_0/task.js bash step", kLiveResult);
  CHECK(run_script("TF_BUILD=True ./Agent.Worker ./_tasks/Other_0/task.js $R") == kBufferedResult);
}

TEST_CASE_METHOD(JobLogFixture, "job log: detects the GitLab shell executor") {
  write_gitlab_script();
  check_step("cat script | ./gitlab-runner bash", kLiveResult);
}

TEST_CASE_METHOD(ContainerFixture,
                 "job log: detects the GitLab shell executor with restricted /proc") {
  write_gitlab_script();
  // A new user namespace makes their /proc entries unreadable, like those of another user's
  // processes.
  write("su", "#!/bin/sh\nunshare -r setsid \"$@\"; exit");
  check_step("cat script | ./gitlab-runner ./su bash", kLiveResult);
}

TEST_CASE_METHOD(ContainerFixture, "job log: detects the GitLab Docker executor") {
  write_gitlab_script();
  check_step("cat script | GITLAB_CI=true $CONTAINER sh -c 'exec bash'", kLiveResult);
}

TEST_CASE_METHOD(ContainerFixture, "job log: detects the GitLab Kubernetes executor") {
  write_gitlab_script();
  set_env("KUBERNETES_SERVICE_HOST", "pod");
  check_step("echo 'bash script 2>&1 | tee -a output.log' | GITLAB_CI=true $CONTAINER bash",
             kLiveResult);
}

TEST_CASE_METHOD(ContainerFixture,
                 "job log: detects a Drone or Woodpecker or Bitbucket step container") {
  set_env(GENERATE("DRONE_STEP_NAME", "CI_WORKFLOW_NAME", "BITBUCKET_BUILD_NUMBER"), "1");
  check_step("$CONTAINER sh -c 'echo bash step | sh -e'", kLiveResult);
}

TEST_CASE_METHOD(ContainerFixture, "job log: detects a step of a GitHub container job") {
  set_env("GITHUB_ACTIONS", "true");
  check_step("bash pod ./init 'GITHUB_OUTPUT=o setsid bash step'", kLiveResult);
  CHECK(run_script("GITHUB_OUTPUT=o $CONTAINER $R") == kLiveResult);
}

TEST_CASE_METHOD(ContainerFixture, "job log: detects a Kubernetes container") {
  set_env("KUBERNETES_SERVICE_HOST", "pod");
  check_step("$CONTAINER $UNPRIVILEGED bash step", kLiveResult);
  CHECK(run_script("$CONTAINER $R") == kLiveResult);
  // Simulates an init process such as tini, then dumb-init, which starts its child in a new
  // session.
  CHECK(run_script("$CONTAINER sh -c '$R; exit'") == kLiveResult);
  CHECK(run_script("$CONTAINER sh -c 'setsid $R; exit'") == kLiveResult);
  CHECK(run_script("$CONTAINER sh -c '$UNPRIVILEGED $R; exit'") == kBufferedResult);
  CHECK(run_script("$R") == kBufferedResult);
}

TEST_CASE_METHOD(ContainerFixture, "job log: detects a pod with a shared PID namespace") {
  set_env("KUBERNETES_SERVICE_HOST", "pod");
  check_step("bash pod 'unshare -m ./pause' 'setsid bash step'", kLiveResult);
  set_env("OTHER", "setsid sh -c 'echo >ready; exec sleep 600' >/dev/null & read <ready");
  CHECK(run_script("bash pod 'unshare -m ./pause' \"unshare -m $OTHER; setsid $R\"") ==
        kLiveResult);
  CHECK(run_script("bash pod 'unshare -m ./pause' \"$OTHER; setsid $R\"") == kBufferedResult);
}

TEST_CASE_METHOD(ContainerFixture, "job log: stdout of docker exec or kubectl exec is buffered") {
  set_env(GENERATE("KUBERNETES_SERVICE_HOST", "GITLAB_CI", "NOTHING"), "1");
  CHECK(run_script("bash pod ./init 'setsid $R'") == kBufferedResult);
  CHECK(run_script("bash pod ./init \"setsid sh -c '$R; exit'\"") == kBufferedResult);
}

TEST_CASE_METHOD(ContainerFixture,
                 "job log: an uninspectable process counts as a reader unless it is a daemon") {
  set_env("GITLAB_CI", "true");
  // The /proc entries of a process are unreadable if its executable is unreadable.
  capture_stdout("cp /bin/sh hidden; chmod 111 hidden");
  write("step",
        "exec > >(./hidden -c 'echo >ready; while read l; do echo $l; done')\n"
        "read <ready; $R; exec >&-; wait $!");
  CHECK(run_script("$CONTAINER $UNPRIVILEGED bash step") == kBufferedResult);
  write("step", "mkfifo never; setsid ./hidden -c 'echo >ready; read l <never' & read <ready; $R");
  CHECK(run_script("$CONTAINER $UNPRIVILEGED bash step") == kLiveResult);
}

TEST_CASE_METHOD(ContainerFixture,
                 "job log: other containers buffer stdout and copy failed output to stderr") {
  check_step("$CONTAINER bash step", kBufferedWithStderrResult);
  CHECK(run_script("$CONTAINER retry -q -d 0 --failed-stdout drop ./flaky") == kBufferedResult);
  CHECK(run_script("TF_BUILD=True $CONTAINER $R") == kBufferedWithStderrResult);
}

TEST_CASE_METHOD(ContainerFixture, "job log: a pipe from a sandbox inside a job is buffered") {
  set_env(GENERATE("KUBERNETES_SERVICE_HOST", "GITHUB_OUTPUT"), "1");
  CHECK(run_script("unshare -rpf --mount-proc $R | cat") == kBufferedWithStderrResult);
  CHECK(run_script("unshare -rpf setsid $R | cat") == kBufferedResult);
}

}  // namespace
}  // namespace retry::test
