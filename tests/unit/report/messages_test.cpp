#include "report/messages.h"

#include <cerrno>
#include <csignal>

#include "report/status_lines.h"
#include "support/settings.h"
#include "support/testing.h"

namespace retry::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("StatusLines: prints the lines of the manual's example") {
  const Strategy strategy = parse_strategy("");
  std::string text;
  const TextWriter print = [&](std::string_view line) { text += line; };
  StatusLines lines({.label = "curl"}, strategy, print, print);
  lines.handle_event(AttemptEnded{.number = 1,
                                  .outcome = {.command_status = 7},
                                  .classification = {Verdict::retry, 7},
                                  .next_step = Wait{1100ms}});
  lines.handle_event(AttemptEnded{.number = 2,
                                  .outcome = {.timeout = TimeoutKind::attempt, .duration = 30s},
                                  .classification = {Verdict::retry, 124},
                                  .next_step = Wait{1900ms}});
  lines.handle_event(RunEnded{.elapsed = 34200ms, .attempt_count = 3});
  CHECK(text ==
        "retry: curl: attempt 1/5 failed (exit 7); next in 1.1s\n"
        "retry: curl: attempt 2/5 timed out after 30s; next in 1.9s\n"
        "retry: curl: succeeded on attempt 3 after 34.2s\n");
}

TEST_CASE("get_program_name: omits text that may be secret") {
  CHECK(get_program_name("curl -H secret") == "curl");
  CHECK(get_program_name("TOKEN=secret curl") == "TOKEN");
  CHECK(get_program_name("a\tsecret") == "a");
  CHECK(get_program_name("./job") == "./job");
  CHECK(get_program_name("./job --token se/cret") == "./job");
  CHECK(get_program_name("/bin/sh /etc/secret") == "/bin/sh");
  CHECK(get_program_name("TOKEN=/etc/secret") == "TOKEN");
}

TEST_CASE("describe_success: reports a nonzero status that matches --until") {
  const auto describe_last_attempt = [](const Outcome& outcome) {
    return describe_success(
        {.exit_status = outcome.get_status(), .elapsed = 2s, .attempt_count = 3},
        AttemptEnded{.outcome = outcome});
  };
  CHECK(describe_last_attempt({}) == "succeeded on attempt 3 after 2s");
  CHECK(describe_last_attempt({.command_status = 7}) ==
        "got exit 7 on attempt 3 after 2s, which matches --until");
  CHECK_THAT(describe_last_attempt({.command_status = 139, .signal = 11}),
             contains_substring("got SIGSEGV on"));
  CHECK_THAT(describe_last_attempt({.signal = 15, .timeout = TimeoutKind::attempt}),
             contains_substring("got a timeout on"));
}

TEST_CASE("describe_stop: formats the data of each stop reason") {
  const auto [reason, expected] = GENERATE(table<StopReason, std::string>({
      {std::monostate{}, "giving up: no attempts left"},
      {stop::WaitRejected{{.cause = Wait::Cause::rate}},
       "not run: --rate allows no attempt before the deadline"},
      {stop::FifoWithoutReader{"--output 'p'"},
       "not run: --output 'p' had no reader before the deadline"},
      {stop::StartFailed{"missing", ENOENT}, "command not found"},
      {stop::Cancelled{SIGTERM}, "cancelled by SIGTERM"},
      {stop::Cancelled{SIGINT, stop::ProcessesSurvived{.has_procfs = false}},
       "cancelled by SIGINT; without /proc, its descendants cannot be found and stopped"},
      {stop::InternalError{"cannot write stdout"}, "cannot write stdout"},
      {RetryBlocker{RetryBlocker::Cause::spool_limit_exceeded, 3, 1024},
       "giving up: cannot retry: descriptor 3 could not be buffered"},
      {RetryBlocker{RetryBlocker::Cause::sent_to_transport, 1},
       "giving up: cannot retry: stdout was already sent to the transport"},
  }));
  const RunEnded end{.stop_code = StopCode::attempts, .stop_reason = reason};
  CHECK(describe_stop(end, std::nullopt, parse_strategy("")) == expected);
}

TEST_CASE("escape_annotation: prevents a second workflow command") {
  CHECK(escape_annotation("50%\r\n::error::x") == "50%25%0D%0A::error::x");
}

}  // namespace
}  // namespace retry::test
