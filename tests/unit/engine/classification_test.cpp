#include <algorithm>
#include <csignal>

#include "support/settings.h"
#include "support/testing.h"

namespace retry::test {
namespace {

// An outcome and the names of the rules whose patterns matched its output.
struct OutcomeWithMatches {
  Outcome outcome;
  std::vector<std::string> matches{};
};

OutcomeWithMatches make_exit_outcome(int status, std::vector<std::string> matches = {}) {
  return {{.command_status = status}, std::move(matches)};
}

Outcome make_signal_outcome(int signal) {
  return {.command_status = 128 + signal, .signal = signal};
}

const Outcome kTimedOutOutcome{
    .command_status = 143, .signal = SIGTERM, .timeout = TimeoutKind::attempt};

// Returns "VERDICT EXIT_STATUS" for `outcome` under `options`. `matches` holds the names of the
// rules whose patterns matched.
std::string classify_to_string(std::string_view options, const Outcome& outcome,
                               const std::vector<std::string>& matches = {}) {
  const Rules rules = parse_settings(options).rules;
  Outcome matched_outcome = outcome;
  for (std::size_t index = 0; index < rules.list.size(); ++index) {
    if (std::ranges::contains(matches, rules.list[index].name)) {
      matched_outcome.matched_rules.add(index);
    }
  }
  const Classification classification = classify_outcome(rules, matched_outcome);
  return std::string{to_string(classification.verdict)} + " " +
         std::to_string(classification.exit_status);
}

std::string classify_to_string(std::string_view options,
                               const OutcomeWithMatches& outcome_with_matches) {
  return classify_to_string(options, outcome_with_matches.outcome, outcome_with_matches.matches);
}

TEST_CASE("classify_outcome: retries every failure except SIGINT by default") {
  CHECK(classify_to_string("", make_exit_outcome(0)) == "success 0");
  CHECK(classify_to_string("", make_exit_outcome(127)) == "retry 127");
  CHECK(classify_to_string("", make_signal_outcome(SIGSEGV)) == "retry 139");
  CHECK(classify_to_string("", kTimedOutOutcome) == "retry 124");
  CHECK(classify_to_string("", Outcome{.timeout = TimeoutKind::attempt}) == "retry 124");
  CHECK(classify_to_string("", make_exit_outcome(130)) == "permanent 130");
  CHECK(classify_to_string("", make_signal_outcome(SIGINT)) == "permanent 130");
  CHECK(classify_to_string("--retry-on 130", make_exit_outcome(130)) == "retry 130");
}

TEST_CASE("classify_outcome: order is cancelled, cannot start, success, stop, throttle, retry") {
  const std::string options =
      "--retry-on fail --throttle-on 3-5 --stop-on 4-5 --success-on 5,127 --stop-on-output s "
      "--throttle-on-output t";
  CHECK(classify_to_string(options, Outcome{.command_status = 5, .cancelled = true}) ==
        "permanent 5");
  CHECK(classify_to_string(options, Outcome{.command_status = 127, .started = false}) ==
        "permanent 127");
  CHECK(classify_to_string(options, make_exit_outcome(5)) == "success 0");
  CHECK(classify_to_string(options, make_exit_outcome(4)) == "permanent 4");
  CHECK(classify_to_string(options, make_exit_outcome(3)) == "throttle 3");
  CHECK(classify_to_string(options, make_exit_outcome(2)) == "retry 2");
  CHECK(classify_to_string(options, make_exit_outcome(3, {"stop-on-output"})) == "permanent 3");
  CHECK(classify_to_string(options, make_exit_outcome(2, {"throttle-on-output"})) == "throttle 2");
  CHECK(classify_to_string(options, make_exit_outcome(0, {"stop-on-output"})) == "success 0");
}

TEST_CASE("option --retry-on: restricts retries, except after a timeout or a throttle") {
  CHECK(classify_to_string("--retry-on 2", make_exit_outcome(1)) == "permanent 1");
  CHECK(classify_to_string("--retry-on-output x", make_exit_outcome(1)) == "permanent 1");
  CHECK(classify_to_string("--retry-on 2 --retry-on-output x",
                           make_exit_outcome(1, {"retry-on-output"})) == "retry 1");
  CHECK(classify_to_string("--retry-on 2 --throttle-on 1", make_exit_outcome(1)) == "throttle 1");
  CHECK(classify_to_string("--retry-on 2", kTimedOutOutcome) == "retry 124");
  CHECK(classify_to_string("--stop-on SIGTERM", kTimedOutOutcome) == "retry 124");
  CHECK(classify_to_string("--stop-on timeout", kTimedOutOutcome) == "permanent 124");
  CHECK(classify_to_string("--stop-on timeout", make_exit_outcome(124)) == "retry 124");
  CHECK(classify_to_string("--stop-on segv", make_signal_outcome(SIGSEGV)) == "permanent 139");
}

TEST_CASE("classify_outcome: an output rule overrides a success status") {
  CHECK(classify_to_string("--until-output x", make_exit_outcome(0)) == "retry 1");
  CHECK(classify_to_string("--until-output x --retry-on 7", make_exit_outcome(0)) == "retry 1");
  CHECK(classify_to_string("--until-output x", make_exit_outcome(0, {"until-output"})) ==
        "success 0");
  CHECK(classify_to_string("--until-output x", make_exit_outcome(3, {"until-output"})) ==
        "retry 3");
  CHECK(classify_to_string("--fail-on-output x", make_exit_outcome(0, {"fail-on-output"})) ==
        "retry 1");
  CHECK(classify_to_string("--until-output x --stop-on-output y",
                           make_exit_outcome(0, {"stop-on-output"})) == "permanent 1");
}

TEST_CASE("option --until-output: is not satisfied by output that matches --stop-on-output") {
  const std::string options = "--until-output x --stop-on-output y";
  const std::vector<std::string> matches{"until-output", "stop-on-output"};
  CHECK(classify_to_string(options, make_exit_outcome(0, matches)) == "permanent 1");
  CHECK(classify_to_string(options + " --until 0", make_exit_outcome(0, matches)) == "permanent 1");
  CHECK(classify_to_string(options + " --success-on 3", make_exit_outcome(3, matches)) ==
        "permanent 3");
  CHECK(classify_to_string("--stop-on-output y", make_exit_outcome(0, {"stop-on-output"})) ==
        "success 0");
}

TEST_CASE(
    "option --until: a listed status is a success, except on deadline, cancel or start failure") {
  CHECK(classify_to_string("--until 3 --stop-on 3", make_exit_outcome(3)) == "success 3");
  CHECK(classify_to_string("--until SIGSEGV", make_signal_outcome(SIGSEGV)) == "success 139");
  CHECK(classify_to_string("--until timeout", kTimedOutOutcome) == "success 124");
  CHECK(classify_to_string("--until fail", Outcome{.timeout = TimeoutKind::deadline}) ==
        "retry 124");
  CHECK(classify_to_string("--until fail", Outcome{.command_status = 127, .started = false}) ==
        "permanent 127");
  CHECK(classify_to_string("--until fail", Outcome{.command_status = 143, .cancelled = true}) ==
        "permanent 143");
  CHECK(classify_to_string("--while success", make_exit_outcome(3)) == "permanent 3");
}

TEST_CASE("option --until and --while: determine the verdict and preserve the exit status") {
  CHECK(classify_to_string("--until fail", make_exit_outcome(0)) == "retry 0");
  CHECK(classify_to_string("--until fail", make_exit_outcome(3)) == "success 3");
  CHECK(classify_to_string("--until success", make_exit_outcome(0)) == "success 0");
  CHECK(classify_to_string("--while 5-7", make_exit_outcome(6)) == "retry 6");
  CHECK(classify_to_string("--while 5-7", make_exit_outcome(8)) == "permanent 8");
  CHECK(classify_to_string("--while 5-7", make_exit_outcome(0)) == "success 0");
  CHECK(classify_to_string("--while 1 --until 1", make_exit_outcome(1)) == "success 1");
  CHECK(classify_to_string("--until 0 --retry-on 7", make_exit_outcome(9)) == "permanent 9");
  CHECK(classify_to_string("--until 0 --stop-on 9", make_exit_outcome(9)) == "permanent 9");
  CHECK(classify_to_string("--until 0 --until-output x", make_exit_outcome(0)) == "retry 1");
}

TEST_CASE("option --success-on-output: overrides a failure status, but not a timeout") {
  const std::vector<std::string> matches{"success-on-output", "stop-on-output"};
  CHECK(classify_to_string("--stop-on-output y --success-on-output x",
                           make_exit_outcome(3, matches)) == "success 0");
  CHECK(classify_to_string("--success-on-output x", make_exit_outcome(3)) == "retry 3");
  CHECK(classify_to_string("--success-on-output x", kTimedOutOutcome, matches) == "retry 124");
}

TEST_CASE("option --check: its exit status replaces that of the command") {
  const auto classify_with_check = [](std::string_view options, int status, int check_status) {
    return classify_to_string(options,
                              Outcome{.command_status = status, .check_status = check_status});
  };
  CHECK(classify_with_check("", 3, 0) == "success 0");
  CHECK(classify_with_check("", 0, 2) == "retry 1");
  CHECK(classify_with_check("", 130, 2) == "retry 130");
  CHECK(classify_with_check("", 0, 255) == "permanent 1");
  CHECK(classify_with_check("", 3, 255) == "permanent 3");
  CHECK(classify_with_check("--stop-on 3", 3, 1) == "permanent 3");
  CHECK(classify_with_check("--throttle-on 3", 3, 1) == "throttle 3");
  CHECK(classify_with_check("--until-output x", 3, 0) == "retry 3");
  CHECK(classify_with_check("--profile curl", 3, 1) == "retry 3");
}

TEST_CASE("classify_outcome: options override profile rules, which still detect a throttle") {
  const auto classify_http_response = [](std::string_view options, std::size_t status,
                                         std::optional<Millis> retry_after = {}) {
    return classify_to_string("--profile curl " + std::string{options},
                              Outcome{.command_status = 22, .response = {status, retry_after}});
  };
  CHECK(classify_http_response("", 404) == "permanent 22");
  CHECK(classify_http_response("--retry-on 22", 404) == "retry 22");
  CHECK(classify_http_response("--retry-on 22", 429) == "throttle 22");
  CHECK(classify_http_response("--stop-on 22", 429) == "permanent 22");
  CHECK(classify_http_response("--success-on 22", 404) == "success 0");
  CHECK(classify_http_response("", 403) == "permanent 22");
  CHECK(classify_http_response("", 403, Millis{}) == "throttle 22");
}

TEST_CASE("classify_outcome: a profile rule for status 0 applies unless --success-on 0 is set") {
  CHECK(classify_to_string("--profile apt", make_exit_outcome(0)) == "success 0");
  CHECK(classify_to_string("--profile apt", make_exit_outcome(0, {"download failed"})) ==
        "retry 1");
  CHECK(classify_to_string("--profile apt", make_exit_outcome(0, {"locked"})) == "success 0");
  CHECK(classify_to_string("--profile apt --success-on 0",
                           make_exit_outcome(0, {"download failed"})) == "success 0");
}

}  // namespace
}  // namespace retry::test
