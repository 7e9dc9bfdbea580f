// Compares the adapters' option tables with the help text of the installed tools.

#include <regex>

#include "e2e/support/shell_fixture.h"
#include "tools/curl/curl_option_names.h"
#include "tools/option_scanner.h"
#include "tools/wget/wget_option_names.h"
#include "util/strings.h"

namespace retry::test {

namespace {

TEST_CASE_METHOD(ShellFixture, "option tables: have every option in the tool's help text") {
  const auto [help_command, syntax, min_option_count] =
      GENERATE(table<std::string, OptionSyntax, std::size_t>({
          {"curl --help all", {kCurlFlagNames, kCurlValueOptionNames, kCurlShortOptions}, 240},
          {"wget --help", {kWgetFlagNames, kWgetValueOptionNames, kWgetShortOptions}, 140},
          {"wget2 --help", {kWget2FlagNames, kWget2ValueOptionNames, kWget2ShortOptions}, 140},
          {"busybox wget --help",
           {kBusyboxWgetFlagNames, kBusyboxWgetValueOptionNames, kBusyboxWgetShortOptions},
           8},
      }));
  // The groups are the short option, the long option, and the start of a value's placeholder.
  const std::regex option_line{
      R"(^(?: {1,8}|\t)(?:(-[^- ][a-zA-Z]?)\b,? *)?(--[\w.-]+)?(=| <| \[)?.*)"};
  const std::string help_text = capture_stdout("LC_ALL=C " + help_command + " 2>&1 || :");
  std::size_t option_count = 0;
  for (const std::string_view line : split_string(help_text, '\n')) {
    std::cmatch match;
    if (!std::regex_match(line.begin(), line.end(), match, option_line)) continue;
    if (match[1].matched || match[2].matched) ++option_count;
    for (const std::string& name : {match[1].str(), match[2].str()}) {
      if (name.empty()) continue;
      CAPTURE(help_command, line);
      const ScannedArguments scanned = scan_arguments(std::vector{name}, 0, syntax);
      CHECK(scanned.arguments.at(0).kind == ToolArgument::Kind::option);
      // Only curl's help text shows reliably whether an option has a value.
      if (help_command.starts_with("curl") && match[2].matched && match[2] != "--help") {
        CHECK(scanned.lacks_last_value == match[3].matched);
      }
    }
  }
  CHECK(option_count >= min_option_count);
}

}  // namespace

}  // namespace retry::test
