#include "config/profile.h"

#include <cassert>
#include <span>
#include <utility>

#include "config/settings.h"
#include "util/format.h"

namespace retry {

void apply_profile(const Profile& profile, Settings& settings) {
  const std::size_t first_index = settings.rules.list.size();
  for (const Rule& rule : profile.rules) settings.rules.list.push_back(rule);
  for (const auto& [option, location, value] : profile.assignments) {
    const std::string_view key = option->get_primary_name().substr(2);
    apply_assignment({option, format_key_location(key, location), value}, settings);
  }
  prioritize_rules(settings.rules, first_index, escape_control_characters(profile.name));
  if (profile.origin == ProfileOrigin::user && !profile.rules.empty()) {
    settings.streams.has_user_patterns = true;
  }
}

void prioritize_rules(Rules& rules, std::size_t first_index, const std::string& profile_name) {
  assert(first_index <= rules.list.size());
  const auto new_rules = std::span{rules.list}.subspan(first_index);
  std::vector<Rule> ordered_rules;
  for (Rule& rule : new_rules) {
    rule.profile = profile_name;
    if (rule.kind == Rule::Kind::profile_rule) ordered_rules.push_back(std::move(rule));
  }
  // Moving a rule leaves its `kind` and `verdict` unchanged, so no rule is selected twice.
  for (const Verdict verdict :
       {Verdict::success, Verdict::permanent, Verdict::throttle, Verdict::retry}) {
    for (Rule& rule : new_rules) {
      if (rule.kind != Rule::Kind::profile_rule && rule.verdict == verdict) {
        ordered_rules.push_back(std::move(rule));
      }
    }
  }
  for (Rule& rule : std::span{rules.list}.first(first_index))
    ordered_rules.push_back(std::move(rule));
  rules.list = std::move(ordered_rules);
}

std::string format_key_location(std::string_view key, const std::string& object_location) {
  return object_location + ", key " + quote_text(key);
}

}  // namespace retry
