#include "runner/run_identity.h"

#include <array>
#include <string_view>

#include "os/random_bytes.h"

namespace retry {

RunIdentity generate_run_identity() {
  struct RandomBits {
    std::array<std::uint8_t, 36> digits;
    std::uint64_t number;
    std::uint64_t seed;
  };
  const auto bits = value_or_throw(get_random_value<RandomBits>());

  // The version 4 layout of RFC 9562: x is any hexadecimal digit, and y is 8, 9, a or b.
  std::string uuid = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  for (std::size_t index = 0; index < uuid.size(); ++index) {
    if (uuid[index] == 'x') uuid[index] = kHexDigits[bits.digits.at(index) % 16U];
    if (uuid[index] == 'y') uuid[index] = kHexDigits[8 + bits.digits.at(index) % 4U];
  }
  return {uuid, bits.number >> 11U, bits.seed};
}

std::string make_run_id_assignment(const RunIdentity& identity) {
  return "RETRY_RUN_ID=" + identity.run_id;
}

std::vector<std::string> make_attempt_environment(const RunIdentity& identity,
                                                  const AttemptVariables& variables) {
  const auto format_optional = [](const auto& value) {
    return value ? std::to_string(*value) : "";
  };
  return {"RETRY_ATTEMPT=" + std::to_string(variables.attempt_number),
          "RETRY_MAX_ATTEMPTS=" + format_optional(variables.max_attempts),
          "RETRY_LAST_STATUS=" + format_optional(variables.last_status),
          make_run_id_assignment(identity)};
}

}  // namespace retry
