#include <regex>

#include "os/fs/path.h"
#include "support/testing.h"
#include "tools/registry.h"
#include "tools/wget/wget_files.h"
#include "unit/os/file_system_fixture.h"
#include "util/strings.h"

namespace retry::test {

namespace {

// `line` is split at each space.
ToolCall make_tool_call(std::string_view line) {
  const auto arguments = split_string(line, ' ');
  ToolCall call{.argv = {arguments.begin(), arguments.end()}};
  call.program = find_program(call.argv);
  return call;
}

// Returns the argv of an attempt of `line`, with "FILE" in place of each private file.
std::string format_adapted_command(std::string_view line) {
  RunJournal journal;
  const auto adapter = make_tool_adapter(make_tool_call(line), journal);
  REQUIRE(adapter);
  return std::regex_replace(join_strings(adapter->begin_attempt().argv, " "),
                            std::regex{R"(/proc/\d+/fd/\d+)"}, "FILE");
}

TEST_CASE("curl adapter: adds only the options that the command lacks") {
  const auto [arguments, expected] = GENERATE(table<std::string, std::string>({
      {"-q u", "-q --fail-early --dump-header FILE -q --fail u"},
      {"-q -of -d -D u", "-q --fail-early --dump-header FILE -q -of -d -D --fail u"},
      {"-q -sDh --fail-w u", "-q --fail-early -q -sDh --fail-w u"},
      {"-q --no-fail --no-fail-early u", "-q --dump-header FILE -q --no-fail --no-fail-early u"},
      {"-qZ -K - -- u", "-q --dump-header FILE -qZ -K - --no-fail-with-body --fail -- u"},
      {"-qZ u -: v", "-q --dump-header FILE -qZ u --fail -: --dump-header FILE --fail v"},
  }));
  CHECK(format_adapted_command("curl " + arguments) == "curl " + expected);
}

TEST_CASE("ToolAdapter: knows which calls can be repeated without it") {
  const auto [line, expected] = GENERATE(table<std::string, bool>({
      {"curl -q -sSLo f u", true},
      {"curl -q -f -C - -O u", true},
      {"curl -q --expand-header a:{{b}} u", true},
      {"curl -q -C - -O u", false},
      {"curl -q -OJ u", false},
      {"curl -q -z f -o f u", false},
      {"curl -q --expand-output {{b}} u", false},
      {"curl -q --option-of-a-later-version u", false},
      {"xargs curl -q", false},
      {"wget --no-config -O f u", true},
      {"wget --no-config -r u", true},
      {"wget --no-config u", false},
      {"wget --no-config -O f -e later_command=on u", false},
  }));
  RunJournal journal;
  CAPTURE(line);
  CHECK(make_tool_adapter(make_tool_call(line), journal)->is_repeatable_without_result() ==
        expected);
}

TEST_CASE("plan_wget_files: stages only the files that wget would not overwrite") {
  using enum ConflictPolicy;
  const auto [options, expected] = GENERATE(table<std::string, std::optional<ConflictPolicy>>({
      {"-q", add_number},
      {"-x -nd", add_number},
      {"-nc -k", add_number},
      {"-N --warc-file w", add_number},
      {"-e no_clobber=on", keep_existing},
      {"--timestamp", overwrite_if_newer},
      {"--backups=2", rotate_backups},
      {"-nd -x", std::nullopt},
      {"-c", std::nullopt},
      {"-m", std::nullopt},
      {"-N -k", std::nullopt},
      {"-Of", std::nullopt},
      {"--spider", std::nullopt},
  }));
  const WgetFilePlan plan = plan_wget_files(
      parse_wget_command(make_tool_call("wget --no-config " + options + " http://h/f")));
  CAPTURE(options);
  CHECK(plan.staging_request.transform(
            [](const StagingRequest& request) { return request.policy; }) == expected);
}

}  // namespace

}  // namespace retry::test
