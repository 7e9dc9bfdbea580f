#include "engine/classification.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <csignal>

namespace retry {
namespace {

constexpr std::size_t kMinHttpErrorStatus = 400;

// The result of one stage of classification.
struct ClassifierResult {
  Verdict verdict;
  std::string reason;
  const Rule* rule = nullptr;  // nullptr if no rule determined `verdict`.
};

// Returns the name of `rule` for messages. The form "--name" is used only for an option that was
// specified on the command line.
std::string format_rule_name(const Rule& rule) {
  return rule.profile.empty() ? "--" + rule.name
                              : "rule '" + rule.name + "' of profile " + rule.profile;
}

// Returns the result for an outcome that matches `rule`.
ClassifierResult make_match_result(const Rule& rule) {
  std::string reason = format_rule_name(rule);
  if (rule.kind != Rule::Kind::profile_rule) {
    reason.insert(0, rule.exit_statuses ? "status is in " : "output matches ");
  }
  return {rule.verdict, reason, &rule};
}

// Returns the result for an outcome that receives `verdict` because it does not match `rule`.
ClassifierResult make_mismatch_result(const Rule& rule, Verdict verdict) {
  const char* prefix = rule.exit_statuses ? "status is not in " : "no output matches ";
  return {verdict, prefix + format_rule_name(rule), &rule};
}

// Returns `result.reason` as a complete clause. For a profile rule, it holds only the rule's name.
std::string format_failure_reason(const ClassifierResult& result) {
  const bool is_profile_rule =
      result.rule != nullptr && result.rule->kind == Rule::Kind::profile_rule;
  return is_profile_rule ? result.reason + " matches" : result.reason;
}

// Returns true if `rule` is a profile rule that applies to exit status 0. It must either list that
// status or list an HTTP status below 400, for which a tool exits with status 0.
bool can_match_status_zero(const Rule& rule) {
  if (rule.kind != Rule::Kind::profile_rule) return false;
  if (rule.exit_statuses) return rule.exit_statuses->statuses.test(0);
  return rule.http_statuses &&
         (*rule.http_statuses << (rule.http_statuses->size() - kMinHttpErrorStatus)).any();
}

// Applies a list of rules to the outcome of one attempt.
class OutcomeClassifier {
 public:
  OutcomeClassifier(const Rules& rules, const Outcome& outcome)
      : rules_(rules), outcome_(outcome) {}

  Classification classify() const {
    const int status = outcome_.get_status();
    if (outcome_.cancelled) return {Verdict::permanent, status, nullptr, "cancelled"};
    if (!outcome_.started) return {Verdict::permanent, status, nullptr, "the command cannot start"};

    const std::optional<ClassifierResult> success = classify_success_status();
    std::optional<ClassifierResult> failure;  // Set if a success status is overridden.
    if (success) {
      failure = find_output_failure();
    } else if (status == 0) {
      failure = outcome_.check_status ? classify_check_status() : classify_failure(std::nullopt);
    }

    ClassifierResult result = select_result(success, failure);
    const bool is_retryable =
        result.verdict == Verdict::retry || result.verdict == Verdict::throttle;
    if (is_retryable && !outcome_.retry_blocker.empty()) {
      result = {Verdict::permanent, outcome_.retry_blocker};
    }
    return {.verdict = result.verdict,
            .exit_status = success && !failure ? 0 : std::max(status, 1),
            .rule = result.rule,
            .explanation = result.reason,
            .failure_reason = failure ? format_failure_reason(*failure) : ""};
  }

 private:
  // Returns true if the outcome satisfies all conditions of `rule`, an element of `rules_`.
  bool matches_outcome(const Rule& rule) const {
    const HttpResponse& response = outcome_.response;
    const auto index = static_cast<std::size_t>(&rule - rules_.list.data());
    assert(index < rules_.list.size());
    return (!rule.exit_statuses || rule.exit_statuses->matches(outcome_)) &&
           (rule.patterns.empty() || outcome_.matched_rules.contains(index)) &&
           (!rule.http_statuses ||
            (response.status && rule.http_statuses->test(*response.status))) &&
           (!rule.requires_server_hint || response.retry_after);
  }

  // Returns the first rule that satisfies `predicate`, or nullptr.
  template <class Predicate>
  const Rule* find_rule(Predicate predicate) const {
    const auto found = std::ranges::find_if(rules_.list, predicate);
    return found == rules_.list.end() ? nullptr : &*found;
  }

