#include "io/spool.h"

#include "support/random_generator.h"
#include "support/testing.h"

namespace retry::test {

namespace {

TEST_CASE("Spool: returns the appended data from memory and from its file") {
  RandomGenerator random(GENERATE(1U, 2U, 3U));
  const Pipe pipe = make_pipe().value();
  Spool spool;
  std::string expected;
  while (expected.size() < 2'000'000) {
    const bool uses_pipe = random.next_double() < 0.5;
    const std::string chunk =
        random.generate_bytes(random.next_log_uniform(uses_pipe ? 60'000 : 400'000));
    expected += chunk;
    if (uses_pipe) {
      REQUIRE(write_all(pipe.write_end.get(), chunk));
      spool.append_from_pipe(pipe.read_end.get(), chunk.size());
    } else {
      spool.append(chunk);
    }
  }
  std::string actual;
  while (actual.size() < spool.size()) actual += spool.read(actual.size());
  CHECK((actual == expected));
  CHECK_FALSE(spool.get_retry_blocker(kStdin, spool.size()));
}

TEST_CASE("Spool: reports a blocker above its limit and retains every byte") {
  Spool spool(4);
  spool.append("1234");
  CHECK_FALSE(spool.get_retry_blocker(kStdin, spool.size()));
  spool.append("5");
  const RetryBlocker blocker = spool.get_retry_blocker(kStdin, spool.size()).value();
  CHECK(blocker.cause == RetryBlocker::Cause::spool_limit_exceeded);
  CHECK(blocker.spool_limit == 4);
  CHECK(spool.read(0) == "12345");
}

}  // namespace

}  // namespace retry::test
