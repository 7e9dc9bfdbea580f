#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "scope/lease_timer.h"
#include "scope/pending_request.h"
#include "scope/store_health.h"
#include "scope/store_worker.h"
#include "scope/subscription.h"

namespace retry {

// A run's nonblocking client for its scope. It submits requests to the store, or applies them to
// local state if there is no working store. It also renews the lease of the run's queue entry.
class Scope {
 public:
  struct Timing {
    Millis store_timeout = kStoreTimeout;
    Millis initial_backoff =
        std::chrono::seconds{1};  // The delay before a failed store is retried.
    Millis renewal_interval = kLeaseRenewalInterval;
  };
  // Called with the error message when the store fails, and with std::nullopt when it recovers.
  using StoreStatusHandler = std::function<void(const std::optional<std::string>&)>;

  // If `store` is null, the run always uses local state.
  Scope(std::unique_ptr<Store> store, Timing timing, StoreStatusHandler report_store_status);

  // Submits `request`, superseding a pending one. The caller must then run its event loop until
  // is_pending() returns false.
  void submit(const Request& request);
  bool is_pending() const {
    return pending_request_.get_state() != PendingRequest::State::completed;
  }
  // Returns the response to the latest request, which must not be pending.
  const Response& get_response() const;

  // Waits for a notification on `topic` until the next submit(). No request may be pending.
  void subscribe(Topic topic);
  // Returns true if the run should submit another request because of its subscription.
  bool is_notified() const { return subscription_.get_state() == Subscription::State::notified; }

  // Submits operation::Leave if the scope state may list the run. It completes like submit().
  void leave();

  void register_events(Poller& poller) const;
  void handle_events(const Poller& poller);

 private:
  struct StoreCall;

  std::optional<Instant> compute_renewal_time() const;
  // Returns the call that is due, or std::nullopt if there is none.
  std::optional<StoreCall> select_next_call() const;
  void start_next_call();
  void handle_call_success(const StoreCall& call);
  void handle_call_failure(const std::string& cause);
  void fall_back_to_local_state(const std::string& cause);
  void respond_from_local_state();

  Millis store_timeout_;
  StoreStatusHandler report_store_status_;
  std::optional<StoreWorker> worker_;
  std::shared_ptr<StoreCall> latest_call_;

  PendingRequest pending_request_;
  StoreHealth store_health_;
  Subscription subscription_;
  LeaseTimer lease_timer_;

  Response response_;
  ScopeState local_state_;
  Instant creation_time_ = Clock::now();  // The origin of `local_state_.age`.
};

}  // namespace retry
