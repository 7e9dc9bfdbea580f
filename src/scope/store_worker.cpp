#include "scope/store_worker.h"

#include <cassert>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "os/ipc/event_fd.h"
#include "os/process/signals.h"
#include "util/error.h"
#include "util/format.h"

namespace retry {

// The data that the StoreWorker and its thread own jointly.
struct StoreWorker::SharedState {
  // Returns the next job, or an empty function after the StoreWorker has been destroyed.
  Job wait_for_job() {
    std::unique_lock lock(mutex);
    condition.wait(lock, [this] { return pending_job || is_shutting_down; });
    return std::exchange(pending_job, nullptr);
  }

  // The body of the thread.
  void execute_jobs() {
    while (const Job job = wait_for_job()) {
      try {
        job(*store);
      } catch (const std::exception& error) {
        const std::lock_guard lock(mutex);
        result = std::unexpected{error.what()};
      }
      completion_event->notify();
    }
  }

  std::unique_ptr<Store> store;
  std::unique_ptr<EventFd> completion_event;  // Created with the thread, for the first job.
  std::condition_variable condition;
  std::mutex mutex;  // Guards the members below.
  Job pending_job;
  JobResult result;
  bool is_shutting_down = false;
};

std::string format_store_timeout(Millis timeout) {
  return "no response within " + format_duration(timeout);
}

StoreWorker::StoreWorker(std::unique_ptr<Store> store)
    : shared_state_(std::make_shared<SharedState>()) {
  assert(store != nullptr);
  shared_state_->store = std::move(store);
}

StoreWorker::~StoreWorker() {
  const std::lock_guard lock(shared_state_->mutex);
  shared_state_->is_shutting_down = true;
  shared_state_->condition.notify_one();
}

StoreWorker::JobResult StoreWorker::start_job(Job job) {
  assert(job && !is_busy_);
  const std::lock_guard lock(shared_state_->mutex);
  if (!shared_state_->completion_event) {
    try {
      auto completion_event = std::make_unique<EventFd>();
      start_thread([shared_state = shared_state_] { shared_state->execute_jobs(); });
      shared_state_->completion_event = std::move(completion_event);
    } catch (const std::exception& error) {
      return std::unexpected{error.what()};
    }
  }
  shared_state_->pending_job = std::move(job);
  shared_state_->condition.notify_one();
  is_busy_ = true;
  return {};
}

void StoreWorker::register_events(Poller& poller) const {
  if (is_busy_)
    poller.add_descriptor(shared_state_->completion_event->get_fd(), PollEvent::readable);
}

std::optional<StoreWorker::JobResult> StoreWorker::consume_result() {
  if (!is_busy_ || !shared_state_->completion_event->consume_notification()) return std::nullopt;
  is_busy_ = false;
  const std::lock_guard lock(shared_state_->mutex);
  return std::exchange(shared_state_->result, JobResult{});
}

void StoreWorker::run_job(Job job) {
  const Instant deadline = add_duration(Clock::now(), kStoreTimeout);
  if (const JobResult result = start_job(std::move(job)); !result) throw Error{result.error()};
  for (Poller poller;; poller.clear()) {
    if (const auto result = consume_result()) {
      if (!result->has_value()) throw Error{result->error()};
      return;
    }
    if (Clock::now() >= deadline) throw Error{format_store_timeout(kStoreTimeout)};
    register_events(poller);
    poller.add_deadline(deadline);
    value_or_throw(poller.wait());
  }
}

}  // namespace retry
