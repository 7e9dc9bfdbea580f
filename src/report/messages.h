#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/strategy.h"
#include "report/events.h"

// The message texts that status lines and annotations share.

namespace retry {

// Returns the name that messages show for `executable`, the command's argv[0]. A secret may follow
// whitespace or "=", so the name ends there. If that character is part of an existing path, the
// name is the last component of the path instead.
std::string get_program_name(std::string_view executable);

// Returns text such as "attempt 2/5 timed out after 30s".
std::string describe_attempt(const AttemptEnded& attempt, const Strategy& strategy);

// Returns text such as "next in 1.9s".
std::string describe_wait(const Wait& wait);

// Returns text such as "succeeded on attempt 3 after 34.2s".
std::string describe_success(const RunEnded& end, const std::optional<AttemptEnded>& last_attempt);

// Describes the limit, rule or error that ended an unsuccessful run.
std::string describe_stop(const RunEnded& end, const std::optional<AttemptEnded>& last_attempt,
                          const Strategy& strategy);

// Returns text such as "stdin exceeded the spool limit of 4 GiB (--max-spool)".
std::string describe_retry_blocker(const RetryBlocker& blocker);

// Returns text such as "timed out" or "failed (exit 3)", for a hook or the check.
std::string describe_hook_failure(const Outcome& outcome);

std::string describe_profiles(const std::vector<std::string>& profile_names);

// Describes a failed execve(2), with advice if argv[0] suggests a common mistake.
std::string describe_start_failure(const stop::StartFailed& failure);

}  // namespace retry
