#include "io/output/sink_factory.h"
#include "support/testing.h"

namespace retry::test {

namespace {

// Creates sinks whose writer is a pipe.
struct OutputSinkFixture {
  std::unique_ptr<OutputSink> make_sink(const OutputRoute& route, SpoolLimit limit = {},
                                        AttemptPosition position = AttemptPosition::intermediate) {
    return make_output_sink(
        route, {.writer = writer, .stream_fd = kStdout, .limit = limit, .position = position});
  }

  std::string read_written_data() const {
    const int fd = pipe.read_end.get();
    return read_all(fd, count_unread_bytes(fd).value()).value();
  }

  Pipe pipe = make_pipe().value();
  Writer writer{pipe.write_end.get(), FileKind::pipe};
};

TEST_CASE_METHOD(OutputSinkFixture, "OutputSink: a spooled sink writes nothing until commit") {
  const auto sink = make_sink(route::Spooled{});
  sink->write("first ");
  sink->write("second");
  CHECK(sink->get_buffered_size() == 12);
  CHECK(read_written_data().empty());
  sink->commit(GENERATE(RunResult::unknown, RunResult::success, RunResult::failure));
  CHECK(read_written_data() == "first second");
  CHECK_FALSE(sink->is_buffered());
}

TEST_CASE_METHOD(OutputSinkFixture, "OutputSink: discarded data is never written") {
  const auto sink = make_sink(route::Spooled{});
  sink->write("partial");
  sink->discard();
  CHECK(sink->get_buffered_size() == 0);
  CHECK(read_written_data().empty());
}

TEST_CASE_METHOD(OutputSinkFixture, "OutputSink: the last attempt is not spooled") {
  make_sink(route::Spooled{}, {}, AttemptPosition::last)->write("data");
  CHECK(read_written_data() == "data");
}

TEST_CASE_METHOD(OutputSinkFixture, "OutputSink: a silent log is written only for a failure") {
  const auto [result, expected] = GENERATE(table<RunResult, std::string>(
      {{RunResult::unknown, ""}, {RunResult::success, ""}, {RunResult::failure, "log"}}));
  const auto sink = make_sink(route::OnFailure{});
  sink->write("log");
  sink->commit(result);
  CHECK(read_written_data() == expected);
}

TEST_CASE_METHOD(OutputSinkFixture, "OutputSink: a full spool blocks retries and is committed") {
  const auto sink = make_sink(route::OnFailure{}, 3);
  sink->write("abc");
  CHECK_FALSE(sink->get_retry_blocker());
  sink->write("d");
  CHECK(sink->get_retry_blocker().value().cause == RetryBlocker::Cause::spool_limit_exceeded);
  sink->commit(RunResult::unknown);
  CHECK(read_written_data() == "abcd");
}

TEST_CASE_METHOD(OutputSinkFixture, "OutputSink: a commit preserves the writer's pending output") {
  const std::string pending(2 * kBulkPipeBytes, 'p');
  writer.write(pending);
  REQUIRE(writer.has_pending_output());
  const auto sink = make_sink(route::OnFailure{});
  sink->write("log ");
  sink->commit(RunResult::failure);
  sink->write("last line");

  std::string actual = read_written_data();
  for (Poller poller; writer.has_pending_output(); poller.clear()) {
    writer.register_events(poller);
    REQUIRE(poller.wait());
    writer.handle_events(poller);
    actual += read_written_data();
  }
  CHECK((actual == pending + "log last line"));
}

TEST_CASE_METHOD(OutputSinkFixture, "OutputSink: the first byte to a transport blocks retries") {
  const auto sink = make_sink(route::Transport{});
  CHECK_FALSE(sink->get_retry_blocker());
  sink->write("x");
  CHECK(read_written_data() == "x");
  CHECK(sink->get_retry_blocker().value().cause == RetryBlocker::Cause::sent_to_transport);
}

}  // namespace

}  // namespace retry::test
