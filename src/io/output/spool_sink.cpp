#include "io/output/spool_sink.h"

#include <utility>

namespace retry {

void SpoolSink::commit(RunResult result) {
  if (!spool_) return;
  const bool is_forced = result == RunResult::unknown && get_retry_blocker();
  if (!is_forced && !is_commit_due(policy_, result)) return;
  if (prepare_target_) prepare_target_();
  Spool spool = *std::move(spool_);
  spool_.reset();
  get_writer().write(std::move(spool));
}

std::optional<RetryBlocker> SpoolSink::get_retry_blocker() const {
  return spool_ ? spool_->get_retry_blocker(stream_fd_, spool_->size()) : std::nullopt;
}

}  // namespace retry
