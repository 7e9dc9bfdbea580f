#include "config/built_in_profiles.h"
#include "config/profile_catalog.h"
#include "config/profile_parser.h"
#include "config/settings.h"
#include "support/testing.h"

namespace retry::test {
namespace {

// Returns the settings of a profile whose JSON is `body`. Throws Error if it is invalid.
Settings apply_profile_json(const std::string& body) {
  const auto profiles =
      parse_profiles(R"({"profiles": {"p": )" + body + "}}", "f.json", ProfileOrigin::user);
  if (!profiles) throw Error{profiles.error()};
  Settings settings;
  apply_profile(profiles->at("p"), settings);
  return settings;
}

TEST_CASE("parse_profiles: accepts numbers and strings and arrays and Booleans") {
  const Settings settings = apply_profile_json(
      R"({"times": 7.0, "delay": [0.5, "2s"], "stop-on": [3, "5-6"], "quiet": true, "until": [1, 2]})");
  CHECK(settings.strategy_options.max_attempts == 7U);
  CHECK(settings.strategy_options.parameters.delays == std::vector{Millis{500}, Millis{2000}});
  CHECK(settings.rules.list.size() == 2);
  CHECK(settings.rules.repeat_condition.value().statuses.statuses.count() == 2);
  CHECK(settings.verbosity == Verbosity::quiet);
}

TEST_CASE("parse_profiles: an error names the file and the key or line") {
  const auto [body, message] = GENERATE(table<std::string, std::string>({
      {R"({"atempts": 3})",
       "f.json: profile 'p', key 'atempts': unknown option; did you mean attempts?"},
      {R"({"attempts": true})", "key 'attempts': expected a string or a number, found boolean"},
      {R"({"attempts": [1]})", "key 'attempts': expected a string or a number, found array"},
      {R"({"quiet": "yes"})", "key 'quiet': expected true or false, found string"},
      {R"({"timeout": "soon"})", "key 'timeout' 'soon': expected a duration"},
      {R"({"delay": []})", "key 'delay' '': expected a duration"},
      {R"({"on-retry": "a\u0000b"})", "NUL"},
      {R"({"profile": "ci"})", "only on the command line"},
      {"[]", "f.json: profile 'p': expected an object, found array"},
      {"{\n\"quiet\": true,\n}",
       "f.json: line 3, column 1: not valid JSON; remove the trailing comma"},
      {R"({"stop-on-output": "\d"})", "escape each backslash"},
      {R"({"programs": "/usr/bin/make"})",
       "key 'programs': expected a program name without a directory"},
      {R"({"programs": ["make", "git push"]})",
       "key 'programs': expected a program name without a directory"},
      {R"({"rules": {}})", "key 'rules': expected an array"},
      {R"({"rules": [3]})", "f.json: profile 'p', rule 1: expected an object"},
      {R"({"rules": [{"status": 1, "verdict": "retry"}]})",
       "rule 1: requires a name and a verdict"},
      {R"({"rules": [{"name": "a", "verdict": "retry"}]})",
       "rule 'a': requires a condition: status, pattern, http or hint"},
      {R"({"rules": [{"name": "a", "verdict": "permanant"}]})",
       "rule 'a', key 'verdict' 'permanant': did you mean permanent?"},
      {R"({"rules": [{"name": "a", "pattern": "("}]})",
       "f.json: profile 'p', rule 'a', key 'pattern' '(': not an RE2"},
      {R"({"rules": [{"name": "a", "status": 256}]})",
       "rule 'a', key 'status' '256': expected exit"},
      {R"({"rules": [{"name": "a", "http": "4xx"}]})", "key 'http' '4xx': expected HTTP statuses"},
      {R"({"rules": [{"name": "a", "patern": "x"}]})", "rule 'a', key 'patern': unknown key"},
      {R"({"timeout": 1e999})", "f.json: a number is out of range"},
  }));
  CHECK_THROWS_WITH(apply_profile_json(body), contains_substring(message));
}

TEST_CASE("parse_profiles: returns the first error without throwing") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {R"({"a": 1, "a": 2, "b": 1, "b": 2)", "f.json: duplicate key 'a'"},
      {std::string(100'000, '['), "f.json: nested too deeply"},
      {"{", "f.json: line 1, column 2: not valid JSON; unexpected end of file"},
      {"1e999", "f.json: a number is out of range"},
  }));
  CHECK(parse_profiles(text, "f.json", ProfileOrigin::user).error_or("") == message);
}

TEST_CASE("parse_profiles: a syntax error does not quote the file") {
  CHECK_THROWS_WITH(apply_profile_json("{\"store\": \"redis://:hunter2@host\n}"),
                    contains_substring("line 1") && !contains_substring("hunter2"));
}

TEST_CASE("ProfileCatalog: every built-in profile is valid and is found by its programs") {
  const ProfileCatalog catalog("/dev/null");
  for (const BuiltInProfile& built_in : list_built_in_profiles()) {
    const std::string name{built_in.name};
    const ProfileMap profiles =
        parse_profiles(built_in.json_text, name, ProfileOrigin::user).value();
    REQUIRE(profiles.size() == 1);
    for (const std::string& program : profiles.at(name).programs)
      CHECK(catalog.find_program_profiles(program).at(0).name == name);
  }
  CHECK(catalog.find_program_profiles("pip3.11").at(0).name == "pip");
  CHECK(catalog.find_program_profiles("gitk").empty());
  CHECK(catalog.find_program_profiles("").empty());
}

}  // namespace
}  // namespace retry::test
