#include "engine/request.h"

#include <array>

#include "engine/gates/breaker.h"
#include "engine/gates/budget.h"
#include "engine/gates/limiter.h"
#include "engine/gates/outage.h"
#include "engine/gates/pause.h"
#include "engine/gates/queue.h"

namespace retry {
namespace {

// The visitor that applies an Operation to all gates.
class GateChain {
 public:
  explicit GateChain(const GateContext& context) : context_(context) {}
  GateChain(const GateChain&) = delete;
  GateChain& operator=(const GateChain&) = delete;

  void apply_operation(const Operation& operation) const {
    notify_gates(&Gate::handle_request);
    std::visit(*this, operation);
  }

  void operator()(const operation::Admit& admit) const {
    if (check_gates(&Gate::check_admission, admit)) notify_gates(&Gate::handle_start);
  }
  void operator()(operation::Confirm) const { check_gates(&Gate::check_confirmation); }
  void operator()(const operation::Success& success) const {
    notify_gates(&Gate::handle_success, success);
  }
  void operator()(const operation::Failure& failure) const {
    notify_gates(&Gate::handle_failure, failure);
    const bool will_retry = failure.has_next_attempt && check_gates(&Gate::check_retry, failure);
    if (!will_retry) notify_gates(&Gate::handle_leave);
  }
  void operator()(operation::Leave) const { notify_gates(&Gate::handle_leave); }
  void operator()(operation::Reset) const { context_.scope_state = {}; }

  // These operations need only Gate::handle_request().
  void operator()(operation::None) const {}
  void operator()(operation::Peek) const {}
  void operator()(operation::Renew) const {}

 private:
  void notify_gates(auto handler, const auto&... arguments) const {
    for (const Gate* gate : gates_) (gate->*handler)(context_, arguments...);
  }

  // Stores the first denial in the response. Returns true if there is none.
  bool check_gates(auto check, const auto&... arguments) const {
    for (const Gate* gate : gates_) {
      context_.response.denial = (gate->*check)(context_, arguments...);
      if (context_.response.denial) return false;
    }
    return true;
  }

  GateContext context_;
  BreakerGate breaker_;
  PauseGate pause_;
  OutageGate outage_;
  BudgetGate budget_;
  LimiterGate limiter_;
  QueueGate queue_;
  // In the order in which they are called.
  std::array<const Gate*, 6> gates_{&breaker_, &pause_, &outage_, &budget_, &limiter_, &queue_};
};

}  // namespace

bool Request::needs_scope_state() const {
  if (has_operation<operation::Admit>()) return gate_config.can_delay_attempt();
  return !has_operation<operation::None>();
}

bool Request::may_acquire_slot() const {
  return gate_config.concurrency && has_operation<operation::Admit, operation::Renew>();
}

Response apply_request(ScopeState& scope_state, const Request& request,
                       const LivenessCheck& check_liveness) {
  Response response{request.gate_state};
  const bool was_down = is_down(scope_state);
  const bool was_paused = get_remaining_pause(scope_state) > Millis{};
  const GateChain gates(
      {request, request.gate_config, scope_state, response, response.gate_state, check_liveness});
  gates.apply_operation(request.operation);
  response.is_down = is_down(scope_state);
  const bool is_paused = get_remaining_pause(scope_state) > Millis{};
  response.is_pause_over = request.gate_config.is_shared && !is_paused;
  response.has_recovered = (was_down && !response.is_down) || (was_paused && !is_paused);
  return response;
}

}  // namespace retry
