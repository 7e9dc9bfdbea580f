#include "engine/exit_status.h"

#include <csignal>

#include "support/settings.h"
#include "support/testing.h"

namespace retry::test {
namespace {

RunSummary make_run_summary(StopCode stop_code, const Outcome& last_outcome,
                            std::string_view options = "") {
  return {stop_code, last_outcome, classify_outcome(parse_settings(options).rules, last_outcome)};
}

// Returns a copy of `summary` with `field` set to `value`.
template <class Field, class Value>
RunSummary override_summary_field(RunSummary summary, Field RunSummary::* field, Value value) {
  summary.*field = std::move(value);
  return summary;
}

// Returns the summary of a run that received SIGTERM during the attempt `last_outcome`.
RunSummary make_cancelled_summary(Outcome last_outcome) {
  last_outcome.cancelled = true;
  return override_summary_field(make_run_summary(StopCode::cancelled, last_outcome),
                                &RunSummary::cancel_signals, std::vector{SIGTERM});
}

TEST_CASE("compute_exit_status: returns the documented status for each run summary") {
  using enum StopCode;
  const RunSummary succeeded = make_run_summary(success, {0});
  const RunSummary failed = make_run_summary(attempts, {7});
  const ExitStatus terminated{cancelled, 143, SIGTERM};
  const auto delivery = &RunSummary::delivery_status;
  const auto cancel_signals = &RunSummary::cancel_signals;

  const std::vector<std::tuple<std::string, RunSummary, ExitStatus>> test_cases{
      {"last attempt succeeded", succeeded, {success, 0}},
      {"last attempt failed", failed, {attempts, 7}},
      {"command terminated by a signal",
       make_run_summary(attempts, {139, SIGSEGV}),
       {attempts, 139}},
      {"status listed in --success-on",
       make_run_summary(success, {3}, "--success-on 3"),
       {success, 0}},
      {"--until-output not matched",
       make_run_summary(attempts, {0}, "--until-output x"),
       {attempts, 1}},
      {"--consecutive not reached", make_run_summary(deadline, {0}), {deadline, 1}},
      {"circuit breaker open", {breaker}, {breaker, 75}},
      {"attempt timed out",
       make_run_summary(attempts, {143, SIGTERM, TimeoutKind::attempt}),
       {attempts, 124}},
      {"deadline expired before the first attempt", {deadline}, {deadline, 124}},
      {"process could not be terminated",
       override_summary_field(failed, &RunSummary::has_surviving_processes, true),
       {cannot_stop, 124}},
      {"stdout reader stalled",
       override_summary_field(failed, delivery, DeliveryStatus::reader_stalled),
       {deadline, 124}},
      {"internal error",
       override_summary_field(succeeded, &RunSummary::has_internal_error, true),
       {error, 125}},
      {"write to stdout failed",
       override_summary_field(succeeded, delivery, DeliveryStatus::failed),
       {error, 125}},
      {"command not found",
       make_run_summary(cannot_start, {.command_status = 127, .started = false}),
       {cannot_start, 127}},
      {"stdout reader closed the pipe",
       override_summary_field(succeeded, delivery, DeliveryStatus::reader_closed),
       {reader_closed, 141}},

      {"SIGTERM during a delay",
       override_summary_field(failed, cancel_signals, std::vector{SIGTERM}), terminated},
      {"SIGTERM after a successful attempt",
       override_summary_field(succeeded, cancel_signals, std::vector{SIGTERM}), terminated},
      {"SIGTERM terminated the command", make_cancelled_summary({143, SIGTERM}), terminated},
      {"second signal terminated the command",
       override_summary_field(make_cancelled_summary({130, SIGINT}), cancel_signals,
                              std::vector{SIGTERM, SIGINT}),
       {cancelled, 130, SIGINT}},
      {"command handled SIGTERM and exited 9", make_cancelled_summary({9}), {cancelled, 9}},
      {"command handled SIGTERM and exited 0", make_cancelled_summary({0}), {cancelled, 0}},
      {"command handled SIGTERM, but the write to stdout failed",
       override_summary_field(make_cancelled_summary({0}), delivery, DeliveryStatus::failed),
       terminated},
      {"command handled SIGTERM, but --output was not written",
       override_summary_field(make_cancelled_summary({0}), &RunSummary::has_output_file, true),
       terminated},
  };
  for (const auto& [description, summary, expected] : test_cases) {
    const ExitStatus actual = compute_exit_status(summary);
    CAPTURE(description, to_string(actual.stop_code), actual.status);
    CHECK(actual == expected);
  }
}

}  // namespace
}  // namespace retry::test
