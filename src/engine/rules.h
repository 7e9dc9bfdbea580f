#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "engine/outcome.h"

namespace retry {

// The classification of an attempt.
enum class Verdict { success, permanent, throttle, retry };

// The output streams that a pattern is matched against: stdout, stderr or both.
enum class Stream { out, err, both };

// A set of exit statuses. Signal N is represented as status 128+N.
struct StatusSet {
  std::bitset<256> statuses{};
  bool includes_timeout = false;

  bool empty() const { return statuses.none() && !includes_timeout; }
  bool matches(const Outcome& outcome) const {
    return statuses.test(static_cast<std::size_t>(outcome.get_status())) ||
           (includes_timeout && outcome.timeout);
  }
};

// A set of HTTP status codes, indexed by code.
using HttpStatuses = std::bitset<1000>;

// A set of conditions on an outcome, with a verdict. A rule matches if every condition that is set
// holds.
struct Rule {
  enum class Kind {
    profile_rule,  // An element of a profile's "rules" array.
    option,        // Created by an option such as --stop-on.
    required,      // --until-output: a successful attempt must match at least one such rule.
    forbidden,     // --fail-on-output: a successful attempt must match no such rule.
  };

  std::string name{};     // For an option, its name without the leading dashes.
  std::string profile{};  // Empty if the rule was specified on the command line.
  bool built_in = false;  // Whether the rule belongs to a built-in profile.
  Kind kind = Kind::profile_rule;
  Verdict verdict = Verdict::retry;

  std::optional<StatusSet> exit_statuses{};
  std::vector<std::string> patterns{};  // At least one pattern must match.
  std::optional<Stream> stream{};       // std::nullopt selects the stream of --match.
  std::optional<HttpStatuses> http_statuses{};
  bool requires_server_hint = false;  // The response must request a delay, as with Retry-After.

  // Returns true if matching the rule requires the HTTP response.
  bool needs_response() const { return http_statuses || requires_server_hint; }
};

// The condition of --until or --while.
struct RepeatCondition {
  enum class Kind { until_status, while_status };
  Kind kind = Kind::until_status;
  StatusSet statuses{};
};

// The configuration that classify_outcome() applies.
struct Rules {
  std::vector<Rule> list{};  // In priority order: the first match determines the verdict.
  std::optional<RepeatCondition> repeat_condition{};
};

}  // namespace retry
