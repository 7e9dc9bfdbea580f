#include "scope/scope.h"

#include <future>
#include <thread>

#include "os/ipc/event_fd.h"
#include "support/testing.h"
#include "util/error.h"

namespace retry::test {
namespace {

using namespace std::chrono_literals;

// The state behind a FakeStore, which the test and the worker thread share.
struct FakeBackend {
  ScopeState scope_state{};
  std::function<void(const Request&)> before_submit = [](const Request&) {};
  EventFd notification{};
  std::atomic<int> submit_count = 0;
  std::atomic<int> listen_count = 0;
};

// An in-memory Store that counts its calls and allows fault injection.
class FakeStore : public Store {
 public:
  explicit FakeStore(std::shared_ptr<FakeBackend> backend) : backend_(std::move(backend)) {}

  Response submit(const Request& request) override {
    backend_->before_submit(request);
    Response response = apply_request(backend_->scope_state, request);
    ++backend_->submit_count;
    return response;
  }

  ScopeState read_state() override { return backend_->scope_state; }

  int listen(Topic /*topic*/) override {
    ++backend_->listen_count;
    backend_->notification.consume_notification();
    return backend_->notification.get_fd();
  }

 private:
  std::shared_ptr<FakeBackend> backend_;
};

constexpr GateConfig kTwoRetryConfig{.is_shared = true, .budget = BudgetConfig{10}};
constexpr GateConfig kSingleSlotConfig{.is_shared = true, .concurrency = 1};
constexpr Request kFailureRequest{.operation = operation::Failure{.has_next_attempt = true},
                                  .gate_config = kTwoRetryConfig};

// A Scope with a FakeStore and an event loop.
class ScopeFixture {
 public:
  enum class StoreKind { none, fake };

  void create_scope(Scope::Timing timing = {1h, 1h, 1h}, StoreKind store_kind = StoreKind::fake) {
    scope_.emplace(
        store_kind == StoreKind::fake ? std::make_unique<FakeStore>(backend) : nullptr, timing,
        [this](const auto& error) { warnings.push_back(error.value_or("store recovered")); });
  }

  Scope& get_scope() { return scope_.value(); }

  const Response& submit_and_wait(const Request& request) {
    get_scope().submit(request);
    run_until([this] { return !get_scope().is_pending(); });
    return get_scope().get_response();
  }

  // Reports a failure and returns true if the budget allows a retry.
  bool request_retry() { return !submit_and_wait(kFailureRequest).denial; }

  void run_once(std::optional<Instant> deadline) {
    Poller poller;
    poller.add_deadline(deadline);
    get_scope().register_events(poller);
    value_or_throw(poller.wait());
    get_scope().handle_events(poller);
  }

  void run_until(const std::function<bool()>& predicate) {
    while (!predicate()) run_once(std::nullopt);
  }

  void inject_store_failure() const {
    backend->before_submit = [](const Request&) { throw Error{"injected failure"}; };
  }
  void clear_store_failure() const {
    backend->before_submit = [](const Request&) {};
  }

  std::shared_ptr<FakeBackend> backend = std::make_shared<FakeBackend>();
  std::vector<std::string> warnings;

