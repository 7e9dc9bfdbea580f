// Runs of different releases share one request log, so the literal entries here must never change.
#include "scope/redis/request_format.h"

#include "engine/step.h"
#include "support/settings.h"
#include "support/testing.h"

namespace retry::test {
namespace {

using namespace std::chrono_literals;

// A run in which every optional field of the gate configuration and the gate state is set.
class RequestFormatFixture {
 public:
  RequestFormatFixture() {
    strategy.gate_config = {.is_shared = true,
                            .budget = BudgetConfig{500, 14, 5},
                            .is_adaptive = true,
                            .probe_interval = 250ms,
                            .breaker = BreakerConfig{3, 60s},
                            .start_interval = 20ms,
                            .concurrency = 8};
    state.gate_state = {14, RunGateState::Admission{2, true}, 1500us, true,
                        RunGateState::QueueStatus::running};
    state.attempt_count = 1;
    state.schedule.next_attempt_time = 10s;
  }

  Request make_request_in_phase(const Phase& phase,
                                const std::optional<AttemptResult>& result = {}) {
    state.phase = phase;
    return make_request(strategy, state, result, 2s);
  }

  // Checks that `request` is encoded as `expected`, and that decoding `expected` loses no field.
  static void check_encoding(const Request& request, const std::string& expected) {
    CHECK(encode_request(request) == expected);
    CHECK(encode_request(decode_entry("1" + expected).value().request) == expected);
  }

  Strategy strategy = parse_strategy("-d 1s -j none -n 5 --deadline 1m --consecutive 2");
  RunState state = make_initial_state(strategy, 1, 77);
};

TEST_CASE_METHOD(RequestFormatFixture, "request format: encodes the requests before an attempt") {
  check_encoding(make_request_in_phase(phase::Waiting{}),
                 " 0 77 1 500 14 5 1 250000 3 60000000 20000 8 14 2 1 1500 1 2"
                 " 0 0 - 58000000 900000000 0 0 0 -");
  check_encoding(make_request_in_phase(phase::AwaitingRecovery{}),
                 " 1 77 1 500 14 5 1 250000 3 60000000 20000 8 14 2 1 1500 1 2"
                 " 0 0 - 58000000 900000000 0 0 0 -");
  check_encoding(make_request(strategy, make_initial_state(strategy, 1, 77), std::nullopt, 0s),
                 " 2 77 1 500 14 5 1 250000 3 60000000 20000 8 0 - - 0 0"
                 " 1 0 1000000 60000000 900000000 0 0 0 -");
  check_encoding(make_request_in_phase(phase::AwaitingRecovery{1s}),
                 " 2 77 1 500 14 5 1 250000 3 60000000 20000 8 14 2 1 1500 1 2"
                 " 0 1 8000000 58000000 900000000 0 0 0 -");
  check_encoding(make_request_in_phase(phase::Reserved{AttemptKind::scheduled, 1s}),
                 " 3 77 1 500 14 5 1 250000 3 60000000 20000 8 14 2 1 1500 1 2"
                 " 0 0 - 58000000 900000000 0 0 0 -");
}

TEST_CASE_METHOD(RequestFormatFixture, "request format: encodes the requests after an attempt") {
  const phase::Running running{AttemptKind::scheduled};
  check_encoding(make_request_in_phase(running, AttemptResult{Verdict::success, 4250us, 30s}),
                 " 4 77 1 500 14 5 1 250000 3 60000000 20000 8 14 2 1 1500 1 2"
                 " 0 0 - 58000000 900000000 0 1 4250 30000000");
  check_encoding(make_request_in_phase(running, AttemptResult{Verdict::throttle, 4250us, 30s}),
                 " 5 77 1 500 14 5 1 250000 3 60000000 20000 8 14 2 1 1500 1 2"
                 " 0 0 - 58000000 900000000 1 1 4250 30000000");
  check_encoding(make_request_in_phase(running, AttemptResult{Verdict::retry, 4250us, 1h}),
                 " 5 77 1 500 14 5 1 250000 3 60000000 20000 8 14 2 1 1500 1 2"
                 " 0 0 - 58000000 900000000 0 0 4250 3600000000");
}

TEST_CASE_METHOD(RequestFormatFixture, "request format: encodes renew, leave and reset") {
  check_encoding({operation::Renew{}, 77, strategy.gate_config, state.gate_state},
                 " 6 77 1 500 14 5 1 250000 3 60000000 20000 8 14 2 1 1500 1 2"
                 " 0 0 - - 0 0 0 0 -");
  check_encoding({operation::Leave{}, 77, strategy.gate_config},
                 " 7 77 1 500 14 5 1 250000 3 60000000 20000 8 0 - - 0 0 0 0 - - 0 0 0 0 -");
  check_encoding({operation::Reset{}}, " 8 0 0 - 0 - - - - 0 - - 0 0 0 0 - - 0 0 0 0 -");
}

}  // namespace
}  // namespace retry::test
