#include "io/output/sink_factory.h"

#include <cassert>

#include "io/output/file_sink.h"
#include "io/output/live_sink.h"
#include "io/output/spool_sink.h"
#include "os/fs/file.h"

namespace retry {

namespace {

using SinkPointer = std::unique_ptr<OutputSink>;

SinkPointer make_sink(route::Live /*route*/, const SinkContext& context) {
  return std::make_unique<LiveSink>(context.writer);
}

SinkPointer make_sink(route::OnFailure /*route*/, const SinkContext& context) {
  return std::make_unique<SpoolSink>(context.writer, context.stream_fd, context.limit,
                                     CommitPolicy::on_failure);
}

SinkPointer make_sink(route::Transport /*route*/, const SinkContext& context) {
  return std::make_unique<TransportSink>(context.writer);
}

SinkPointer make_sink(route::InPlace /*route*/, const SinkContext& context) {
  return std::make_unique<InheritedFileSink>(context.writer,
                                             RetryBlocker::Cause::modified_in_place);
}

SinkPointer make_sink(route::Spooled /*route*/, const SinkContext& context) {
  if (context.position == AttemptPosition::last) return make_sink(route::Live{}, context);
  return std::make_unique<SpoolSink>(context.writer, context.stream_fd, context.limit,
                                     CommitPolicy::always);
}

SinkPointer make_sink(route::Staged /*route*/, const SinkContext& context) {
  // A monitored stream is staged even in the last attempt, because a pipe would prevent seeking.
  if (context.position == AttemptPosition::last && !context.is_monitored) {
    return make_sink(route::Live{}, context);
  }
  const int fd = context.writer.get_fd();
  FileDescriptor staging_file = create_staging_file(fd);
  if (!staging_file) {
    return std::make_unique<InheritedFileSink>(context.writer,
                                               RetryBlocker::Cause::staging_unavailable);
  }
  // Do not overwrite what other processes have appended during the attempt.
  const auto skip_appended_data = [fd] {
    if (value_or_throw(has_data_after_offset(fd))) {
      value_or_throw(seek_to(fd, value_or_throw(get_file_size(fd))));
    }
  };
  return std::make_unique<StagedFileSink>(context.writer, std::move(staging_file), context.limit,
                                          CommitPolicy::always, skip_appended_data);
}

SinkPointer make_sink(route::ToFile /*route*/, const SinkContext& context) {
  assert(context.output_file != nullptr);
  OutputFile& file = *context.output_file;
  const FileKind kind = value_or_throw(stat_file(file.get_fd())).kind;
  context.writer = Writer(file.get_fd(), kind);
  if (file.is_atomic())
    return std::make_unique<AtomicFileSink>(context.writer, file, context.limit);

  const auto clear_file = [&file] { file.clear(); };
  FileDescriptor staging_file =
      kind == FileKind::regular ? create_staging_file(file.get_fd()) : FileDescriptor{};
  if (staging_file) {
    return std::make_unique<StagedFileSink>(context.writer, std::move(staging_file), context.limit,
                                            CommitPolicy::on_success, clear_file);
  }
  return std::make_unique<SpoolSink>(context.writer, context.stream_fd, context.limit,
                                     CommitPolicy::on_success, clear_file);
}

}  // namespace

std::unique_ptr<OutputSink> make_output_sink(const OutputRoute& route, const SinkContext& context) {
  return std::visit([&context](auto alternative) { return make_sink(alternative, context); },
                    route);
}

}  // namespace retry
