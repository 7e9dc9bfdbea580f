#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "config/option.h"
#include "config/value_parsers.h"
#include "util/error.h"

// Validation of a config file's JSON, and conversion of its values to the text that the value
// parsers accept. `location` identifies a value in the file, and is the prefix of each error
// message.

namespace retry {

// Checks that `text` is JSON, with optional comments, that has no duplicate key and no excessive
// nesting. A syntax error does not quote `text`, which may contain a password.
ParseResult<void> validate_json(std::string_view text);

// Parses `text`, which must be JSON that validate_json() accepts.
nlohmann::json parse_valid_json(std::string_view text);

// Returns the members of `value`, or an error if it is not an object.
ParseResult<const nlohmann::json::object_t*> get_json_object(const nlohmann::json& value,
                                                             const std::string& location);

// Returns "`location`: expected `expected_type`, found " and the JSON type of `value`.
std::string format_type_error(const nlohmann::json& value, std::string_view expected_type,
                              const std::string& location);

// Returns `value` in its command-line form, or an error if its JSON type is invalid for `kind`.
ParseResult<std::string> to_option_text(const nlohmann::json& value, ValueKind kind,
                                        const std::string& location);

// Applies to_option_text() to each element of `value`, or to `value` itself if it is not an array.
ParseResult<std::vector<std::string>> to_option_texts(const nlohmann::json& value, ValueKind kind,
                                                      const std::string& location);

// Returns the results of to_option_texts() as one comma-separated list.
ParseResult<std::string> to_option_list(const nlohmann::json& value, ValueKind kind,
                                        const std::string& location);

// Returns `parse(*text)`. An error in `text` is returned unchanged, and an error from `parse` is
// prefixed with `location` and the quoted text.
template <class Parser>
auto parse_at_location(const ParseResult<std::string>& text, const std::string& location,
                       Parser parse) -> decltype(parse(*text)) {
  if (!text) return std::unexpected{text.error()};
  auto result = parse(*text);
  if (!result) result.error() = format_value_error(location, *text, result.error());
  return result;
}

// Parses the string `value` with parse_enum().
template <class Enum>
ParseResult<Enum> parse_json_enum(const nlohmann::json& value, std::string_view choices,
                                  const std::string& location) {
  return parse_at_location(
      to_option_text(value, ValueKind::text, location), location,
      [choices](std::string_view text) { return parse_enum<Enum>(text, choices); });
}

}  // namespace retry
