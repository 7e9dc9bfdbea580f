#include "io/input/pipe_input.h"

#include "support/random_generator.h"
#include "support/testing.h"

namespace retry::test {

namespace {

// Drives a source pipe, its PipeInput and the reading command from one thread.
struct PipeInputFixture {
  void begin_attempt(AttemptPosition position = AttemptPosition::intermediate) {
    redirects.clear();
    input.begin_attempt(position, redirects);
  }

  int get_command_stdin() const {
    return (redirects.empty() ? source.read_end : redirects[0].source).get();
  }

  // Reads `size` bytes as the command, or fewer at the end of the input.
  std::string read_as_command(std::size_t size) {
    std::string data;
    while (data.size() < size) {
      poller.clear();
      poller.add_deadline(Clock::now());
      input.register_events(poller);
      REQUIRE(poller.wait());
      input.handle_events(poller);
      if (is_pipe_at_eof(get_command_stdin())) break;
      const std::size_t queued_size = count_unread_bytes(get_command_stdin()).value();
      data += read_all(get_command_stdin(), std::min(queued_size, size - data.size())).value();
    }
    return data;
  }

  std::string run_attempt(std::size_t read_size,
                          AttemptPosition position = AttemptPosition::intermediate) {
    begin_attempt(position);
    std::string data = read_as_command(read_size);
    input.end_attempt();
    return data;
  }

  Pipe source = make_pipe().value();
  PipeInput input{{source.read_end.get()}, FileKind::pipe, std::nullopt};
  Redirects redirects;
  Poller poller;
};

TEST_CASE_METHOD(PipeInputFixture, "PipeInput: replays the same bytes and leaves the unread ones") {
  RandomGenerator random(GENERATE(range(1U, 30U)));
  const std::string data = random.generate_bytes(random.next_log_uniform(60'000));
  REQUIRE(write_all(source.write_end.get(), data));
  source.write_end.reset();

  std::size_t max_read_size = 0;
  for (int number = 1; number <= 4; ++number) {
    const std::size_t read_size = random.next_log_uniform(data.size() + 1);
    const auto position = number == 4 ? AttemptPosition::last : AttemptPosition::intermediate;
    REQUIRE((run_attempt(read_size, position) == data.substr(0, read_size)));
    max_read_size = std::min(std::max(max_read_size, read_size), data.size());
  }
  CHECK((read_all(source.read_end.get(), SIZE_MAX) == data.substr(max_read_size)));
}

TEST_CASE_METHOD(PipeInputFixture, "PipeInput: the last attempt inherits an unread source") {
  REQUIRE(write_all(source.write_end.get(), "abc"));
  CHECK(run_attempt(0).empty());
  begin_attempt(AttemptPosition::last);
  CHECK(redirects.empty());
}

TEST_CASE_METHOD(PipeInputFixture, "PipeInput: throws if another reader consumed the same bytes") {
  REQUIRE(write_all(source.write_end.get(), "abcdef"));
  begin_attempt();
  CHECK(read_as_command(2) == "ab");
  CHECK(read_all(source.read_end.get(), 1).value() == "a");
  CHECK_THROWS_WITH(input.end_attempt(), contains_substring("--stdin inherit"));
}

}  // namespace

}  // namespace retry::test
