#include "scope/scope.h"

#include <cassert>
#include <utility>

namespace retry {
namespace {

// The number of times that a queued run repeats a failed request within the store timeout.
constexpr int kMaxQueuedRetryCount = 30;

}  // namespace

// The arguments and results of one job of the StoreWorker. It holds copies, because a blocked
// worker thread can outlive the Scope.
struct Scope::StoreCall {
  // Listens before it submits, so that no notification is lost between the response and the wait.
  void execute(Store& store) {
    if (topic) listener_fd = store.listen(*topic);
    if (request) response = store.submit(*request);
  }

  // Identifies the PendingRequest. It is std::nullopt for a renewal or a call that only listens.
  std::optional<std::uint64_t> sequence_number{};
  std::optional<Request> request{};
  std::optional<Topic> topic{};
  int listener_fd = -1;
  Response response{};
};

Scope::Scope(std::unique_ptr<Store> store, Timing timing, StoreStatusHandler report_store_status)
    : store_timeout_(timing.store_timeout),
      report_store_status_(std::move(report_store_status)),
      pending_request_(timing.store_timeout),
      store_health_(timing.store_timeout / kMaxQueuedRetryCount, timing.initial_backoff),
      lease_timer_(timing.renewal_interval) {
  assert(report_store_status_);
  if (store) worker_.emplace(std::move(store));
}

void Scope::submit(const Request& request) {
  const Instant now = Clock::now();
  pending_request_.start(request, now);
  subscription_.reset();
  // StoreHealth::State::retrying applies only to the request that failed.
  if (store_health_.is_retrying()) store_health_.mark_available();

  const bool is_store_blocked = worker_ && worker_->is_busy() && store_health_.is_unavailable();
  const bool can_use_store = worker_ && !is_store_blocked && store_health_.is_call_allowed(now);
  if (can_use_store && request.needs_scope_state()) {
    start_next_call();
  } else {
    respond_from_local_state();
  }
}

const Response& Scope::get_response() const {
  assert(!is_pending());
  return response_;
}

void Scope::subscribe(Topic topic) {
  assert(!is_pending());
  if (!worker_ || store_health_.is_unavailable()) return;
  subscription_.subscribe(topic);
  start_next_call();
}

void Scope::leave() {
  const Request& latest_request = pending_request_.get_request();
  const bool may_be_registered = response_.gate_state.is_registered() ||
                                 (is_pending() && latest_request.gate_config.can_delay_attempt());
  Request request{operation::None{}, latest_request.run_id, latest_request.gate_config};
  if (may_be_registered) request.operation = operation::Leave{};
  submit(request);
}

void Scope::register_events(Poller& poller) const {
  if (!worker_) return;
  worker_->register_events(poller);
  subscription_.register_events(poller);
  poller.add_deadline(pending_request_.get_update_time());
  if (worker_->is_busy()) return;
  const bool will_repeat_request = is_pending() && store_health_.is_retrying();
  poller.add_deadline(will_repeat_request ? store_health_.get_retry_time()
                                          : compute_renewal_time());
}

void Scope::handle_events(const Poller& poller) {
  if (!worker_) return;
  subscription_.handle_events(poller);
  if (const auto result = worker_->consume_result()) {
    if (result->has_value()) {
      handle_call_success(*latest_call_);
    } else {
      handle_call_failure(result->error());
    }
  }
  pending_request_.update_timeout(Clock::now());
  if (pending_request_.get_state() == PendingRequest::State::timed_out) {
    fall_back_to_local_state(store_health_.is_retrying() ? store_health_.get_failure_cause()
                                                         : format_store_timeout(store_timeout_));
  }
  start_next_call();
}

std::optional<Instant> Scope::compute_renewal_time() const {
  return lease_timer_.compute_renewal_time(response_.gate_state.queue_status, store_health_);
}

std::optional<Scope::StoreCall> Scope::select_next_call() const {
  const Instant now = Clock::now();
  const Request& request = pending_request_.get_request();
  if (is_pending()) {
    if (!store_health_.is_call_allowed(now)) return std::nullopt;
    const bool may_wait = request.has_operation<operation::Admit, operation::Peek>();
    return StoreCall{.sequence_number = pending_request_.get_sequence_number(),
                     .request = request,
                     .topic = may_wait ? subscription_.get_topic() : std::nullopt};
  }
  if (subscription_.get_state() == Subscription::State::connecting) {
    return StoreCall{.topic = subscription_.get_topic()};
  }
  const auto renewal_time = compute_renewal_time();
  if (!renewal_time || now < *renewal_time) return std::nullopt;
  return StoreCall{.request = Request{operation::Renew{}, request.run_id, request.gate_config,
                                      response_.gate_state}};
}

void Scope::start_next_call() {
  if (!worker_ || worker_->is_busy()) return;
  auto call = select_next_call();
  if (!call) return;
  lease_timer_.record_call(call->request, Clock::now());
  latest_call_ = std::make_shared<StoreCall>(*std::move(call));
  const auto result = worker_->start_job(
      [shared_call = latest_call_](Store& store) { shared_call->execute(store); });
  if (!result) fall_back_to_local_state(result.error());
}

void Scope::handle_call_success(const StoreCall& call) {
  if (!call.request) {
    // A notification may have preceded Store::listen(), so the run must submit another request.
    subscription_.notify_subscriber();
    return;
  }
  lease_timer_.record_response(*call.request, call.response);
  const bool is_current =
      is_pending() && call.sequence_number == pending_request_.get_sequence_number();
  // Discard the response to a request that has timed out or been superseded.
  if (call.sequence_number && !is_current) return;

  const bool was_unavailable = store_health_.is_unavailable();
  store_health_.mark_available();
  if (was_unavailable) report_store_status_(std::nullopt);
  if (!is_current) return;
  response_ = call.response;
  pending_request_.mark_completed();
  if (call.topic) subscription_.set_listener({*call.topic, call.listener_fd});
}

void Scope::handle_call_failure(const std::string& cause) {
  const RunGateState& gate_state =
      is_pending() ? pending_request_.get_request().gate_state : response_.gate_state;
  const bool is_queued = gate_state.queue_status == RunGateState::QueueStatus::waiting;
  if (is_queued && !store_health_.is_unavailable()) {
    // An immediate fallback would start all queued runs at once whenever the store restarts.
    store_health_.mark_retrying(cause, Clock::now());
    subscription_.notify_subscriber();
  } else {
    fall_back_to_local_state(cause);
  }
}

void Scope::fall_back_to_local_state(const std::string& cause) {
  if (!store_health_.is_unavailable()) report_store_status_(cause);
  store_health_.mark_unavailable(Clock::now());
  subscription_.notify_subscriber();
  if (is_pending()) respond_from_local_state();
}

void Scope::respond_from_local_state() {
  Request request = pending_request_.get_request();
  request.gate_config.is_shared = false;
  local_state_.age = Clock::now() - creation_time_;
  response_ = apply_request(local_state_, request);
  pending_request_.mark_completed();
}

}  // namespace retry