  // Returns the first option rule or profile rule that satisfies `predicate` and matches the
  // outcome, or nullptr. A profile rule matches exit status 0 only if can_match_status_zero().
  template <class Predicate>
  const Rule* find_matching_rule(Predicate predicate) const {
    return find_rule([&](const Rule& rule) {
      const bool is_applicable = rule.kind == Rule::Kind::profile_rule
                                     ? outcome_.get_status() != 0 || can_match_status_zero(rule)
                                     : rule.kind == Rule::Kind::option;
      // The output of an attempt that timed out does not prove that the command completed.
      const bool is_reliable =
          rule.verdict != Verdict::success || rule.exit_statuses || !outcome_.timeout;
      return is_applicable && is_reliable && predicate(rule) && matches_outcome(rule);
    });
  }

  // Returns the first --retry-on or --retry-on-output rule, or nullptr. If there is one, failures
  // that match no rule are permanent.
  const Rule* find_retry_option() const {
    return find_rule([](const Rule& rule) {
      return rule.kind == Rule::Kind::option && rule.verdict == Verdict::retry;
    });
  }

  // Returns a success result if the attempt has a success status, and otherwise std::nullopt. The
  // status of --check, if present, replaces that of the command.
  std::optional<ClassifierResult> classify_success_status() const {
    if (outcome_.check_status) {
      if (*outcome_.check_status != 0) return std::nullopt;
      return ClassifierResult{Verdict::success, "the check passed"};
    }
    const bool is_status_zero = outcome_.get_status() == 0;
    const Rule* rule = find_matching_rule([is_status_zero](const Rule& candidate) {
      return !is_status_zero || candidate.kind == Rule::Kind::profile_rule ||
             candidate.verdict == Verdict::success;
    });
    if (rule != nullptr && rule->verdict != Verdict::success) return std::nullopt;
    if (is_status_zero) return ClassifierResult{Verdict::success, "status is 0"};
    if (rule == nullptr) return std::nullopt;
    return make_match_result(*rule);
  }

  // Returns a failure result if the output violates --fail-on-output or --until-output, and
  // otherwise std::nullopt. Output that matches --stop-on-output does not satisfy --until-output.
  std::optional<ClassifierResult> find_output_failure() const {
    const auto find_match_of_kind = [this](Rule::Kind kind) {
      return find_rule(
          [&](const Rule& rule) { return rule.kind == kind && matches_outcome(rule); });
    };
    if (const Rule* rule = find_match_of_kind(Rule::Kind::forbidden)) {
      return make_match_result(*rule);
    }
    const Rule* required_rule =
        find_rule([](const Rule& rule) { return rule.kind == Rule::Kind::required; });
    if (required_rule == nullptr) return std::nullopt;
    if (find_match_of_kind(Rule::Kind::required) == nullptr) {
      return make_mismatch_result(*required_rule, Verdict::retry);
    }
    const Rule* stop_rule = find_matching_rule([](const Rule& rule) {
      return rule.kind == Rule::Kind::option && rule.verdict == Verdict::permanent &&
             !rule.exit_statuses;
    });
    if (stop_rule == nullptr) return std::nullopt;
    return make_match_result(*stop_rule);
  }

  // Returns the final result, apart from retry blockers. `success` is set if the attempt has a
  // success status, and `failure` is set if such a status is overridden.
  ClassifierResult select_result(const std::optional<ClassifierResult>& success,
                                 const std::optional<ClassifierResult>& failure) const {
    if (rules_.repeat_condition)
      return apply_repeat_condition(*rules_.repeat_condition, success.has_value(), failure);
    if (success && !failure) return *success;
    if (outcome_.check_status && !success) return classify_failed_check();
    return classify_failure(failure);
  }

