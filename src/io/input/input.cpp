#include "io/input/input.h"

#include <cassert>

#include "os/ipc/pipe.h"
#include "os/process/helper_process.h"
#include "os/process/signals.h"

namespace retry {

namespace {

// Read notifications are suspended only after this many consecutive small reads. For a command that
// makes larger or fewer reads, suspending them would only add latency.
constexpr std::size_t kMaxSmallReadBytes = std::size_t{16} << 10U;
constexpr int kSmallReadThreshold = 32;
constexpr std::chrono::microseconds kMinMuteDuration{100};
constexpr std::chrono::milliseconds kMaxMuteDuration{1};

}  // namespace

Input::Input(std::vector<int> fds) : fds_(std::move(fds)) { assert(!fds_.empty()); }

void Input::end_attempt() {
  if (pipe_) update_replay_pipe(poll_now(pipe_.get(), PollEvent::hangup));
}

void Input::register_events(Poller& poller) const {
  if (!pipe_) return;
  poller.add_descriptor(pipe_.get(), PollEvent::hangup);
  poller.add_deadline(mute_deadline_);
  if (is_starved_) poller.add_descriptor(get_source_fd(), PollEvent::readable);
}

void Input::handle_events(const Poller& poller) {
  if (pipe_) update_replay_pipe(poller.get_readiness(pipe_.get()));
}

void Input::detach() {
  disable_replay();
  Input::end_attempt();
  if (!pipe_) return;
  std::vector<int> kept_fds = list_descriptors();
  kept_fds.push_back(pipe_.get());
  value_or_throw(start_relay(std::move(kept_fds), [this] { run_relay(); }), "cannot start",
                 "a relay for a leftover process");
  close_replay_pipe();
}

void Input::run_relay() {
  const SignalReader signals;
  value_or_throw(enable_read_notifications(pipe_.get()));
  Input::end_attempt();
  for (Poller poller; pipe_; poller.clear()) {
    poller.add_descriptor(signals.get_fd(), PollEvent::readable);
    register_events(poller);
    value_or_throw(poller.wait());
    signals.read_pending([](const Signal&) {});
    handle_events(poller);
  }
}

Error Input::make_concurrent_reader_error() const {
  return Error{"another process is also reading " + get_name() +
               "; use --stdin inherit to share it"};
}

void Input::add_redirects(int fd, Redirects& redirects) const {
  for (const int target : fds_) {
    redirects.push_back({value_or_throw(duplicate_descriptor(fd)), target});
  }
}

void Input::open_replay_pipe(std::uint64_t position, Redirects& redirects) {
  close_replay_pipe();
  Pipe pipe = value_or_throw(make_pipe());
  pipe_ = std::move(pipe.write_end);
  value_or_throw(enable_read_notifications(pipe_.get()));
  write_position_ = position;
  read_position_ = position;
  mute_deadline_.reset();
  small_read_count_ = 0;
  update_replay_pipe({});
  add_redirects(pipe.read_end.get(), redirects);
}

// Accounts for the command's reads and refills the pipe. At the end of the input the pipe is closed
// only once it is empty, because reads from a closed pipe cannot be observed.
void Input::update_replay_pipe(Readiness readiness) try {
  std::size_t unread_size = value_or_throw(count_unread_bytes(pipe_.get()));
  const bool was_muted = mute_deadline_.has_value();
  mute_deadline_ = compute_mute_deadline(unread_size);
  if (mute_deadline_.has_value() != was_muted) {
    value_or_throw(set_read_notifications(
        pipe_.get(), was_muted ? ReadNotifications::active : ReadNotifications::suspended));
    // Count again, because a read just before notifications resumed has sent no signal.
    if (was_muted) unread_size = value_or_throw(count_unread_bytes(pipe_.get()));
  }

  advance_source(write_position_ - unread_size);
  if (readiness.has_hangup) {
    close_replay_pipe();
    return;
  }

  const IoResult written = fill_pipe(pipe_.get(), write_position_);
  if (has_failed(written) && written.error().code != EPIPE) {
    throw Error{"cannot replay", get_name(), written.error().code};
  }
  write_position_ += written.value_or(0);
  is_starved_ = unread_size == 0 && would_block(written);
  if (unread_size == 0 && written == 0U) close_replay_pipe();
} catch (...) {
  failed_pipe_ = std::move(pipe_);
  throw;
}

// Waking retry can cost more than the read itself, as when a shell reads one byte at a time. In
// that case, this returns the time until which notifications stay suspended: as long as the command
// needs to read half of `unread_size` at its current rate.
std::optional<Instant> Input::compute_mute_deadline(std::size_t unread_size) {
  const std::uint64_t position = write_position_ - unread_size;
  const std::uint64_t read_size = position - std::exchange(read_position_, position);
  if (read_size == 0) return std::nullopt;
  const Instant now = Clock::now();
  const Clock::duration elapsed = now - std::exchange(last_read_time_, now);

  if (unread_size == 0 || (!mute_deadline_ && read_size > kMaxSmallReadBytes))
    small_read_count_ = 0;
  if (small_read_count_ < kSmallReadThreshold) {
    ++small_read_count_;
    return std::nullopt;
  }
  const auto duration =
      elapsed * (static_cast<double>(unread_size) / static_cast<double>(2 * read_size));
  if (duration < kMinMuteDuration) return std::nullopt;
  return duration < kMaxMuteDuration ? add_duration(now, duration) : now + kMaxMuteDuration;
}

}  // namespace retry
