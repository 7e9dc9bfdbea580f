#include "config/rule_parser.h"

#include <utility>

#include "config/json_reader.h"
#include "config/value_parsers.h"
#include "util/format.h"

namespace retry {
namespace {

using nlohmann::json;

ParseResult<std::string> parse_rule_name(std::string_view text) {
  return parse_text(text).transform(escape_control_characters);
}

ParseResult<void> set_rule_patterns(Rule& rule, const json& value, const std::string& location) {
  auto patterns = to_option_texts(value, ValueKind::pattern, location);
  if (!patterns) return std::unexpected{patterns.error()};
  if (patterns->empty()) return std::unexpected{location + ": expected at least one pattern"};
  rule.patterns = *std::move(patterns);
  if (rule.built_in) return {};
  for (const std::string& text : rule.patterns) {
    const auto pattern = parse_at_location(text, location, parse_pattern);
    if (!pattern) return std::unexpected{pattern.error()};
  }
  return {};
}

ParseResult<void> set_rule_field(Rule& rule, const std::string& key, const json& value,
                                 const std::string& location) {
  if (key == "name") {
    const auto text = to_option_text(value, ValueKind::text, location);
    return assign(rule.name, parse_at_location(text, location, parse_rule_name));
  }
  if (key == "verdict") {
    return assign(rule.verdict,
                  parse_json_enum<Verdict>(value, "success|permanent|throttle|retry", location));
  }
  if (key == "status") {
    const auto text = to_option_list(value, ValueKind::status_set, location);
    return assign(rule.exit_statuses, parse_at_location(text, location, parse_status_set));
  }
  if (key == "pattern") return set_rule_patterns(rule, value, location);
  if (key == "stream") {
    return assign(rule.stream, parse_json_enum<Stream>(value, "stdout|stderr|both", location));
  }
  if (key == "http") {
    const auto text = to_option_list(value, ValueKind::status_set, location);
    return assign(rule.http_statuses, parse_at_location(text, location, parse_http_statuses));
  }
  if (key == "hint") {
    const auto text = to_option_text(value, ValueKind::none, location);
    return assign(rule.requires_server_hint, parse_at_location(text, location, parse_boolean));
  }
  return std::unexpected{
      location + ": unknown key; expected name, verdict, status, pattern, stream, http or hint"};
}

// Error messages identify the rule by its name, or by the 1-based `rule_number` if it has none.
ParseResult<Rule> parse_rule(const json& object, std::size_t rule_number,
                             const std::string& profile_location, ProfileOrigin origin) {
  const bool has_name = object.contains("name") && object["name"].is_string();
  const std::string location =
      profile_location + ", rule " +
      (has_name ? quote_text(object["name"].get<std::string>()) : std::to_string(rule_number));
  const auto members = get_json_object(object, location);
  if (!members) return std::unexpected{members.error()};

  Rule rule{.built_in = origin == ProfileOrigin::built_in};
  for (const auto& [key, value] : **members) {
    const auto result = set_rule_field(rule, key, value, format_key_location(key, location));
    if (!result) return std::unexpected{result.error()};
  }
  if (!has_name || !object.contains("verdict")) {
    return std::unexpected{location + ": requires a name and a verdict"};
  }
  if (!rule.exit_statuses && rule.patterns.empty() && !rule.needs_response()) {
    return std::unexpected{location + ": requires a condition: status, pattern, http or hint"};
  }
  if (rule.stream && rule.patterns.empty()) {
    return std::unexpected{location + ": key 'stream' requires key 'pattern'"};
  }
  return rule;
}

}  // namespace

ParseResult<std::vector<Rule>> parse_rules(const json& array, const std::string& profile_location,
                                           ProfileOrigin origin) {
  if (!array.is_array()) {
    return std::unexpected{
        format_type_error(array, "an array", format_key_location("rules", profile_location))};
  }
  std::vector<Rule> rules;
  for (const json& object : array.get_ref<const json::array_t&>()) {
    auto rule = parse_rule(object, rules.size() + 1, profile_location, origin);
    if (!rule) return std::unexpected{rule.error()};
    rules.push_back(*std::move(rule));
  }
  return rules;
}

}  // namespace retry
