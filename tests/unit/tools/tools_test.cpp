#include "support/random_generator.h"
#include "support/testing.h"
#include "tools/option_scanner.h"
#include "tools/program.h"
#include "tools/response_log.h"
#include "tools/run_journal.h"
#include "tools/text_filter.h"
#include "tools/wget/wget_header_filter.h"
#include "util/strings.h"

namespace retry::test {
namespace {

std::vector<std::string> split_arguments(std::string_view line) {
  const auto arguments = split_string(line, ' ');
  return {arguments.begin(), arguments.end()};
}

TEST_CASE("find_program: skips wrappers and their options") {
  const auto [line, name, runs_as_other_user] = GENERATE(table<std::string, std::string, bool>({
      {"/usr/bin/curl -s", "curl", false},
      {"sudo -E A=1 apt-get update", "apt-get", false},
      {"sudo -iu git psql", "psql", true},
      {"sudo --user git -- psql", "psql", true},
      {"env -u git A=/b time -f git nice -n5 ssh", "ssh", false},
      {"timeout -k 1 5s flock /l rsync", "rsync", false},
      {"python3.11 -m pip install", "pip", false},
      {"python3 script.py", "python3", false},
      {"./a=b/git", "git", false},
      {"sudo -u", "", true},
      {"xargs -n 1 -P4 curl -O", "curl", false},
  }));
  const auto command = split_arguments(line);
  const Program program = find_program(command);
  CAPTURE(line);
  CHECK(program.name == name);
  CHECK(program.runs_as_other_user == runs_as_other_user);
}

TEST_CASE("scan_arguments: splits options as getopt_long does") {
  constexpr OptionSyntax kSyntax{" fail fail-early silent ", " output ",
                                 " f=fail o=output s=silent "};
  const auto [line, expected, end_index] = GENERATE(table<std::string, std::string, std::size_t>({
      {"-sfo -f u", "silent fail output=-f :u", 2},
      {"u -of --output=g v", ":u output=f output=g :v", 3},
      {"--fail --fail-e --no-sil --out f", "fail fail-early no-silent output=f", 5},
      {"--fai -x --no-output", "? ? ?", 3},
      {"-s - -- -f", "silent :- :-f", 1},
  }));
  const ScannedArguments scanned = scan_arguments(split_arguments(line), 0, kSyntax);
  std::vector<std::string> actual;
  for (const ToolArgument& argument : scanned.arguments) {
    const bool is_operand = argument.kind == ToolArgument::Kind::operand;
    std::string text = std::string{argument.is_negated ? "no-" : ""}.append(argument.name);
    if (argument.value) text += (is_operand ? ":" : "=") + *argument.value;
    actual.push_back(text.empty() ? "?" : text);
  }
  CAPTURE(line);
  CHECK(join_strings(actual, " ") == expected);
  CHECK(scanned.options_end_index == end_index);
  CHECK_FALSE(scanned.lacks_last_value);
  CHECK(scan_arguments(split_arguments("u -so"), 0, kSyntax).lacks_last_value);
}

TEST_CASE("ResponseLog: keeps the errors that may have failed a call") {
  ResponseLog log;
  for (const char* line :
       {"HTTP/1.1 200 Connection established", "HTTP/1.1 401 No", "HTTP/1.1 503 No",
        "Retry-After: 2", "  HTTP/1.1 503 No", "HTTP/2 416", "HTTP/2 404"}) {
    log.parse_line(line);
  }
  log.finish();
  const std::vector<HttpResponse> errors = log.list_error_responses();
  REQUIRE(errors.size() == 2);
  CHECK(errors[0].status == 404U);
  CHECK(errors[1].retry_after == Millis{2000});
  CHECK_FALSE(log.has_content());
}

TEST_CASE("ResponseLog: knows the lengths only if every body has one") {
  ResponseLog log;
  for (const char* line : {"HTTP/2 200", "content-length: 7\r", "HTTP/2 302", "content-length: 1"})
    log.parse_line(line);
  log.finish();
  CHECK(log.get_content_lengths() == std::vector<std::uint64_t>{7});
  CHECK_FALSE(log.has_date_without_length());
  for (const char* line : {"HTTP/2 200", "Last-Modified: x"}) log.parse_line(line);
  log.finish();
  CHECK_FALSE(log.get_content_lengths());
  CHECK(log.has_date_without_length());
}

TEST_CASE("RunJournal: shares records, and removes those of one kind") {
  RunJournal parent;
  const auto path = parent.share_with_children();
  REQUIRE(path);
  RunJournal child = value_or_throw(RunJournal::open_shared(*path));
  child.add_record("a", {"key", "", "x\ny"});
  parent.add_record("b", {"other"});
  CHECK(parent.find_record("a", "key") == RunJournal::Fields{"key", "", "x\ny"});
  CHECK(parent.remove_records("a").size() == 1);
  RunJournal later_child = value_or_throw(RunJournal::open_shared(*path));
  CHECK(later_child.list_records("a").empty());
  CHECK(later_child.list_records("b") == std::vector<RunJournal::Fields>{{"other"}});
}

TEST_CASE("TextFilter: removes the text for any chunk boundaries") {
  const std::string_view input = "..retry-1/a .retry-2/b .retry-1/.retry-1/c .ret";
  const std::size_t chunk_size = GENERATE(range(1U, 12U));
  TextFilter filter(".retry-1/");
  std::string output;
  for (std::size_t offset = 0; offset < input.size(); offset += chunk_size) {
    output += filter.filter_chunk(input.substr(offset, chunk_size));
  }
  CHECK(output.append(filter.flush()) == ".a .retry-2/b c .ret");
}

TEST_CASE("WgetHeaderFilter: removes the output of -S for any chunk boundaries") {
  const std::string input =
      "Connecting... connected.\nawaiting response... \n  HTTP/1.1 302 Found\n  Set-Cookie: a\n  "
      "Host: b\n"
      "  H\nLocation: /b\nawaiting response... \n  HTTP/1.1 200 OK\n  A: b\n     0K ....\n  "
      "indented\nwait... \n  H";
  const std::string expected =
      "Connecting... connected.\nawaiting response... 302 Found\nLocation: /b\n"
      "awaiting response... 200 OK\n     0K ....\n  indented\nwait... \n  H";
  RandomGenerator generator(GENERATE(range(1U, 20U)));
  std::string removed_lines;
  WgetHeaderFilter filter([&removed_lines](std::string_view line) { removed_lines += line; });
  std::string output;
  for (std::string_view remaining = input; !remaining.empty();) {
    const std::string_view chunk = remaining.substr(0, 1 + generator.next_log_uniform(99));
    output += filter.filter_chunk(chunk);
    remaining.remove_prefix(chunk.size());
  }
  CHECK(output.append(filter.flush()) == expected);
  CHECK(removed_lines == "  HTTP/1.1 302 Found  Set-Cookie: a  Host: b  HTTP/1.1 200 OK  A: b");
}

}  // namespace
}  // namespace retry::test