 private:
  std::optional<Scope> scope_;
};

TEST_CASE_METHOD(ScopeFixture, "Scope: without a store, responds immediately from local state") {
  create_scope({}, StoreKind::none);
  get_scope().submit(kFailureRequest);
  CHECK_FALSE(get_scope().is_pending());
  CHECK(request_retry());
  CHECK_FALSE(request_retry());
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(ScopeFixture, "Scope: submits only the requests that need the scope state") {
  create_scope();
  submit_and_wait({.operation = operation::Admit{}, .gate_config = kTwoRetryConfig});
  get_scope().leave();
  CHECK_FALSE(get_scope().is_pending());
  CHECK(backend->submit_count == 0);
  CHECK(request_retry());
  CHECK(backend->scope_state.budget.spent_tokens == 5);
  CHECK(backend->listen_count == 0);
}

TEST_CASE_METHOD(
    ScopeFixture,
    "Scope: after a store failure, warns once and uses local state during the backoff") {
  create_scope();
  CHECK(request_retry());
  inject_store_failure();
  CHECK(request_retry());
  clear_store_failure();
  CHECK(request_retry());  // The local budget was initially full.
  CHECK_FALSE(request_retry());
  CHECK(backend->submit_count == 1);
  CHECK(warnings == std::vector<std::string>{"injected failure"});
}

TEST_CASE_METHOD(ScopeFixture,
                 "Scope: retries the store after the backoff and reports the recovery once") {
  create_scope({1h, 0s, 1h});
  inject_store_failure();
  for (int failure = 0; failure < 3; ++failure) submit_and_wait(kFailureRequest);
  clear_store_failure();
  CHECK(request_retry());
  CHECK(request_retry());
  CHECK(backend->scope_state.budget.spent_tokens == 10);
  REQUIRE(warnings.size() == 2);
  CHECK_THAT(warnings.back(), contains_substring("store recovered"));
}

TEST_CASE_METHOD(ScopeFixture,
                 "Scope: times out once on a blocked store and discards its late response") {
  std::promise<void> release;
  backend->scope_state.budget.spent_tokens = 10;
  backend->before_submit = [released = release.get_future().share()](const Request&) {
    released.wait();
  };
  create_scope({1ms, 0s, 1h});
  CHECK(request_retry());
  get_scope().submit(kFailureRequest);
  CHECK_FALSE(get_scope().is_pending());
  release.set_value();
  run_once(std::nullopt);
  CHECK(backend->submit_count == 1);
  CHECK_FALSE(get_scope().get_response().denial);
  CHECK(warnings == std::vector<std::string>{"no response within 1ms"});
}

TEST_CASE_METHOD(ScopeFixture,
                 "Scope: registers a slot acquired with local state when the store recovers") {
  create_scope({1h, 0s, 1h});
  backend->before_submit = [](const Request& request) {
    if (request.has_operation<operation::Admit>()) throw Error{"injected failure"};
  };
  CHECK_FALSE(submit_and_wait({operation::Admit{}, 7, kSingleSlotConfig}).denial);
  run_until([this] { return warnings.size() == 2; });
  CHECK(backend->scope_state.queue.entries.at(0).state == QueueEntry::State::running);
  get_scope().leave();
  run_until([this] { return !get_scope().is_pending(); });
  CHECK(backend->scope_state.queue.entries.empty());
}

TEST_CASE_METHOD(ScopeFixture,
                 "Scope: a queued run retries a failing store until the store timeout") {
  create_scope({600ms, 1h, 1h});
  apply_request(backend->scope_state, {operation::Admit{}, 6, kSingleSlotConfig});
  const RunGateState waiting_state =
      submit_and_wait({operation::Admit{}, 7, kSingleSlotConfig}).gate_state;
  backend->before_submit = [remaining_failure_count = 2](const Request&) mutable {
    if (remaining_failure_count-- > 0) throw Error{"restarting"};
  };
  CHECK(submit_and_wait({operation::Admit{}, 7, kSingleSlotConfig, waiting_state}).denial);
  CHECK(warnings.empty());

  inject_store_failure();
  const Instant start_time = Clock::now();
  CHECK_FALSE(submit_and_wait({operation::Admit{}, 7, kSingleSlotConfig, waiting_state}).denial);
  CHECK(Clock::now() - start_time >= 600ms);
  CHECK(warnings == std::vector<std::string>{"injected failure"});
}

TEST_CASE_METHOD(ScopeFixture, "Scope: renews the lease of a slot automatically") {
  create_scope({1h, 1h, 1ms});
  submit_and_wait({operation::Admit{}, 7, kSingleSlotConfig});
  run_until([this] { return backend->submit_count > 3; });
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(ScopeFixture, "Scope: a suspension does not exhaust the store timeout") {
  std::promise<void> release;
  backend->before_submit = [released = release.get_future().share()](const Request&) {
    released.wait();
  };
  create_scope({10ms, 1h, 1h});
  get_scope().submit(kFailureRequest);
  std::this_thread::sleep_for(20ms);
  run_once(std::nullopt);
  CHECK(get_scope().is_pending());
  run_until([this] { return !warnings.empty(); });
  release.set_value();
}

TEST_CASE_METHOD(ScopeFixture,
                 "Scope: a waiting run renews its lease only after 1.5 renewal intervals") {
  create_scope({1h, 1h, 200ms});
  apply_request(backend->scope_state, {operation::Admit{}, 6, kSingleSlotConfig});
  const Instant start_time = Clock::now();
  CHECK(submit_and_wait({operation::Admit{}, 7, kSingleSlotConfig}).denial);
  run_until([this] { return backend->submit_count > 1; });
  CHECK(Clock::now() - start_time >= 300ms);
}

TEST_CASE_METHOD(ScopeFixture,
                 "Scope: a running attempt reacquires its slot before the backoff ends") {
  create_scope({1h, 1h, 1ms});
  backend->before_submit = [](const Request& request) {
    if (request.has_operation<operation::Admit>()) throw Error{"injected failure"};
  };
  submit_and_wait({operation::Admit{}, 7, kSingleSlotConfig});
  run_until([this] { return warnings.size() == 2; });
  CHECK(backend->submit_count > 0);
}

TEST_CASE_METHOD(ScopeFixture,
                 "Scope: removes a slot released with local state when the store recovers") {
  create_scope({1h, 0s, 1h});
  backend->before_submit = [](const Request& request) {
    if (request.has_operation<operation::Failure>()) throw Error{"injected failure"};
  };
  const RunGateState running_state =
      submit_and_wait({operation::Admit{}, 7, kSingleSlotConfig}).gate_state;
  submit_and_wait({operation::Failure{}, 7, kSingleSlotConfig, running_state});
  run_until([this] { return warnings.size() == 2; });
  CHECK(backend->scope_state.queue.entries.empty());
}

TEST_CASE_METHOD(ScopeFixture, "Scope::subscribe: listens on demand and loses no notification") {
  create_scope();
  const Request peek{.operation = operation::Peek{}};
  submit_and_wait(peek);
  CHECK(backend->listen_count == 0);
  get_scope().subscribe(Topic::recovery);
  run_until([this] { return get_scope().is_notified(); });

  submit_and_wait(peek);
  get_scope().subscribe(Topic::recovery);
  run_once(Clock::now());
  CHECK_FALSE(get_scope().is_notified());
  backend->notification.notify();
  run_once(Clock::now());
  CHECK(get_scope().is_notified());

  submit_and_wait(peek);
  backend->notification.notify();
  run_once(Clock::now());
  CHECK_FALSE(get_scope().is_notified());
}

}  // namespace
}  // namespace retry::test
