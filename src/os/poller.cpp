#include "os/poller.h"

#include <poll.h>
#include <sys/timerfd.h>

#include <algorithm>

namespace retry {

namespace {

short to_poll_mask(PollEvent event) {
  if (event == PollEvent::readable) return POLLIN;
  return event == PollEvent::writable ? short{POLLOUT} : short{0};
}

Readiness to_readiness(const pollfd& entry) {
  return {.is_ready = (entry.revents & (POLLIN | POLLOUT)) != 0,
          .has_hangup = (entry.revents & ~(POLLIN | POLLOUT)) != 0};
}

}  // namespace

Poller::Poller()
    : timer_(value_or_throw(
          adopt_descriptor(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create"))) {}

Poller::~Poller() = default;

void Poller::clear() {
  descriptors_.clear();
  deadline_.reset();
}

void Poller::add_descriptor(int fd, PollEvent event) {
  const auto entry = std::ranges::find(descriptors_, fd, &pollfd::fd);
  if (entry == descriptors_.end()) {
    descriptors_.push_back({fd, to_poll_mask(event), 0});
  } else {
    entry->events = static_cast<short>(entry->events | to_poll_mask(event));
  }
}

void Poller::add_deadline(std::optional<Instant> deadline) {
  deadline_ = pick_earlier(deadline_, deadline);
}

OsResult<> Poller::wait() {
  const bool is_overdue = deadline_ && *deadline_ <= Clock::now();
  if (deadline_ && !is_overdue) arm_timer(*deadline_);
  if (::poll(descriptors_.data(), descriptors_.size(), is_overdue ? 0 : -1) < 0 && errno != EINTR) {
    return make_os_error("poll", errno);
  }
  return {};
}

Readiness Poller::get_readiness(int fd) const {
  const auto entry = std::ranges::find(descriptors_, fd, &pollfd::fd);
  return entry == descriptors_.end() ? Readiness{} : to_readiness(*entry);
}

void Poller::arm_timer(Instant deadline) {
  add_descriptor(timer_.get(), PollEvent::readable);
  if (std::exchange(armed_deadline_, deadline) == deadline) return;
  const auto since_boot = deadline.time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since_boot);
  const itimerspec expiry{{}, {seconds.count(), (since_boot - seconds).count()}};
  ::timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &expiry, nullptr);
}

Readiness poll_now(int fd, PollEvent event) {
  pollfd entry{fd, to_poll_mask(event), 0};
  return ::poll(&entry, 1, 0) > 0 ? to_readiness(entry) : Readiness{};
}

bool is_pipe_at_eof(int pipe) {
  const Readiness readiness = poll_now(pipe, PollEvent::readable);
  return readiness.has_hangup && !readiness.is_ready;
}

}  // namespace retry
