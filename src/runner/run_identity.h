#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace retry {

// Random values that distinguish a run from all others, even from one that starts simultaneously.
struct RunIdentity {
  std::string run_id;        // A version 4 UUID.
  std::uint64_t number = 0;  // The ID in scope state. It has 53 bits, so a double holds it exactly.
  std::uint64_t seed = 0;    // The default jitter seed.
};

RunIdentity generate_run_identity();

// Returns "RETRY_RUN_ID=...", which every process of the run inherits.
std::string make_run_id_assignment(const RunIdentity& identity);

// The values that the command, the hooks and the check receive as environment variables.
struct AttemptVariables {
  std::uint64_t attempt_number = 0;
  std::optional<std::uint64_t> max_attempts{};
  std::optional<int> last_status{};
};

// Returns NAME=value entries for `variables` and the run ID. An unset value is an empty string.
std::vector<std::string> make_attempt_environment(const RunIdentity& identity,
                                                  const AttemptVariables& variables);

}  // namespace retry
