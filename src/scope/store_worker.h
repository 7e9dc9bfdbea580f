#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "os/poller.h"
#include "scope/store.h"

namespace retry {

// The maximum time that a run waits for its store. A working store can take more than a second on
// a host whose cores are all busy starting jobs.
inline constexpr Millis kStoreTimeout = std::chrono::seconds{3};

// Returns the error message for a store that did not respond within `timeout`.
std::string format_store_timeout(Millis timeout);

// A thread that executes blocking store calls, one at a time, so that the event loop never blocks.
// The destructor does not wait for a running job, so a job must own all data that it accesses.
class StoreWorker {
 public:
  using Job = std::function<void(Store&)>;
  // The error is the message of the exception that was thrown.
  using JobResult = std::expected<void, std::string>;

  explicit StoreWorker(std::unique_ptr<Store> store);
  StoreWorker(const StoreWorker&) = delete;
  StoreWorker& operator=(const StoreWorker&) = delete;
  ~StoreWorker();

  // Starts `job`; the worker must not be busy. Returns an error if the thread cannot be created.
  JobResult start_job(Job job);
  // Returns true from start_job() until consume_result() has returned the result.
  bool is_busy() const { return is_busy_; }
  void register_events(Poller& poller) const;
  // Returns the result of the job once, after it has ended, and otherwise std::nullopt.
  std::optional<JobResult> consume_result();

  // Executes `job` and waits for it. Throws Error if it fails or exceeds kStoreTimeout.
  void run_job(Job job);

 private:
  struct SharedState;
  std::shared_ptr<SharedState> shared_state_;
  bool is_busy_ = false;
};

}  // namespace retry
