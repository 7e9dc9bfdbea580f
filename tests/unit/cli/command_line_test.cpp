#include <set>

#include "cli/argument_parser.h"
#include "cli/help.h"
#include "support/settings.h"
#include "support/testing.h"

namespace retry::test {
namespace {

using StringList = std::vector<std::string>;

Settings parse_argv(const std::vector<std::string_view>& argv) { return parse_command_line(argv); }

TEST_CASE("parse_command_line: options end at -- or at the first non-option argument") {
  CHECK(parse_argv({"-qn3", "echo", "-n", "--", "[a,b]", ""}).command ==
        StringList{"echo", "-n", "--", "[a,b]", ""});
  CHECK(parse_argv({"-m", "--", "--", "-n"}).command == StringList{"-n"});
  CHECK(parse_argv({"-", "x"}).command == StringList{"-", "x"});
  CHECK(parse_argv({"-qn3", "x"}).strategy.max_attempts == 3U);
}

TEST_CASE("parse_command_line: passes option values verbatim") {
  const std::string text =
      GENERATE("[a,b]", "[0-9]", "[[:digit:]]", "[[aabb]]", "-n", "--help", "a=b", " x ", "\"q\"",
               "%%", "{}", "a\x1f", "++", "\\d", "--", "m", "-m", "=");
  CHECK(parse_argv({"-m", text, "x"}).message == text);
  CHECK(parse_argv({"--message=" + text, "x"}).message == text);
  CHECK(parse_argv({"-qm" + text, "x"}).message == text);
  if (text != "++") {
    Settings settings = parse_argv({"--until-output", text, "--until-output=" + text, "x"});
    REQUIRE(settings.rules.list.size() == 2);
    for (const Rule& rule : settings.rules.list) CHECK(rule.patterns == StringList{text});
  }
}

TEST_CASE("parse_arguments: preserves option order and names and empty values") {
  const std::vector<std::string_view> argv{"-qvqn3",  "--message=", "--quiet=false", "-m", "",
                                           "--times", "-1",         "-qd",           "2",  "x"};
  const ParsedArguments arguments = parse_arguments(argv).value();
  StringList actual;
  for (const Assignment& assignment : arguments.options)
    actual.push_back(assignment.source + " " + assignment.value);
  CHECK(actual == StringList{"-q true", "-v true", "-q true", "-n 3", "--message ", "--quiet false",
                             "-m ", "--times -1", "-q true", "-d 2"});
  CHECK(arguments.command == StringList{"x"});
}

TEST_CASE("parse_command_line: the last scalar value overrides and rules accumulate") {
  CHECK(parse_strategy("-n 2 --retries 6 -t 3 --retries 8").max_attempts == 9U);
  CHECK(parse_settings("--stop-on 1 --stop-on 2-3").rules.list.size() == 2);
  CHECK_FALSE(parse_strategy("-p aws-standard --budget off").gate_config.budget);
  CHECK(parse_settings("-v -q").verbosity == Verbosity::quiet);
  CHECK_FALSE(parse_settings("--kill-leftovers --kill-leftovers=false").kills_leftovers);
}

TEST_CASE("parse_command_line: a usage error names the option and the value and the fix") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {"--timeout=", "--timeout '': expected a duration"},
      {"-t 0", "-t '0': expected an integer from 1"},
      {"--tmeout=secret", "unknown option '--tmeout'; did you mean --timeout?"},
      {"--max-attempts 3", "did you mean --attempts?"},
      {"-x", "unknown option '-x'; see retry --help"},
      {"-qx", "unknown option '-x'"},
      {"-q=false", "-q takes no value"},
      {"--scope --rate=1/s", "--scope requires a value, but the option --rate follows"},
      {"-5", "unknown option '-5'"},
      {"-q-", "unknown option '--'"},
      {"--quiet -q-quiet", "unknown option '--'"},
      {"---quiet", "unknown option '---quiet'; did you mean --quiet?"},
      {"--quiet=", "--quiet '': expected one of"},
      {"--quiet={}", "--quiet '{}': expected one of"},
      {"--probe-interval 1", "--probe-interval '1': requires --coordinate"},
      {"--breaker-cooldown 1", "--breaker-cooldown '1': requires --breaker N"},
      {"--max-retry-after 1", "--max-retry-after '1': requires --retry-after"},
      {"--scope-status", "require --scope NAME"},
      {"--store redis://:pw@host --store directory", "--store: ps would expose this password"},
      {"--quiet=maybe", "--quiet 'maybe': expected one of false, true"},
      {"-p expo", "-p 'expo': did you mean exponential?"},
      {"--factor 0.5", "--factor '0.5': expected a number from 1"},
      {"--factor nan", "--factor 'nan': expected a number from 1"},
      {"-p constant --factor 2", "--factor '2': the constant policy does not use this option"},
      {"-p azure-iot -d 1", "-d '1': the azure-iot policy does not use this option"},
      {"-p linear -d 1,2", "for a list use --policy sequence"},
      {"-p zeebe -j full", "-j 'full': the zeebe policy accepts none or a percentage"},
      {"-p aws-legacy -j 5%", "accepts none, full or equal"},
      {"--min-delay 5 --max-delay 2", "--min-delay 5s exceeds --max-delay 2s"},
      {"-p zeebe --min-delay 6", "--min-delay 6s exceeds --max-delay 5s"},
      {"--until-output (", "--until-output '(': not an RE2 pattern"},
      {"--retry-cost 3", "requires --budget N"},
      {"--coordinate", "add --scope NAME"},
      {"--breaker 3", "add --scope NAME"},
      {"--scope s", "--budget N, --adaptive, --coordinate or --breaker N"},
      {"--scope --coordinate --rate 5/s", "--scope requires a value, but the option --coordinate"},
      {"--scope s --store --rate=5/s", "--store requires a value, but the option --rate follows"},
      {"--rate-limit 5/s", "did you mean --rate?"},
      {"--scope s --scope-status --scope-reset", "--scope-reset: use only one of"},
      {"--retry 3", "did you mean --retries?"},
      {"-max-delay 3", "did you mean --max-delay?"},
      {"--scope s --scope-reset --plan", "only one of"},
      {"--json", "--json: requires --plan"},
      {"--plan -n 2000000", "at most 1000000"},
  }));
  CHECK_THROWS_WITH(parse_settings(options), contains_substring(message));
}

