#include "config/json_reader.h"

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <format>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "util/format.h"
#include "util/strings.h"

namespace retry {
namespace {

using nlohmann::json;

constexpr std::size_t kMaxNestingDepth = 16;

// Describes the syntax error at the 1-based byte `position` of `text`. The message of nlohmann_json
// is not used, because it quotes the input.
std::string format_syntax_error(std::string_view text, std::size_t position) {
  if (text.contains('\0')) return "invalid encoding; expected UTF-8";
  const std::string_view prefix = text.substr(0, std::max<std::size_t>(position, 1) - 1);
  std::string_view hint = "check quotes, commas and brackets";
  if (trim_whitespace(prefix).ends_with(',')) hint = "remove the trailing comma, or quote the key";
  if (prefix.ends_with('\\')) hint = "escape each backslash";
  if (text.substr(prefix.size()).starts_with('#')) hint = "begin a comment with //";
  if (position > text.size()) hint = "unexpected end of file";
  return std::format("line {}, column {}: not valid JSON; {}", std::ranges::count(prefix, '\n') + 1,
                     prefix.size() - prefix.rfind('\n'), hint);
}

// Avoids json::dump(), whose serializer is slow to compile.
std::string format_json_number(const json& number) {
  assert(number.is_number());
  // Some JSON writers add a decimal point to every number. format_number() turns 7.0 into "7",
  // which is valid as a count.
  if (number.is_number_float()) return format_number(number.get<double>());
  if (number.is_number_unsigned()) return std::to_string(number.get<std::uint64_t>());
  return std::to_string(number.get<std::int64_t>());
}

}  // namespace

// Duplicate keys require this separate pass, because the parsed document keeps only the last value
// of a key.
ParseResult<void> validate_json(std::string_view text) {
  std::optional<std::string> first_error;
  std::vector<std::set<std::string>> keys_by_depth(kMaxNestingDepth + 2);
  const auto check_event = [&](int level, json::parse_event_t event, const json& parsed) {
    const auto depth = static_cast<std::size_t>(level);
    if (first_error) return false;
    if (depth > kMaxNestingDepth) {
      first_error = "nested too deeply";
    } else if (event == json::parse_event_t::object_start) {
      keys_by_depth[depth + 1].clear();
    } else if (event == json::parse_event_t::key) {
      const auto& key = parsed.get_ref<const std::string&>();
      if (!keys_by_depth[depth].insert(key).second) {
        first_error = "duplicate key " + quote_text(key);
      }
    }
    return false;  // Discards the value.
  };
  // nlohmann_json reports the position of an error only in an exception.
  try {
    std::ignore =
        json::parse(text, check_event, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const json::parse_error& error) {
    if (!first_error) first_error = format_syntax_error(text, error.byte);
  } catch (const json::out_of_range&) {
    if (!first_error) first_error = "a number is out of range";
  }
  if (first_error) return std::unexpected{*std::move(first_error)};
  return {};
}

json parse_valid_json(std::string_view text) {
  json document = json::parse(text, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  assert(!document.is_discarded());
  return document;
}

ParseResult<const json::object_t*> get_json_object(const json& value, const std::string& location) {
  if (!value.is_object()) return std::unexpected{format_type_error(value, "an object", location)};
  return value.get_ptr<const json::object_t*>();
}

std::string format_type_error(const json& value, std::string_view expected_type,
                              const std::string& location) {
  return std::format("{}: expected {}, found {}", location, expected_type, value.type_name());
}

ParseResult<std::string> to_option_text(const json& value, ValueKind kind,
                                        const std::string& location) {
  if (kind == ValueKind::none) {
    if (value.is_boolean()) return value.get<bool>() ? "true" : "false";
    return std::unexpected{format_type_error(value, "true or false", location)};
  }
  const bool accepts_number = kind == ValueKind::number || kind == ValueKind::number_list ||
                              kind == ValueKind::status_set || kind == ValueKind::signal;
  if (value.is_string()) return value.get<std::string>();
  if (accepts_number && value.is_number()) return format_json_number(value);
  return std::unexpected{
      format_type_error(value, accepts_number ? "a string or a number" : "a string", location)};
}

ParseResult<std::vector<std::string>> to_option_texts(const json& value, ValueKind kind,
                                                      const std::string& location) {
  const auto elements =
      value.is_array() ? std::span{value.get_ref<const json::array_t&>()} : std::span{&value, 1};
  std::vector<std::string> texts;
  for (const json& element : elements) {
    auto text = to_option_text(element, kind, location);
    if (!text) return std::unexpected{text.error()};
    texts.push_back(*std::move(text));
  }
  return texts;
}

ParseResult<std::string> to_option_list(const json& value, ValueKind kind,
                                        const std::string& location) {
  const auto texts = to_option_texts(value, kind, location);
  if (!texts) return std::unexpected{texts.error()};
  return join_strings(*texts, ",");
}

}  // namespace retry
