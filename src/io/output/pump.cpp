#include "io/output/pump.h"

#include <algorithm>
#include <cassert>

#include "os/process/helper_process.h"
#include "os/scratch_buffer.h"

namespace retry {

namespace {

constexpr std::chrono::milliseconds kWriteBatchInterval{1};

}  // namespace

Pump::Pump(OutputSink& sink, OutputMonitor* monitor, std::span<const int> target_fds,
           Redirects& redirects)
    : sink_(&sink), monitor_(monitor) {
  assert(!target_fds.empty());
  is_stdout_ = target_fds.front() == kStdout;
  Pipe pipe = value_or_throw(make_pipe());
  for (const int fd : target_fds.subspan(1)) {
    redirects.push_back({value_or_throw(duplicate_descriptor(pipe.write_end.get())), fd});
  }
  redirects.push_back({std::move(pipe.write_end), target_fds.front()});
  pipe_ = std::move(pipe.read_end);
}

void Pump::register_events(Poller& poller) const {
  if (!pipe_ || sink_->get_writer().has_pending_output()) return;
  if (batch_deadline_) {
    poller.add_deadline(batch_deadline_);
  } else {
    poller.add_descriptor(pipe_.get(), PollEvent::readable);
  }
}

bool Pump::handle_events(const Poller& poller) {
  const std::uint64_t previous_size = transferred_size_;
  if (batch_deadline_ && Clock::now() >= *batch_deadline_) batch_deadline_.reset();
  if (pipe_ && !sink_->get_writer().has_pending_output()) {
    if (const Readiness readiness = poller.get_readiness(pipe_.get()); readiness.is_ready) {
      const std::size_t size = value_or_throw(count_unread_bytes(pipe_.get()));
      transfer_bytes(sink_->get_spool() != nullptr ? size
                                                   : std::min(size, get_scratch_buffer().size()));
      batch_small_writes(size);
    } else if (readiness.has_hangup) {
      pipe_.reset();
    }
  }
  propagate_writer_error();
  return transferred_size_ > previous_size;
}

void Pump::drain_pipe(MatchRequirement requirement) {
  if (pipe_) {
    // Test for a hangup first, so that a write just before the close is not lost.
    const bool has_writers = !poll_now(pipe_.get(), PollEvent::hangup);
    transfer_bytes(value_or_throw(count_unread_bytes(pipe_.get())));
    if (!has_writers) pipe_.reset();
  }
  if (monitor_ != nullptr) sink_->write(monitor_->finish_stream(requirement));
}

void Pump::detach() {
  propagate_writer_error();
  if (pipe_ && !is_pipe_at_eof(pipe_.get())) {
    // A relay has no header filter, so it also discards a stream that may contain headers.
    const bool discards = sink_->is_buffered() || (monitor_ != nullptr && monitor_->is_filtering());
    const auto target_fd = discards ? std::nullopt : std::optional{sink_->get_writer().get_fd()};
    value_or_throw(relay_pipe(pipe_.get(), target_fd), "cannot start",
                   "a relay for a leftover process");
  }
  pipe_.reset();
}

// Transfers `size` bytes, which the pipe must hold.
void Pump::transfer_bytes(std::size_t size) {
  if (size == 0) return;
  if (transferred_size_ < kDefaultPipeBytes && transferred_size_ + size >= kDefaultPipeBytes) {
    grow_pipe(pipe_.get());
  }
  transferred_size_ += size;

  Spool* const spool = sink_->get_spool();
  if (spool != nullptr && monitor_ == nullptr) {
    splice_to_spool(*spool, size);
    return;
  }
  const bool can_tee = spool == nullptr && (monitor_ == nullptr || !monitor_->is_filtering());
  while (size > 0) {
    const std::size_t max_size = std::min(size, get_scratch_buffer().size());
    const std::size_t tee_size =
        can_tee ? sink_->get_writer().tee_from_pipe(pipe_.get(), max_size) : 0;
    const std::string_view bytes =
        value_or_throw(read_some(pipe_.get(), tee_size > 0 ? tee_size : max_size));
    const std::string_view output = monitor_ != nullptr ? monitor_->process_chunk(bytes) : bytes;
    if (tee_size == 0) sink_->write(output);
    size -= bytes.size();
  }
}

// splice(2) to a file holds the pipe's lock for the whole copy. Moving the pages to an intermediate
// pipe first lets the command continue to write meanwhile.
void Pump::splice_to_spool(Spool& spool, std::size_t size) {
  if (size >= kDefaultPipeBytes && !intermediate_pipe_.read_end) {
    intermediate_pipe_ = make_pipe().value_or(Pipe{});
    grow_pipe(intermediate_pipe_.write_end.get());
  }
  if (intermediate_pipe_.read_end && size >= kMinSpliceBytes) {
    const std::size_t moved_size =
        splice_from_pipe(pipe_.get(), intermediate_pipe_.write_end.get(), size).value_or(0);
    spool.append_from_pipe(intermediate_pipe_.read_end.get(), moved_size);
    size -= moved_size;
  }
  spool.append_from_pipe(pipe_.get(), size);
}

// Waking retry for each small write would cost the command more than the write itself. Latency does
// not matter for spooled data, so frequent small writes accumulate in the pipe for
// kWriteBatchInterval.
void Pump::batch_small_writes(std::size_t size) {
  if (sink_->get_spool() == nullptr || size >= kPageBytes) return;
  const Instant now = Clock::now();
  if (now - std::exchange(last_small_write_time_, now) < kWriteBatchInterval) {
    batch_deadline_ = now + kWriteBatchInterval;
  }
}

// Closes the pipe after a write error, so that the command's next write fails as the bare command's
// would. For stderr only EPIPE counts, because a full disk there does not terminate a bare command.
void Pump::propagate_writer_error() {
  const int error_code = sink_->get_writer().get_error_code();
  if (!pipe_ || error_code == 0 || (error_code != EPIPE && !is_stdout_)) return;
  transfer_bytes(value_or_throw(count_unread_bytes(pipe_.get())));
  pipe_.reset();
}

}  // namespace retry
