#include "process/process_marks.h"

#include "support/testing.h"

namespace retry::test {
namespace {

TEST_CASE("ProcessMarks: recognizes its own marks and those that nested runs derive from them") {
  const std::uint64_t random_value = GENERATE(0U, 1U, 0xFFFFDU, 0xFFFFEU);
  ProcessMarks outer(UINT64_MAX, random_value);
  const std::uint64_t first_attempt = outer.allocate_mark(CommandKind::attempt);
  const std::uint64_t hook = outer.allocate_mark(CommandKind::hook);
  const std::uint64_t second_attempt = outer.allocate_mark(CommandKind::attempt);
  std::uint64_t limit = second_attempt;
  for (int depth = 0; depth < 5; ++depth) {
    CHECK(outer.is_derived_from(limit, second_attempt));
    CHECK_FALSE(outer.is_derived_from(limit, first_attempt));
    CHECK(outer.is_attempt_mark(limit));
    CHECK_FALSE(outer.is_hook_mark(limit));
    limit = ProcessMarks(limit, random_value).allocate_mark(CommandKind::attempt);
  }
  CHECK(outer.is_hook_mark(hook));
  CHECK_FALSE(outer.is_attempt_mark(hook));
  for (const std::uint64_t foreign_limit :
       {UINT64_MAX, std::uint64_t{0},
        ProcessMarks(0, random_value + 99).allocate_mark(CommandKind::attempt)}) {
    CHECK_FALSE((outer.is_attempt_mark(foreign_limit) || outer.is_hook_mark(foreign_limit)));
  }
  CHECK_FALSE(ProcessMarks(first_attempt, random_value).is_attempt_mark(first_attempt));
}

}  // namespace
}  // namespace retry::test
