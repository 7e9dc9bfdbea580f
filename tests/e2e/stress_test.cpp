#include <csignal>
#include <format>
#include <thread>

#include "e2e/support/shell_fixture.h"
#include "os/environment.h"
#include "support/random_generator.h"

namespace retry::test {
namespace {

// Sends SIGTERM, SIGINT or SIGHUP to runs at random times.
class RandomSignalFixture : public ShellFixture {
 public:
  // Prefixes each run with a random element of `launchers`, in which "{}" is replaced by a
  // descriptor limit from 8 to 16.
  void check_runs(std::initializer_list<std::string> launchers);
};

void RandomSignalFixture::check_runs(std::initializer_list<std::string> launchers) {
  // scripts/stress raises the count.
  const int case_count = std::stoi(get_environment_variable("RETRY_STRESS_CASES").value_or("200"));
  set_env("ASAN_OPTIONS", "detect_leaks=0");
  const std::string body = get_stdout("mkdir d; seq 150000 | tee body");
  // A failed attempt leaves a process that keeps stderr open, so wait_for_result() times out if a
  // leftover process survives.
  write("job",
        "#!/bin/sh\n[ $RETRY_ATTEMPT = 3 ] && exec cat\nsleep 600 &\nhead -c 300000\nexit 1");

  RandomGenerator random(9);
  std::map<int, int> status_counts;
  Millis max_signal_delay{20};
  for (int iteration = 0; iteration < case_count; ++iteration) {
    const bool uses_output_file = random.next_double() < 0.3;
    const std::size_t descriptor_limit = 8 + random.next_integer(8);
    const std::string launcher_format = random.pick_one(launchers);
    const std::string launcher =
        std::vformat(launcher_format, std::make_format_args(descriptor_limit));
    const std::string script = std::format(
        "rm -f actual; exec < <(cat body 2>&-); echo >&2; exec {} retry -q -d 1ms --kill-leftovers "
        "--kill-after 50ms {} {} ./job",
        launcher, uses_output_file ? "-o actual" : "",
        random.pick_one({"", "--on-retry true", "--until-output 150000", "--silent-success",
                         "--scope s --adaptive"}));
    const auto job = start_script(script);
    job->wait_for_stderr("\n");
    const int signal = random.pick_one({SIGTERM, SIGINT, SIGHUP});
    std::jthread sender([&job, signal, delay = max_signal_delay * random.next_double()] {
      std::this_thread::sleep_for(delay);  // randomizes the signal time; not for synchronization
      job->send_signal(signal);
    });
    CAPTURE(iteration, script, signal);
    const ProcessResult result = job->wait_for_result();
    CAPTURE(result);
    if (result.status == 0) REQUIRE(((uses_output_file ? read("actual") : result.out) == body));
    if (uses_output_file && read("actual") != "(missing)") REQUIRE((read("actual") == body));
    REQUIRE(body.starts_with(result.out));
    ++status_counts[result.status];
    // Adapts `max_signal_delay` so that the signal times cover a whole run at any machine speed.
    if (launcher.empty()) max_signal_delay *= result.status == 0 ? 0.8 : 1.04;
  }
  CHECK(get_stdout("find . -name '.retry-*'").empty());
  CHECK(status_counts[0] > 0);
  CHECK(status_counts[-SIGTERM] > 0);
}

TEST_CASE_METHOD(
    RandomSignalFixture,
    "random signal: causes no hang or leftover process or temporary file or false success",
    "[stress]") {
  check_runs({"", "", "", "prlimit -n{}", "fake_command launch no-clone --"});
}

TEST_CASE_METHOD(RandomSignalFixture, "random signal: is handled correctly on a full disk",
                 "[stress]") {
  require_namespaces();
  write("full", "mount -t tmpfs -o size=500k none d; TMPDIR=d exec \"$@\"");
  check_runs({"", "unshare -rm sh full"});
}

}  // namespace
}  // namespace retry::test
