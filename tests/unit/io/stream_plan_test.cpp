#include "io/stream_plan.h"

#include "support/settings.h"
#include "support/testing.h"

namespace retry::test {
namespace {

constexpr FileInfo kPipe{FileKind::pipe, 1, 1};
constexpr FileInfo kOtherPipe{FileKind::pipe, 1, 2};
constexpr FileInfo kFile{FileKind::regular, 2, 1};
constexpr FileInfo kTerminal{FileKind::terminal, 3, 1};
constexpr FileInfo kNull{FileKind::null, 4, 1};

StreamPlan make_stream_plan(std::string_view options, const InheritedDescriptors& descriptors) {
  const Settings settings = parse_settings(options);
  return plan_streams(settings.streams, settings.rules, descriptors);
}

// Returns a short name for the alternative that `route` holds.
std::string_view get_route_name(const OutputRoute& route) {
  constexpr std::array<std::string_view, std::variant_size_v<OutputRoute>> kNames{
      "live", "on_failure", "transport", "in_place", "spooled", "staged", "to_file"};
  return kNames.at(route.index());
}

std::string_view get_stdout_route(std::string_view options,
                                  const InheritedDescriptors& descriptors) {
  return get_route_name(make_stream_plan(options, descriptors).stdout_plan.route);
}

TEST_CASE("plan_streams: buffers a data stdout and keeps a log live") {
  const InheritedDescriptors piped{.stdout_info = kPipe, .stderr_info = kOtherPipe};
  const InheritedDescriptors merged{.stdout_info = kPipe, .stderr_info = kPipe};
  const InheritedDescriptors ci_step{
      .stdout_info = kPipe, .stderr_info = kOtherPipe, .stdout_consumer = StdoutConsumer::job_log};
  // clang-format off
  const std::vector<std::tuple<std::string, InheritedDescriptors, std::string, std::string, bool>> rows{
    // options          descriptors                       stdout        stderr        shared sink
    {"",                 piped,                            "spooled",    "live",       false},
    {"",                 {.stdout_info = kFile, .stderr_info = kTerminal}, "staged",     "live",       false},
    {"",                 {.stdout_info = kTerminal, .stderr_info = kFile}, "live",       "live",       false},
    {"",                 {.stdout_info = kNull, .stderr_info = kFile},     "live",       "live",       false},
    {"",                 {},                               "live",       "live",       false},
    {"",                 merged,                           "live",       "live",       true},
    {"",                 ci_step,                          "live",       "live",       false},
    {"--stdout live",    piped,                            "live",       "live",       false},
    {"--stdout once",    merged,                           "spooled",    "live",       false},
    {"-o f",             merged,                           "to_file",    "live",       false},
    {"--silent-success", piped,                            "spooled",    "on_failure", false},
    {"--silent-success", merged,                           "on_failure", "on_failure", true},
    {"--silent-success", ci_step,                          "on_failure", "on_failure", false},
  };
  // clang-format on
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto& [options, descriptors, stdout_route, stderr_route, shares_sink] = rows[row];
    const StreamPlan plan = make_stream_plan(options, descriptors);
    CAPTURE(row);
    CHECK(get_route_name(plan.stdout_plan.route) == stdout_route);
    CHECK(get_route_name(plan.stderr_plan.route) == stderr_route);
    CHECK(plan.shares_sink == shares_sink);
  }
}

TEST_CASE("plan_streams: buffers a download even if stdout is a log") {
  InheritedDescriptors descriptors{
      .stdout_info = kPipe, .stderr_info = kPipe, .tool_requirements = {.is_stdout_data = true}};
  CHECK(get_stdout_route("", descriptors) == "spooled");
  CHECK(get_stdout_route("--stdout live", descriptors) == "live");
  CHECK(get_stdout_route("--silent-success", descriptors) == "on_failure");
  descriptors.stdout_info = descriptors.stderr_info = kTerminal;
  CHECK(get_stdout_route("", descriptors) == "live");
}

TEST_CASE("plan_streams: buffers a container's stdout and shows that of failed attempts") {
  const InheritedDescriptors container{.stdout_info = kPipe,
                                       .stderr_info = kOtherPipe,
                                       .stdout_consumer = StdoutConsumer::container};
  CHECK(get_stdout_route("", container) == "spooled");
  CHECK(make_stream_plan("", container).shows_failed_stdout);
  CHECK_FALSE(make_stream_plan("--failed-stdout drop", container).shows_failed_stdout);
  CHECK_FALSE(make_stream_plan("-o f", container).shows_failed_stdout);
  CHECK_FALSE(
      make_stream_plan("", {.stdout_info = kPipe, .stderr_info = kOtherPipe}).shows_failed_stdout);
}

TEST_CASE("plan_streams: monitors a live stream only when an option reads it") {
  const auto [options, out, err] = GENERATE(table<std::string, bool, bool>({
      {"", false, false},
      {"--idle-timeout 1", true, true},
      {"--until-output x", true, true},
      {"--until-output x --match stdout", true, false},
      {"--retry-after --match stderr", false, true},
      {"--profile curl", false, true},
      {"--profile curl --until-output x", true, true},
      {"--check true", false, false},
      {"--check $RETRY_STDOUT", true, false},
      {"--on-retry $RETRY_STDERR", false, true},
  }));
  const StreamPlan plan =
      make_stream_plan(options, {.stdout_info = kTerminal, .stderr_info = kTerminal});
  CAPTURE(options);
  CHECK(plan.stdout_plan.is_monitored == out);
  CHECK(plan.stderr_plan.is_monitored == err);
}

TEST_CASE("plan_streams: replays files and pipes and sockets but not devices") {
  using enum FileKind;
  for (const FileKind kind : {closed, regular, pipe, socket, terminal, null, other}) {
    const bool replayed = kind == regular || kind == pipe || kind == socket;
    CHECK(make_stream_plan("", {{{{0}, {kind}}}}).replayed_inputs.size() == (replayed ? 1 : 0));
  }
}

TEST_CASE("plan_streams: replays other descriptors except IPC channels") {
  const auto [options, source, replayed] = GENERATE(table<std::string, InputSource, bool>({
      {"", {{3}, kFile}, true},
      {"", {{3}, kPipe}, true},
      {"", {.fds = {3}, .info = kPipe, .is_also_writable = true}, false},
      {"", {.fds = {0}, .info = kPipe, .is_also_writable = true}, true},
      {"--stdin inherit", {{0}, kPipe}, false},
      {"--stdin inherit", {{3}, kFile}, false},
      {"--stdin inherit", {.fds = {63}, .info = kPipe, .is_named_in_argv = true}, true},
  }));
  CAPTURE(options, source.fds);
  CHECK(make_stream_plan(options, {{source}}).replayed_inputs.size() == (replayed ? 1 : 0));
}

TEST_CASE("plan_streams: stages stdout only for a seekable file") {
  CHECK(get_stdout_route("", {.stdout_info = kFile, .stderr_info = kPipe}) == "staged");
  CHECK(get_stdout_route(
            "", {.stdout_info = kFile, .stderr_info = kPipe, .is_stdout_appending = true}) ==
        "spooled");
  CHECK(get_stdout_route(
            "", {.stdout_info = kFile, .stderr_info = kPipe, .is_stdout_overwriting = true}) ==
        "in_place");
  CHECK(get_stdout_route("", {.stdout_info = kPipe, .stderr_info = kFile}) == "spooled");
}

TEST_CASE("plan_streams: does not buffer a bidirectional transport") {
  InheritedDescriptors transport{{{{0}, kOtherPipe}}, kPipe, kTerminal};
  transport.is_bidirectional_transport = true;
  CHECK(get_stdout_route("", transport) == "transport");
  CHECK(get_stdout_route("--stdout once", transport) == "spooled");
  transport.stdout_info = kFile;
  CHECK(get_stdout_route("", transport) == "staged");
}

TEST_CASE("plan_streams: enables the buffering warning where a reader may be waiting") {
  CHECK(make_stream_plan("", {.stdout_info = kPipe, .stderr_info = kTerminal}).buffering_warning ==
        BufferingWarning::always);
  CHECK(make_stream_plan("", {.stdout_info = kPipe, .stderr_info = kFile, .is_in_ci = true})
            .buffering_warning == BufferingWarning::always);
  CHECK(make_stream_plan("", {{{{0}, kOtherPipe}}, kPipe, kFile}).buffering_warning ==
        BufferingWarning::if_input_is_starved);
  CHECK(make_stream_plan("", {.stdout_info = kPipe, .stderr_info = kFile}).buffering_warning ==
        BufferingWarning::never);
  CHECK(make_stream_plan("-o f", {.stdout_info = kPipe, .stderr_info = kTerminal})
            .buffering_warning == BufferingWarning::never);
}

}  // namespace
}  // namespace retry::test