  // Classifies a failed attempt. If no rule matches, returns `default_result` if it is set.
  ClassifierResult classify_failure(const std::optional<ClassifierResult>& default_result) const {
    const Rule* rule = find_matching_rule(
        [](const Rule& candidate) { return candidate.verdict != Verdict::success; });
    // --retry-on and --retry-on-output override the retry rules of built-in profiles, because the
    // user may have restricted retries to avoid sending a request twice.
    const bool is_overridden = rule != nullptr && rule->built_in &&
                               rule->verdict == Verdict::retry && outcome_.get_status() != 0 &&
                               find_retry_option() != nullptr;
    if (rule != nullptr && !is_overridden) {
      if (rule->verdict != Verdict::retry) return make_match_result(*rule);
      // If an option's verdict is retry, the next matching rule from another profile can refine it
      // to throttle.
      const Rule* next_rule = find_matching_rule([rule](const Rule& candidate) {
        const bool is_same_profile =
            candidate.profile == rule->profile && candidate.built_in == rule->built_in;
        return &candidate > rule && !is_same_profile && candidate.verdict != Verdict::success;
      });
      const bool is_throttled = rule->kind == Rule::Kind::option && next_rule != nullptr &&
                                next_rule->verdict == Verdict::throttle;
      return make_match_result(is_throttled ? *next_rule : *rule);
    }
    if (default_result) return *default_result;
    if (outcome_.timeout) return {Verdict::retry, "a timeout is retried"};
    if (const Rule* retry_rule = find_retry_option()) {
      return make_mismatch_result(*retry_rule, Verdict::permanent);
    }
    if (outcome_.get_status() == signal_to_exit_status(SIGINT)) {
      return {Verdict::permanent, "the command was interrupted"};
    }
    return {Verdict::retry, "a failure is retried"};
  }

  // Classifies the nonzero exit status of --check without applying any rule.
  ClassifierResult classify_check_status() const {
    const int check_status = outcome_.check_status.value_or(0);
    assert(check_status != 0);
    return {check_status == kAbortExitStatus ? Verdict::permanent : Verdict::retry,
            "the check exited " + std::to_string(check_status)};
  }

  // Classifies an attempt whose --check failed. The check overrides a permanent verdict from a
  // built-in profile, but not one from a user-defined rule.
  ClassifierResult classify_failed_check() const {
    const Rule* rule = find_matching_rule([](const Rule& candidate) {
      return candidate.verdict == Verdict::throttle ||
             (candidate.verdict != Verdict::success && !candidate.built_in);
    });
    if (rule != nullptr && rule->verdict == Verdict::retry) {
      rule = find_matching_rule(
          [](const Rule& candidate) { return candidate.verdict == Verdict::throttle; });
    }
    if (rule == nullptr || outcome_.check_status == kAbortExitStatus) {
      return classify_check_status();
    }
    return make_match_result(*rule);
  }

  // Classifies the attempt under --until or --while. `failure` is set if a success status is
  // overridden.
  ClassifierResult apply_repeat_condition(const RepeatCondition& condition, bool has_success_status,
                                          const std::optional<ClassifierResult>& failure) const {
    const bool is_until = condition.kind == RepeatCondition::Kind::until_status;
    const bool is_status_listed = condition.statuses.matches(outcome_);
    const std::string reason =
        std::string{is_status_listed ? "status is in " : "status is not in "} +
        (is_until ? "--until" : "--while");
    const bool should_repeat = is_status_listed != is_until;
    if (should_repeat) {
      // --retry-on and --retry-on-output still restrict which failures are retried.
      if (!has_success_status && find_retry_option() != nullptr) {
        return classify_failure(std::nullopt);
      }
      return classify_failure(ClassifierResult{Verdict::retry, reason});
    }
    if (failure) return classify_failure(failure);
    // Status 124 from an expired deadline is not the command's, so it does not satisfy --until.
    if (is_until && !has_success_status && outcome_.timeout == TimeoutKind::deadline) {
      return {Verdict::retry, "the attempt reached the deadline"};
    }
    // --until lists the expected statuses, so a match is a success. --while lists only the statuses
    // to retry, so any other failure is permanent.
    return {has_success_status || is_until ? Verdict::success : Verdict::permanent, reason};
  }

  const Rules& rules_;
  const Outcome& outcome_;
};

}  // namespace

Classification classify_outcome(const Rules& rules, const Outcome& outcome) {
  return OutcomeClassifier(rules, outcome).classify();
}

bool needs_output_on_success(const Rules& rules) {
  return rules.repeat_condition || std::ranges::any_of(rules.list, [](const Rule& rule) {
           return rule.kind == Rule::Kind::required || rule.kind == Rule::Kind::forbidden ||
                  can_match_status_zero(rule);
         });
}

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames{"success", "permanent", "throttle", "retry"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

}  // namespace retry
