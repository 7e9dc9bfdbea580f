#pragma once

#include <functional>

#include "io/output/output_sink.h"

namespace retry {

// Buffers a stream in a spool until it is committed, and passes later data to the writer at once.
class SpoolSink : public OutputSink {
 public:
  // `stream_fd` is the command's descriptor for the stream. `prepare_target`, if set, is called
  // just before the spool is written.
  SpoolSink(Writer& writer, int stream_fd, SpoolLimit limit, CommitPolicy policy,
            std::function<void()> prepare_target = {})
      : OutputSink(writer),
        stream_fd_(stream_fd),
        spool_(Spool{limit}),
        policy_(policy),
        prepare_target_(std::move(prepare_target)) {}

  Buffer get_buffer() override { return spool_ ? Buffer{&*spool_} : Buffer{}; }
  // For RunResult::unknown, this also commits a spool that is full, whatever the policy.
  void commit(RunResult result) override;
  void discard() override { spool_.reset(); }
  std::optional<RetryBlocker> get_retry_blocker() const override;

 private:
  int stream_fd_;
  std::optional<Spool> spool_;  // std::nullopt after commit or discard
  CommitPolicy policy_;
  std::function<void()> prepare_target_;
};

}  // namespace retry