TEST_CASE("option --scope: accepts a name that starts with dashes") {
  CHECK(parse_settings("--scope=--coordinate --budget 9").scope == "--coordinate");
  CHECK(parse_settings("--scope --mine --budget 9").scope == "--mine");
}

TEST_CASE("parse_command_line: reports a missing value or command") {
  CHECK_THROWS_WITH(parse_argv({"--timeout"}), "--timeout requires a value: D");
  CHECK_THROWS_WITH(parse_argv({"-n", "2", "--"}), contains_substring("missing command"));
}

TEST_CASE("option --store: rejects a password and never quotes the address") {
  const std::string address = GENERATE("redis://:hunter2@host", "rediss://host?password=hunter2",
                                       "redis://hunter2:0", "ftp://hunter2");
  CHECK_THROWS_WITH(parse_settings("--scope s --budget 9 --store " + address),
                    contains_substring("--store: ") && !contains_substring("hunter2"));
}

TEST_CASE("format_full_help: lists every unique option name within 80 columns") {
  const std::string help = format_full_help();
  std::set<std::string_view> names;
  for (const Option* option : list_options()) {
    for (const std::string_view name : option->list_names()) {
      CHECK(names.insert(name).second);
      CHECK_THAT(help, contains_substring(" " + std::string{name}));
    }
  }
  for (const std::string_view line : split_string(help, '\n')) CHECK(line.size() < 80);
}

}  // namespace
}  // namespace retry::test
