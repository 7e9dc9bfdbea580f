#include "scope/store_health.h"

#include "support/testing.h"

namespace retry::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("StoreHealth: doubles the backoff up to 30 s and resets it after a recovery") {
  const Instant now = Clock::now();
  StoreHealth health(100ms, 1s);
  for (const auto expected_backoff : {1s, 2s, 4s, 8s, 16s, 30s, 30s}) {
    health.mark_unavailable(now);
    CHECK(health.get_retry_time() - now == expected_backoff);
  }
  CHECK_FALSE(health.is_call_allowed(now));
  health.mark_available();
  CHECK(health.is_call_allowed(now));
  health.mark_unavailable(now);
  CHECK(health.get_retry_time() - now == 1s);
}

TEST_CASE("StoreHealth: retries at a fixed interval that does not increase the backoff") {
  const Instant now = Clock::now();
  StoreHealth health(100ms, 1s);
  health.mark_retrying("first error", now);
  health.mark_retrying("second error", now);
  CHECK(health.get_retry_time() - now == 100ms);
  CHECK(health.get_failure_cause() == "second error");
  health.mark_unavailable(now);
  CHECK(health.get_retry_time() - now == 1s);
}

}  // namespace
}  // namespace retry::test
