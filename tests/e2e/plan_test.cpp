#include "backoff/backoff.h"
#include "e2e/support/shell_fixture.h"
#include "util/strings.h"

namespace retry::test {
namespace {

// Returns options that select `policy` with delays of a few milliseconds.
std::string make_short_delay_options(const Policy& policy) {
  std::string options = "-p " + std::string{policy.name};
  if (policy.defaults.delays) options += policy.accepts_delay_list ? " -d 3ms,9ms,5ms" : " -d 7ms";
  if (policy.defaults.min_delay) options += " --min-delay 2ms";
  if (policy.defaults.base_exponent) options += " --base-exponent 3";
  if (policy.jitter_forms == JitterForms::any) options += " -j 30%";
  return options;
}

TEST_CASE_METHOD(ShellFixture,
                 "option --plan: matches the delays of a seeded run for every policy") {
  for (const Policy& policy : list_policies()) {
    const std::string retry = "retry -q -n 5 --seed 42 " + make_short_delay_options(policy);
    const auto plan = capture_json(retry + " --plan --json");
    const auto report = capture_json(retry + " --report /dev/stdout false || true");
    REQUIRE(plan["waits"].size() == 4);
    double total_delay_ms = 0;
    for (std::size_t index = 0; index < 4; ++index) {
      const auto& attempt = report["attempts"][index];
      const double attempt_duration_ms =
          policy.includes_attempt_duration ? attempt["duration_ms"].get<double>() : 0;
      const double expected_delay_ms =
          std::max(0.0, plan["waits"][index]["sample_ms"].get<double>() - attempt_duration_ms);
      CAPTURE(policy.name, index);
      CHECK_THAT(attempt["wait_ms"].get<double>(), is_close_to(expected_delay_ms, 0.002));
      total_delay_ms += expected_delay_ms;
    }
    CHECK(report["elapsed_ms"] >= total_delay_ms);
  }
}

TEST_CASE_METHOD(ShellFixture, "jitter: concurrent runs without a seed get different delays") {
  const std::string plans =
      capture_stdout("for i in {1..20}; do retry --plan --json & done | sort -u");
  CHECK(count_occurrences(plans, "\n") == 20);
  CHECK(capture_stdout(
            "for i in 1 2 3 4; do retry -q -n 4 -d 5ms -j full --report r$i false & done; wait;"
            "for i in 1 2 3 4; do grep -o 'wait_ms[^}]*' r$i | paste -s; done | sort -u | wc -l") ==
        "4\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "option --plan: 5000 attempts of any policy have positive and bounded delays") {
  for (const Policy& policy : list_policies()) {
    const std::string jitter =
        policy.budget_capacity ? " -j equal" : "";  // AWS's full jitter may draw 0
    const auto plan = capture_json("retry --plan --json -n 5000 --budget 100000 -p " +
                                   std::string{policy.name} + jitter);
    CAPTURE(policy.name);
    CHECK(plan["waits"].size() == 4999);
    CHECK(std::ranges::all_of(plan["waits"], [](const auto& delay) {
      return delay["min_ms"] > 0 && delay["min_ms"] <= delay["sample_ms"] &&
             delay["sample_ms"] <= delay["max_ms"] && delay["max_ms"] <= 144'000;
    }));
  }
}

TEST_CASE_METHOD(ShellFixture, "option --max-delay: the default lets a long delay grow") {
  const auto plan = capture_json("retry --plan --json -n 6 -d 90s --factor 2 -j none");
  std::vector<double> seconds;
  for (const auto& delay : plan["waits"])
    seconds.push_back(delay["sample_ms"].get<double>() / 1000);
  CHECK(seconds == std::vector<double>{90, 180, 360, 720, 720});
}

TEST_CASE_METHOD(ShellFixture, "option --plan: fits in 80 columns and does not run the command") {
  const std::string options =
      GENERATE("", "-p azure-storage", "-n forever", "-n 1", "-d 0", "-n 100000 -d 36500d -j 99%",
               "--deadline 1h -p decorrelated");
  const std::string plan = capture_stdout("retry --plan " + options + " touch ran; ! test -e ran");
  CHECK_THAT(plan, contains_substring("Worst case: "));
  for (const std::string_view line : split_string(plan, '\n')) CHECK(line.size() < 80);
}

TEST_CASE_METHOD(ShellFixture, "AWS policies: a throttle has its own backoff and retry cost") {
  const auto report = capture_json(
      "retry -q -p aws-legacy -j none --throttle-delay 3ms -d 1ms --throttle-on 2 --budget 5 -n 9 "
      "--report /dev/stdout sh -c 'exit $((RETRY_ATTEMPT < 3 ? 2 : 1))' || true");
  CHECK(report["reason"] == "budget");
  CHECK(report["attempt_count"] == 4);
  CHECK(report["attempts"][1]["verdict"] == "throttle");
  CHECK(report["attempts"][1]["wait_ms"] == 6);
  CHECK(report["attempts"][2]["wait_ms"] == 4);
}

}  // namespace
}  // namespace retry::test
