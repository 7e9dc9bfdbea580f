#include "match/literal_prefilter.h"

#include <re2/re2.h>

#include <algorithm>

#include "support/random_generator.h"
#include "support/testing.h"
#include "util/strings.h"

namespace retry::test {
namespace {

TEST_CASE("LiteralPrefilter: includes every matching line in the candidates") {
  RandomGenerator random(6);
  RE2::Options options(RE2::Latin1);
  int filtered_count = 0;
  for (int iteration = 0; iteration < 1000; ++iteration) {
    std::vector<std::string> patterns(1 + random.next_integer(2));
    for (std::string& pattern : patterns) {
      for (std::size_t count = 1 + random.next_integer(3); count > 0; --count) {
        pattern += random.pick_one({"a", "ab", "Bab", "(?i)abb", "(a|b@)", "[ab]", "(bb)?", ".",
                                    "b+", "\\xe9", "(?i)\\xc9", "|a ", "$"});
      }
    }
    std::string text;
    for (std::size_t count = random.next_integer(12); count > 0; --count) {
      text += std::string(random.next_log_uniform(3000), '.') + random.pick_one({"\n", "\n", ""});
      for (std::size_t remaining = random.next_integer(6); remaining > 0; --remaining) {
        text += random.pick_one({'a', 'b', 'b', 'B', '@', ' ', '\xe9', '\n'});
      }
    }
    LiteralPrefilter filter(patterns, options);
    filter.find_candidate_lines(std::string(5000, 'a'));
    const auto candidates = filter.find_candidate_lines(text);
    if (!candidates) continue;
    ++filtered_count;
    for (const std::string& pattern : patterns) {
      const RE2 reference(pattern, options);
      CAPTURE(pattern, iteration);
      REQUIRE(std::ranges::all_of(split_string(text, '\n'), [&](std::string_view line) {
        return !RE2::PartialMatch(std::string{line}, reference) ||
               std::ranges::contains(*candidates, line);
      }));
    }
  }
  CHECK(filtered_count > 300);
}

}  // namespace
}  // namespace retry::test
