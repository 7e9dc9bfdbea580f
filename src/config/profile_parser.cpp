#include "config/profile_parser.h"

#include <utility>
#include <vector>

#include "config/json_reader.h"
#include "config/rule_parser.h"
#include "config/value_parsers.h"
#include "tools/registry.h"
#include "util/format.h"

namespace retry {
namespace {

using nlohmann::json;

// Adds the assignments of the option named `key` to `profile`: one for each array element if the
// option is repeatable, and otherwise exactly one.
ParseResult<void> add_assignments(Profile& profile, const std::string& key, const json& value,
                                  const std::string& profile_location) {
  const std::string location = format_key_location(key, profile_location);
  const Option* option = find_option("--" + key);
  if (option == nullptr) {
    return std::unexpected{location + ": unknown option" + format_option_suggestion(key, "")};
  }
  if (!option->constraints.is_allowed_in_profile) {
    return std::unexpected{location + ": this option is valid only on the command line"};
  }

  const ValueKind kind = option->value_kind;
  if (option->is_repeatable()) {
    auto texts = to_option_texts(value, kind, location);
    if (!texts) return std::unexpected{texts.error()};
    for (std::string& text : *texts) {
      profile.assignments.push_back({option, profile_location, std::move(text)});
    }
    return {};
  }
  auto text = kind == ValueKind::number_list ? to_option_list(value, kind, location)
                                             : to_option_text(value, kind, location);
  if (!text) return std::unexpected{text.error()};
  profile.assignments.push_back({option, profile_location, *std::move(text)});
  return {};
}

// -a compares only the file name of a command, so a path or a name with arguments could never
// match.
ParseResult<std::vector<std::string>> parse_program_names(const json& value,
                                                          const std::string& location) {
  auto names = to_option_texts(value, ValueKind::text, location);
  if (!names) return names;
  for (const std::string& name : *names) {
    if (name.empty() || name.find_first_of("/, ") != std::string::npos) {
      return std::unexpected{location +
                             ": expected a program name without a directory or arguments"};
    }
  }
  return names;
}

ParseResult<std::string> parse_header_source(const json& value, const std::string& location) {
  const std::string choices = std::string{"output|stderr|"}.append(kHeaderAdapterNames);
  return parse_json_enum<std::size_t>(value, choices, location)
      .transform(
          [&choices](std::size_t index) { return std::string{split_string(choices, '|')[index]}; });
}

ParseResult<void> set_profile_field(Profile& profile, const std::string& key, const json& value,
                                    const std::string& profile_location) {
  if (key == "programs") {
    return assign_parsed_value(
        profile.programs, parse_program_names(value, format_key_location(key, profile_location)));
  }
  if (key == "rules")
    return assign_parsed_value(profile.rules, parse_rules(value, profile_location, profile.origin));
  if (key == "headers") {
    return assign_parsed_value(
        profile.header_source,
        parse_header_source(value, format_key_location(key, profile_location)));
  }
  return add_assignments(profile, key, value, profile_location);
}

ParseResult<Profile> parse_profile(const std::string& name, const json& object,
                                   const std::string& source, ProfileOrigin origin) {
  const std::string location = source + ": profile " + quote_text(name);
  const auto members = get_json_object(object, location);
  if (!members) return std::unexpected{members.error()};

  Profile profile{.name = name, .origin = origin};
  for (const auto& [key, value] : **members) {
    const auto result = set_profile_field(profile, key, value, location);
    if (!result) return std::unexpected{result.error()};
  }
  return profile;
}

}  // namespace

ParseResult<ProfileMap> parse_profiles(std::string_view text, const std::string& source,
                                       ProfileOrigin origin) {
  if (origin == ProfileOrigin::user) {
    const auto result = validate_json(text);
    if (!result) return std::unexpected{source + ": " + result.error()};
  }
  const json document = parse_valid_json(text);
  const auto sections = get_json_object(document, source);
  if (!sections) return std::unexpected{sections.error()};

  ProfileMap profiles;
  for (const auto& [key, section] : **sections) {
    if (key != "profiles") {
      return std::unexpected{source + ": unknown key " + quote_text(key) +
                             "; the only top-level key is 'profiles'"};
    }
    const auto members = get_json_object(section, source + ": key 'profiles'");
    if (!members) return std::unexpected{members.error()};
    for (const auto& [name, object] : **members) {
      auto profile = parse_profile(name, object, source, origin);
      if (!profile) return std::unexpected{profile.error()};
      profiles.emplace(name, *std::move(profile));
    }
  }
  return profiles;
}

}  // namespace retry
