#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "engine/decision.h"
#include "engine/gate_config.h"
#include "engine/scope_state.h"

// The requests that a run submits to its scope, and their responses. A response depends only on the
// scope state and the order of the requests, so any run can replay the requests of other runs.
namespace retry {

// A run with a queue entry submits a request at about this interval.
inline constexpr Millis kLeaseRenewalInterval = std::chrono::seconds{3};
// A queue entry expires this long after its run's last request.
inline constexpr Millis kLeaseDuration = std::chrono::seconds{10};

// The maximum time by which a start is reserved in advance. It bounds the time that remains unused
// if the runs with reservations are killed.
inline constexpr Millis kReservationHorizon = std::chrono::seconds{10};

// The gates' state for one run. The run stores it: each request carries it, and each response
// returns the updated value.
struct RunGateState {
  // The state of the circuit breaker at the time when it admitted the run.
  struct Admission {
    std::uint64_t close_count = 0;
    bool is_trial = false;
  };
  enum class QueueStatus { none, waiting, running };

  // Returns true if the scope state lists the run, which must then submit operation::Leave.
  bool is_registered() const { return is_retrying || queue_status != QueueStatus::none; }

  std::int64_t last_retry_cost = 0;
  std::optional<Admission> admission{};
  std::optional<Millis> last_probe_time{};  // The scope's age at the last retry that was a probe.
  bool is_retrying = false;                 // True if Outage::retrying_runs contains the run.
  QueueStatus queue_status = QueueStatus::none;
};

// The limits on how long a gate may postpone a run's attempt.
struct WaitLimits {
  bool is_first_attempt = false;             // True until the run has started an attempt.
  std::optional<Millis> time_to_deadline{};  // std::nullopt if the run has no deadline.
  Millis max_retry_after{};
};

// The kinds of request, each with the data that is specific to it.
namespace operation {

// Does nothing; the step does not depend on the scope.
struct None {};

// Queries whether an outage or a pause has ended.
struct Peek {};

// Requests the admission of an attempt that is due.
struct Admit {
  bool is_deferred = false;
  // The time until the next scheduled attempt, or std::nullopt if this one must not be skipped.
  std::optional<Millis> time_to_next_attempt{};
};

// Checks, at a reserved start time, that no pause has begun since the admission.
struct Confirm {};

// Reports a successful attempt. The gates read only `duration`; the other members are part of the
// format of the request log.
struct Success {
  bool has_next_attempt = false;
  Millis duration{};
  std::optional<Millis> retry_after{};
};

// Reports a retryable failure. A permanent failure is not reported, because it does not indicate
// the state of the service.
struct Failure {
  bool is_throttled = false;
  bool has_next_attempt = false;  // True if the run's own limits allow a retry.
  Millis duration{};
  std::optional<Millis> retry_after{};
};

// Renews the lease of the run's queue entry.
struct Renew {};

// Removes the run from the scope state.
struct Leave {};

// Clears the scope state (--scope-reset).
struct Reset {};

}  // namespace operation

using Operation = std::variant<operation::None, operation::Peek, operation::Admit,
                               operation::Confirm, operation::Success, operation::Failure,
                               operation::Renew, operation::Leave, operation::Reset>;

// An operation, and the data about the requesting run that is common to all operations.
struct Request {
  // Returns true if `operation` is one of `Operations`.
  template <class... Operations>
  bool has_operation() const {
    return (std::holds_alternative<Operations>(operation) || ...);
  }

  // Returns false if the request can be processed without the shared scope state.
  bool needs_scope_state() const;
  // Returns true if the request can add a queue entry for a --concurrency slot.
  bool may_acquire_slot() const;

  Operation operation{};
  std::uint64_t run_id = 0;
  GateConfig gate_config{};
  RunGateState gate_state{};
  WaitLimits wait_limits{};
};

// The denial that makes a run skip the attempt.
struct Skip {
  // If set, the run has reserved a probe and executes the skipped attempt after this delay.
  std::optional<Millis> probe_delay{};
};

// The denial that makes a run repeat its request after `duration`.
struct Postpone {
  Millis duration{};
  Wait::Cause cause = Wait::Cause::limiter;
  // The time until the attempt starts, if it is known and exceeds `duration`.
  std::optional<Millis> estimated_queue_time{};
};

using Denial = std::variant<Skip, Postpone, Finish>;

// The result of applying a Request to the scope state.
struct Response {
  RunGateState gate_state{};
  std::optional<Denial> denial{};
  Millis start_delay{};  // The time until the reserved start of an admitted attempt.
  bool is_down = false;
  bool is_pause_over = false;  // Always false with local state, which has no shared pause.

  // The notifications that the store must send.
  bool has_recovered = false;                 // The request ended an outage or a pause.
  std::vector<std::uint64_t> runs_to_wake{};  // The IDs of runs to notify on Topic::queue_slot.
};

// Whether the process of a run exists.
enum class Liveness { unknown, alive, dead };
// An empty function if the store cannot determine liveness.
using LivenessCheck = std::function<Liveness(std::uint64_t run_id)>;

// Passes `request` through the gates at the time `scope_state.age`, and updates `scope_state`.
Response apply_request(ScopeState& scope_state, const Request& request,
                       const LivenessCheck& check_liveness = {});

}  // namespace retry
