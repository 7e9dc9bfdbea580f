#pragma once

#include <string>

#include "io/output/output_sink.h"

// Sinks that pass all data to the writer at once.

namespace retry {

// A sink for a log or a terminal, which may receive the output of every attempt.
class LiveSink : public OutputSink {
 public:
  using OutputSink::OutputSink;

  Buffer get_buffer() override { return {}; }
  void commit(RunResult /*result*/) override {}
  void discard() override {}
  std::optional<RetryBlocker> get_retry_blocker() const override { return std::nullopt; }
};

// The stdout of a bidirectional transport. Its first byte blocks further attempts.
class TransportSink : public LiveSink {
 public:
  explicit TransportSink(Writer& writer)
      : LiveSink(writer), initial_size_(writer.get_total_size()) {}

  std::optional<RetryBlocker> get_retry_blocker() const override;

 private:
  std::uint64_t initial_size_;
};

// A regular file on stdout that the command inherits. Any change to its contents or offset blocks
// further attempts, for the reason `cause`.
class InheritedFileSink : public LiveSink {
 public:
  InheritedFileSink(Writer& writer, RetryBlocker::Cause cause);

  std::optional<RetryBlocker> get_retry_blocker() const override;

 private:
  std::string read_file_state() const;

  RetryBlocker::Cause cause_;
  std::string initial_state_;
};

}  // namespace retry
