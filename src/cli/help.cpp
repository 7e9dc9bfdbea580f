// This file avoids std::format, whose instantiation would add several seconds to the compile time
// of this directory.
#include "cli/help.h"

#include <algorithm>
#include <string_view>

#include "backoff/backoff.h"
#include "config/option.h"
#include "util/strings.h"

namespace retry {
namespace {

constexpr std::size_t kHelpColumn = 28;
constexpr std::size_t kMaxLineWidth = 79;

constexpr std::string_view kUsageText = R"(Usage: retry [OPTIONS] [--] COMMAND [ARG...]
       retry [OPTIONS] -c LINE [ARG...]

Run COMMAND until it succeeds, with a growing delay between attempts. Every
attempt reads the same input. A pipe or a file receives only the last attempt's
stdout, unless stderr shares it (2>&1). COMMAND must be safe to repeat.

Examples:
  retry -a curl -sS https://example.com/data.json | jq .
  retry -n 8 --timeout 30s -c 'git pull --rebase && git push'
  retry --deadline 2m -d 1s --until-output PONG redis-cli ping
  retry --policy aws-standard --plan
)";

constexpr std::string_view kCommonOptionsText = R"(
Options:
  -a, --auto                apply the profile of curl, git, apt, ssh or others
  -c LINE                   run a shell line, with errexit and pipefail
  -n, --attempts N          maximum number of attempts, or forever (default: 5)
  -d, --delay D             use a constant delay (default: 1s, 2s, 4s, 8s)
  --timeout D               terminate an attempt after D
  --deadline D              end the run after D
  --until-output REGEX      success requires an output line that matches REGEX
  --stop-on CODES           do not retry these exit statuses
  --check CMD               classify each attempt with the shell line CMD
  --on-retry CMD            run the shell line CMD before each retry
  -o, --output FILE         write stdout to FILE, only on success
  -q, --quiet               print only retry's own errors
  -v, --verbose             print every decision with its rule

D is a duration such as 250ms, 1.5s or 2m. For all options see retry --help,
and for the full reference man retry.
)";

constexpr std::string_view kFooterText = R"(
Values:
  D      250ms, 1.5s, 2m, 1h30m; the default unit is s; 0 disables a timeout
  CODES  a comma-separated list such as 7, 5-7, success, fail, timeout, SIGSEGV
  REGEX  RE2 syntax, matched against each line

Exit status: that of the last attempt, or 1 output rule not satisfied,
75 breaker open, 124 timed out, 125 error in retry, 126 command not executable,
127 command not found.

The full reference is in: man retry
)";

// Formats `description` in a wrapped column at kHelpColumn. It starts on a new line if `term` is
// too long.
std::string format_help_entry(std::string_view term, std::string_view description) {
  const std::string line_separator = "\n" + std::string(kHelpColumn, ' ');
  std::string entry = "  " + std::string{term};
  entry.resize(std::max(entry.size(), kHelpColumn), ' ');
  if (!entry.ends_with("  ")) entry += line_separator;
  return entry + join_strings(wrap_text(description, kMaxLineWidth - kHelpColumn), line_separator) +
         "\n";
}

}  // namespace

std::string format_short_help() { return std::string{kUsageText}.append(kCommonOptionsText); }

std::string format_full_help() {
  std::string text{kUsageText};
  for (const OptionGroup& group : list_option_groups()) {
    text.append("\n").append(group.title).append(":\n");
    for (const Option& option : group.options) {
      const std::string term =
          join_strings(option.list_names(), ", ").append(" ").append(option.value_name);
      text += format_help_entry(trim_whitespace(term), option.help);
    }
  }
  text += "\nPolicies:\n";
  for (const Policy& policy : list_policies()) {
    text += format_help_entry(policy.name, policy.summary);
  }
  return text.append(kFooterText);
}

std::string format_version() { return "retry " RETRY_VERSION "\n"; }

}  // namespace retry
