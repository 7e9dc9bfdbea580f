#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "engine/retry_blocker.h"
#include "io/output/writer.h"

namespace retry {

// The result of a run, which decides whether a sink's buffered data is written.
enum class RunResult {
  unknown,  // The current attempt is still running, but no other attempt will follow.
  success,
  failure,
};

// The results for which a sink writes its buffered data.
enum class CommitPolicy { always, on_success, on_failure };

// Returns true if `policy` requires buffered data to be written for `result`.
bool is_commit_due(CommitPolicy policy, RunResult result);

// The destination of an output stream. A sink either passes data to its writer at once, or buffers
// it until it is committed or discarded. The run owns its sinks; attempts only write to them.
class OutputSink {
 public:
  // A file that the command writes directly, without a pipe, so that it can seek.
  struct BufferFile {
    int fd = -1;
  };
  // Where data is buffered. std::monostate means that it goes to the writer at once.
  using Buffer = std::variant<std::monostate, Spool*, BufferFile>;

  explicit OutputSink(Writer& writer) : writer_(writer) {}
  OutputSink(const OutputSink&) = delete;
  OutputSink& operator=(const OutputSink&) = delete;
  virtual ~OutputSink() = default;

  virtual Buffer get_buffer() = 0;
  // Queues the buffered data on the writer, if the sink's policy requires that for `result`.
  virtual void commit(RunResult result) = 0;
  // Drops the buffered data. The sink must not be used afterwards.
  virtual void discard() = 0;
  // Returns a blocker if the data so far can no longer be replaced by another attempt's.
  virtual std::optional<RetryBlocker> get_retry_blocker() const = 0;

  // Fails if the buffer file is full although the final destination may not be. The command's own
  // exit status may not reflect such an error.
  virtual OsResult<> check_buffer_space() const { return {}; }
  // Completes a commit. Call it when the writer has no pending output.
  virtual OsResult<> finish_commit() { return {}; }

  Writer& get_writer() const { return writer_; }
  // Appends to the spool if there is one, and otherwise passes `bytes` to the writer.
  void write(std::string_view bytes);

  bool is_buffered() { return !std::holds_alternative<std::monostate>(get_buffer()); }
  // Returns null unless the buffer is a spool.
  Spool* get_spool();
  // Returns std::nullopt unless the buffer is a file.
  std::optional<int> get_buffer_fd();
  std::uint64_t get_buffered_size();
  // Returns some of the buffered data at `offset`, valid until the next use of the scratch buffer.
  std::string_view read_buffered_data(std::uint64_t offset);

 private:
  Writer& writer_;
};

}  // namespace retry
