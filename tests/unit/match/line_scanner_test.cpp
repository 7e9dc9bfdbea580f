#include "match/line_scanner.h"

#include <re2/re2.h>

#include <algorithm>

#include "support/random_generator.h"
#include "support/testing.h"

namespace retry::test {
namespace {

// Passes `text` to a LineScanner in chunks of `chunk_size` bytes, and returns the results.
MatchState scan_in_chunks(const std::vector<Pattern>& patterns, std::string_view text,
                          std::size_t chunk_size) {
  PatternSet pattern_set(patterns);
  MatchState matches;
  LineScanner scanner(pattern_set, matches);
  for (std::size_t offset = 0; offset < text.size(); offset += chunk_size) {
    scanner.scan_chunk(text.substr(offset, chunk_size));
  }
  scanner.finish();
  return matches;
}

bool has_match(const std::string& pattern, std::string_view text,
               std::size_t chunk_size = 1 << 20) {
  return scan_in_chunks({{pattern, 0}}, text, chunk_size).matched_rules.contains(0);
}

TEST_CASE("LineScanner: matches within lines terminated by LF, CR or CRLF") {
  CHECK(has_match("^ready$", "a\nb\nready\r\nc\n"));
  CHECK(has_match("^ready$", "10%\rready\r20%"));
  CHECK(has_match("\\Aready\\z", "a\nb\nready\nc\nd\n"));
  CHECK(has_match("(?-m)^ready$", "a\nb\nready\nc\nd\n"));
  CHECK(has_match("ready", "a\nready"));
  CHECK_FALSE(has_match("b\\sc|b[^x]c|(?s)b.c|b\\Cc", "a\nb\nc\nd\n"));
  CHECK_FALSE(has_match("^$", "a\r\nb\r\nc\r\n", GENERATE(1U, 2U, 100U)));
}

TEST_CASE("LineScanner: matches bytes, or UTF-8 if the pattern has non-ASCII characters") {
  using namespace std::string_literals;
  CHECK(has_match("a.*z", "a\xff\0\xc3z"s));
  CHECK(has_match("\xff\xfe", "x\xff\xfey"));
  CHECK(has_match("(?i)ÉCHEC", "\xff un échec"));
  CHECK_FALSE(has_match("[✓✔]", "✗"));
}

TEST_CASE("LineScanner: anchors match at line boundaries under any flags, unless quoted") {
  const auto [pattern, line] = GENERATE(table<std::string, std::string>({
      {"(?i-sUm)^ready$", "READY"},
      {"(?-ms:^ready$)", "ready"},
      {"(?s-iim)x|^ready$", "ready"},
      {R"(^\Q^$\A\E$)", R"(^$\A)"},
      {R"(^\Qa$)", "a$"},
      {R"(^\\A\^\$\\$)", R"(\A^$\)"},
      {"^[$^][]$][^]^][[:digit:]$]$", "^$($"},
      {"^[+-[:digit:]$", "A"},
      {R"(^[\d-[:alpha:]$]$)", "$"},
      {"^[a-é-[:digit:]$]$", "$"},
      {R"(^\p{^Greek}$)", "z"},
  }));
  CAPTURE(pattern);
  CHECK(has_match(pattern, "--\n--\n" + line + "\n--\n--\n"));
  CHECK_FALSE(has_match(pattern, "--\n--\n--" + line + "--\n--\n--\n"));
}

TEST_CASE("LineScanner: matches a 16 MiB line as a whole") {
  const std::string line = "<" + std::string(kMaxBufferedLineLength - 2, 'x') + ">";
  CHECK(has_match("^<x*>$", "a\n" + line + "\n", GENERATE(1000U, 1U << 30U)));
}

constexpr std::size_t kWindowStep = kWindowSize - kMaxWindowedMatchLength - 1;

TEST_CASE("LineScanner: finds a 64 KiB match that spans a window boundary") {
  const std::string match = "<" + std::string(kMaxWindowedMatchLength - 2, 'x') + ">";
  const std::size_t boundary = kMaxBufferedLineLength + GENERATE(0U, 1U) * kWindowStep;
  for (const std::size_t overhang : {0U, 1U, 2U, 65535U, 65536U}) {
    std::string line(boundary + kWindowSize, ' ');
    line.replace(boundary + overhang - 1 - match.size(), match.size(), match);
    CAPTURE(boundary, overhang);
    CHECK(has_match(R"(\B<x+>\B)", line, 5000));
  }
}

TEST_CASE("LineScanner: a window boundary is not a line, word or character boundary") {
  const std::string line = "<" + std::string(kMaxBufferedLineLength + 2 * kWindowSize, 'x') + ">";
  CHECK_FALSE(has_match(R"(^x|x$|\Ax|x\z|(?-m:^x|x$)|x\bx|xx\bx|[^<]\bx|^$|^\C{0,9}$)", line));
  CHECK_FALSE(has_match(R"(\bx|x\b)", "a" + line.substr(1, line.size() - 2) + "a"));
  CHECK(has_match("^<x", line));
  CHECK(has_match("x>$", line));
  CHECK(has_match("x>$", line + "\r\n"));
  CHECK(has_match("^end$", line + "\nend"));

  std::string check_marks;
  while (check_marks.size() < kMaxBufferedLineLength + 3 * kWindowSize) check_marks += "✓✓✓✓✓✓✓✓";
  CHECK_FALSE(has_match("[^✓]", check_marks));
  CHECK(has_match("✓✗✓", check_marks.replace(kMaxBufferedLineLength - 1, 3, "✗")));
}

TEST_CASE("LineScanner: matches a pattern that exceeds the DFA memory limit") {
  RandomGenerator random(7);
  std::string line;
  while (line.size() < 200'000) line += random.next_double() < 0.5 ? 'a' : 'b';
  CHECK(has_match("a[ab]{40}[^ab]", line + "a" + std::string(40, 'b') + "c"));
  CHECK_FALSE(has_match("a[ab]{40}[^ab]", line + std::string(41, 'b') + "c"));
}

TEST_CASE("LineScanner: ignores color escape sequences at any chunk size") {
  const std::size_t chunk_size = GENERATE(1U, 2U, 3U, 7U, 1000U);
  CHECK(has_match("^error: denied$", "a\n\33[01;31m\33[Kerror:\33[m\33[K denied\nb\n", chunk_size));
  CHECK(
      has_match("^error: denied$", "\33[38:2::255:0:0merror\33(B\33[m: denied\33[0K", chunk_size));
  CHECK_FALSE(has_match("31|m", "\33[31mred\33[0m\n", chunk_size));
  CHECK_FALSE(has_match("^$", "a\r\33[0m\nb\n", chunk_size));
  CHECK(scan_in_chunks({{kResponseLinePattern, std::nullopt}}, "\33[1mRetry-After\33[0m: 5\r\n",
                       chunk_size)
            .response_parser.get_response({})
            .retry_after == Millis{5000});
}

TEST_CASE("LineScanner: treats incomplete and non-color escape sequences as text") {
  const std::size_t chunk_size = GENERATE(1U, 2U, 1000U);
  CHECK(has_match(R"(^a.\[2Jb$)", "a\33[2Jb\n", chunk_size));
  CHECK(has_match(R"(^a.\[31$)", "a\33[31", chunk_size));
  CHECK(has_match("^m$", "\33[31\nm\n", chunk_size));
  CHECK(has_match("^.b$", "\33\33[mb", chunk_size));
  CHECK(has_match("1m", "\33[" + std::string(kMaxColorEscapeLength, '1') + "m", chunk_size));
}

TEST_CASE("LineScanner: matches a pattern that specifies ESC against the raw stream") {
  const std::string escape =
      GENERATE("\33", R"(\x1b)", R"(\x1B)", R"(\033)", R"(\33)", R"(\x{1b})", R"([\x1b])");
  const std::vector<Pattern> patterns{
      {escape + R"(\[31merror)", 0}, {"^error: denied", 1}, {R"(\\x1b|\331|31m)", 2}};
  const MatchState matches = scan_in_chunks(patterns, "\33[31merror:\33[0m denied", 3);
  CHECK(matches.matched_rules.contains(0));
  CHECK(matches.matched_rules.contains(1));
  CHECK_FALSE(matches.matched_rules.contains(2));
}

TEST_CASE("LineScanner: agrees with line-by-line RE2 matching at any chunk size") {
  RandomGenerator random(5);
  for (int iteration = 0; iteration < 3000; ++iteration) {
    std::string pattern;
    for (std::size_t count = 1 + random.next_integer(4); count > 0; --count) {
      pattern += random.pick_one({"a", "b", "aba", "Bab", "(?i)abb", "^", "$", ".", "\\b", "\\s",
                                  "[^a]", "b*", "|", "(?s-m)", "\\A", "\\z", "\\C", "[^$]"});
    }
    std::vector<std::string> lines(random.next_integer(9));
    std::string text;
    for (std::string& line : lines) {
      for (std::size_t count = random.next_integer(9); count > 0; --count) {
        line += random.pick_one({'a', 'b', 'B', ' '});
      }
      text += line + (line.empty() ? "\r\n" : random.pick_one({"\n", "\r", "\r\n"}));
    }
    const RE2 reference(pattern);
    const bool expected = std::ranges::any_of(
        lines, [&](const auto& line) { return RE2::PartialMatch(line, reference); });
    CAPTURE(pattern, text);
    REQUIRE(has_match(pattern, text, 1 + random.next_log_uniform(200)) == expected);
  }
}

TEST_CASE("LineScanner: finds a match at any offset in prefiltered output") {
  std::string log;
  while (log.size() < 300'000) log += "worker-1 request served\n";
  for (std::size_t indent = 0; indent < 140; indent += 7) {
    const std::string line = std::string(indent, ' ') + "worker-7 died\n";
    CHECK(has_match("^.*worker-[0-9]+ died$", std::string{log}.append(line).append(log)));
  }
  CHECK_FALSE(has_match("worker-[0-9]+ died", log + "worker-7 DIED\n" + log));
}

}  // namespace
}  // namespace retry::test
