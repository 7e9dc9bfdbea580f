#pragma once

#include "engine/request.h"

namespace retry {

// The inputs and outputs of the gates for one request.
struct GateContext {
  const Request& request;
  const GateConfig& config;
  ScopeState& scope_state;
  Response& response;
  RunGateState& gate_state;
  const LivenessCheck& check_liveness;
};

// One admission rule of a scope. Gates are stateless: shared data is in ScopeState, and per-run
// data is in RunGateState. Every gate is called, even if the run's GateConfig disables it.
class Gate {
 public:
  virtual ~Gate() = default;

  // Called first, for every request.
  virtual void handle_request(const GateContext&) const {}

  // Called when an attempt is due. After a Postpone, all gates are checked again.
  virtual std::optional<Denial> check_admission(const GateContext&, const operation::Admit&) const {
    return std::nullopt;
  }
  // Called if no gate has denied admission.
  virtual void handle_start(const GateContext&) const {}
  // Called when the reserved start time of an admitted attempt is reached.
  virtual std::optional<Denial> check_confirmation(const GateContext&) const {
    return std::nullopt;
  }

  virtual void handle_success(const GateContext&, const operation::Success&) const {}
  virtual void handle_failure(const GateContext&, const operation::Failure&) const {}
  // Called after handle_failure() if the run's schedule allows a retry. The only valid denial is
  // Finish.
  virtual std::optional<Denial> check_retry(const GateContext&, const operation::Failure&) const {
    return std::nullopt;
  }
  // Called when the run ends without a success.
  virtual void handle_leave(const GateContext&) const {}
};

}  // namespace retry
