#include "e2e/support/shell_fixture.h"
#include "util/strings.h"

namespace retry::test {
namespace {

// Column indexes in the simulator's result table.
enum class Metric : std::size_t { call_count = 2, failure_count, give_up_count, mean_finish_time };

double run_simulation(const ShellFixture& shell, const std::string& arguments, Metric metric) {
  const std::string row = shell.get_stdout("$BUILD/bench/simulate " + arguments + " | tail -n 1");
  return std::stod(std::string{split_string(row, '|').at(static_cast<std::size_t>(metric))});
}

// The expected values are the output of aws-samples/aws-arch-backoff-simulator at 66cb1692 for 100
// clients.
TEST_CASE_METHOD(ShellFixture, "simulator: reproduces the published contention results") {
  const auto [options, expected_call_count] =
      GENERATE(table<std::string, double>({{"-d 0", 2426},
                                           {"-d 10ms --max-delay 2s -j none", 1846},
                                           {"-d 10ms --max-delay 2s -j equal", 813},
                                           {"-d 10ms --max-delay 2s -j full", 796},
                                           {"-d 5ms --max-delay 2s -p decorrelated", 999}}));
  CHECK_THAT(run_simulation(*this, "contention trials=10 '-n forever " + options + "'",
                            Metric::call_count),
             is_close_to(expected_call_count, expected_call_count / 20));
}

TEST_CASE_METHOD(ShellFixture,
                 "simulator: --coordinate reduces failed calls and recovery time in an outage") {
  const std::string baseline =
      "outage trials=5 '-p exponential -n 40 -d 250ms --max-delay 4s -j full'";
  const std::string coordinated = baseline + "' --scope s --coordinate'";
  CHECK(run_simulation(*this, coordinated, Metric::failure_count) * 5 <
        run_simulation(*this, baseline, Metric::failure_count));
  CHECK((run_simulation(*this, coordinated, Metric::mean_finish_time) - 15000) * 2 <
        run_simulation(*this, baseline, Metric::mean_finish_time) - 15000);
  CHECK(run_simulation(*this, coordinated, Metric::give_up_count) == 0);
}

TEST_CASE_METHOD(ShellFixture,
                 "simulator: a shared limiter reduces rejections under a rate limit") {
  const std::string baseline =
      "rate-limit clients=20 svg=load.svg '-n 10 -d 100ms --max-delay 2s -j full'";
  CHECK(run_simulation(*this, baseline + "' --scope s --adaptive'", Metric::failure_count) * 5 <
        run_simulation(*this, baseline, Metric::failure_count));
  CHECK_THAT(read("load.svg"), contains_substring("<svg") && contains_substring("--max-delay 2s"));
}

}  // namespace
}  // namespace retry::test
