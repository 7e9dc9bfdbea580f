#include "match/pattern_set.h"

#include "support/testing.h"

namespace retry::test {
namespace {

TEST_CASE("find_pattern_error: rejects a pattern that requires a line terminator") {
  const std::string pattern = GENERATE(
      R"(a\nb)", R"(\x0a)", R"(\x{A})", R"(\012)", R"(\15)", R"([\n])", R"(\r$)", R"(^a[\r\n]+b)",
      R"(a\r?\n)", R"((\n|\r){2})", R"((?i)é\n)", R"(\n\Qa)", R"((?s).*\n.*)", R"(\Aa\n)");
  CAPTURE(pattern);
  CHECK_THAT(find_pattern_error(pattern).value_or(""), contains_substring("requires a newline"));
}

TEST_CASE("find_pattern_error: accepts a pattern that can match without a line terminator") {
  const std::string pattern =
      GENERATE(R"(\s)", R"([^\n])", R"(\r?$)", R"(\n*)", R"(^a(\n|$))", R"([\n ])", R"([\n-\r])",
               R"(\\n)", R"(\Q\n)", R"(\n{0,2}\b)", R"([^\r\n]+)", R"([\r\xff])", R"(\A\r?\z)",
               R"([\0\n])", R"(\n|^a)", R"(\r?\xff\xff)");
  CAPTURE(pattern);
  CHECK(find_pattern_error(pattern).value_or("").empty());
}

}  // namespace
}  // namespace retry::test
