#pragma once

#include "io/input/input.h"
#include "io/spool.h"
#include "os/ipc/stream_peeker.h"

namespace retry {

// A pipe or socket as input. Each attempt reads what earlier attempts read, followed by new data.
//
// Data is peeked from the source into a spool and supplied from there, but is consumed from the
// source only after the command has read it. Unread data therefore remains for the caller. If the
// consumed bytes differ from the spool's, another process has been reading the source too.
//
//   spool    |------- consumed -------|-------- window --------|
//   source                            |-------- window --------|---- not yet peeked ----
class PipeInput : public Input {
 public:
  PipeInput(std::vector<int> fds, FileKind kind, SpoolLimit limit)
      : Input(std::move(fds)), peeker_(get_source_fd(), kind), spool_(limit) {}

  void begin_attempt(AttemptPosition position, Redirects& redirects) override;
  std::optional<RetryBlocker> get_retry_blocker() const override;
  void disable_replay() override { is_replay_disabled_ = true; }

 private:
  void advance_source(std::uint64_t position) override;
  IoResult fill_pipe(int pipe, std::uint64_t position) override;
  std::vector<int> list_descriptors() const override;

  OsResult<> extend_window();
  bool matches_spool(std::uint64_t position, std::string_view bytes) const;

  StreamPeeker peeker_;
  Spool spool_;
  std::uint64_t consumed_size_ = 0;
  bool is_source_at_eof_ = false;
  int tee_error_code_ = 0;  // the errno value with which a sandbox denied tee(2), or 0
  bool is_replay_disabled_ = false;
  bool has_grown_pipes_ = false;
};

}  // namespace retry
