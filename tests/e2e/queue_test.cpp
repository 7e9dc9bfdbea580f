#include <csignal>

#include "e2e/support/scope_fixture.h"

namespace retry::test {
namespace {

// Starts a run that acquires a concurrency slot or queues for one. Its command prints "holding" and
// exits after the FIFO `fifo_name` is written and closed.
std::unique_ptr<Job> start_slot_holder(const ShellFixture& shell, const std::string& fifo_name,
                                       const std::string& options = "--concurrency 1") {
  return shell.start_script("mkfifo " + fifo_name + "; exec retry -v --scope s --stdout live " +
                            options + " sh -c 'echo holding >&2; exec cat " + fifo_name + "'");
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --rate: reserves consecutive start times and honors the deadline") {
  USE_EACH_STORE;
  CHECK(run_script("retry --scope s --rate 1/h echo ran") == ProcessResult{0, "ran\n"});
  CHECK(run_script("retry --scope s --rate 1/h --deadline 59m echo ran") ==
        ProcessResult{124, "",
                      "retry: echo: not run: --rate allows no attempt before the deadline\n"});

  // Checks only a lower bound, which also holds on a slow machine.
  const auto elapsed_us = get_json(
      "retry --scope s --scope-reset; start=${EPOCHREALTIME/.}; seq 21 | xargs -P 21 -I{} retry "
      "--scope s --rate 50/s true && echo $((${EPOCHREALTIME/.} - start))");
  CHECK(elapsed_us >= 400'000);
}

TEST_CASE_METHOD(ShellFixture, "option --rate: spaces the attempts of one run without a scope") {
  CHECK(run_script("retry --rate 10/s -d 0 -n 3 --report r false").status == 1);
  CHECK(get_json("cat r")["attempt_count"] == 3);
  CHECK(get_json("cat r")["elapsed_ms"] >= 200);
  CHECK(get_json("retry --rate 1/m -d 1s -n 3 --plan --json")["total_min_ms"] == 120'000);
  CHECK_THAT(run_script("retry --concurrency 2 true").err, contains_substring("add --scope NAME"));
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --concurrency: limits 200 queued runs and admits all of them", "[slow]") {
  USE_EACH_STORE;
  set_env("RUN_COUNT", std::to_string(kConcurrentRunCount));
  write("job", "echo 1 >>log; flock -s barrier true; echo -1 >>log; [ $RETRY_ATTEMPT = 2 ]");
  const ProcessResult result = run_script(R"(
    exec 9>barrier; flock 9
    for run in $(seq $RUN_COUNT); do retry -q --scope s --concurrency 3 -d 0 sh job 9>&- & done
    until retry --scope s --scope-status | grep -q "3 running, $((RUN_COUNT - 3)) waiting" &&
      [ $(wc -l <log) = 3 ]; do :; done
    flock -u 9; wait
    awk '{ running += $1; if (running > max) max = running } END { print max, NR / ENVIRON["RUN_COUNT"] }' log)");
  CHECK(result == ProcessResult{0, "3 4\n"});
  CHECK(get_scope_status()["queue"] == nlohmann::json{{"running", 0}, {"waiting", 0}});
  CHECK(get_stdout("find . -name '*.run' -o -name '*.[01].json'").empty());
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --concurrency: passes a slot on in queue order however its holder exits") {
  USE_EACH_STORE;
  const auto first = start_slot_holder(*this, "a");
  first->wait_for_stderr("holding");
  const auto second = start_slot_holder(*this, "b", "--concurrency 1 --stop-on 143");
  second->wait_for_stderr("waiting in the scope's queue");
  const auto third = start_slot_holder(*this, "c");
  third->wait_for_stderr("waiting in the scope's queue");
  CHECK(
      run_script("retry --scope s --concurrency 1 --deadline 6s --report r echo ran") ==
      ProcessResult{124, "", "retry: echo: not run: still in the scope's queue at the deadline\n"});
  CHECK(get_json("cat r")["queue_wait_ms"] > 0);
  CHECK(get_scope_status()["queue"]["waiting"] == 2);

  get_stdout(": >a");
  second->wait_for_stderr("holding");
  second->send_signal(SIGTERM);
  CHECK(count_occurrences(second->wait_for_result().err, "waiting in") == 1);
  CHECK(get_scope_status()["queue"] == nlohmann::json{{"running", 1}, {"waiting", 0}});
  get_stdout(": >c");
  CHECK(third->wait_for_result().status == 0);
  CHECK(run_script("retry --scope s --concurrency 1 no-such-command").status == 127);
  CHECK(get_scope_status()["queue"]["running"] == 0);
}

TEST_CASE_METHOD(ScopeFixture,
                 "option --concurrency: frees a killed run's slot and keeps an older run's slot") {
  const std::string kind = GENERATE("files", "redis");
  use_store(kind);
  const auto older = start_slot_holder(*this, "a", "--concurrency 2");
  older->wait_for_stderr("holding");
  const auto killed = start_slot_holder(*this, "b", "--concurrency 2");
  killed->wait_for_stderr("holding");
  killed->send_signal(SIGKILL);
  killed->wait_for_result();
  CHECK(get_scope_status()["queue"]["running"] == (kind == "files" ? 1 : 2));

  const auto next = start_slot_holder(*this, "c", "--concurrency 2");
  next->wait_for_stderr("holding");
  CHECK(get_scope_status()["queue"]["running"] == 2);
  CHECK(count_occurrences(get_stdout("find . -name '*.run'"), "\n") == (kind == "files" ? 2 : 0));
}

}  // namespace
}  // namespace retry::test
