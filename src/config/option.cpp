#include "config/option.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <format>

#include "util/format.h"
#include "util/strings.h"

namespace retry {
namespace {

// An option name of another tool, and the name of retry's equivalent.
struct OptionSynonym {
  std::string_view foreign_name;
  std::string_view name;
};

constexpr auto kOptionSynonyms = std::to_array<OptionSynonym>({
    {"retry", "retries"},
    {"tries", "attempts"},
    {"forever", "attempts"},
    {"sleep", "delay"},
    {"wait", "delay"},
    {"interval", "delay"},
    {"backoff", "policy"},
    {"max-time", "timeout"},
    {"dry-run", "plan"},
    {"rate-limit", "rate"},
});

// Returns true if the comma-separated `names` contain `name`. Unlike split(), it does not allocate.
bool contains_name(std::string_view names, std::string_view name) {
  for (std::size_t end = 0; end != std::string_view::npos; names.remove_prefix(end + 1)) {
    end = names.find(',');
    if (names.substr(0, end) == name) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string_view> Option::list_names() const { return split_string(names, ','); }

std::string_view Option::get_primary_name() const {
  const std::string_view remainder = names.substr(std::min(names.find("--"), names.rfind(',') + 1));
  return remainder.substr(0, remainder.find(','));
}

const std::vector<const Option*>& list_options() {
  static const auto options = [] {
    std::vector<const Option*> rows;
    for (const OptionGroup& group : list_option_groups()) {
      for (const Option& option : group.options) rows.push_back(&option);
    }
    return rows;
  }();
  return options;
}

const Option* find_option(std::string_view name) {
  for (const Option* option : list_options()) {
    if (contains_name(option->names, name)) return option;
  }
  return nullptr;
}

std::string format_option_suggestion(std::string_view bare_name, std::string_view prefix) {
  const auto* synonym = std::ranges::find(kOptionSynonyms, bare_name, &OptionSynonym::foreign_name);
  if (synonym != kOptionSynonyms.end()) bare_name = synonym->name;
  std::vector<std::string_view> long_names;
  for (const Option* option : list_options()) {
    for (const std::string_view name : option->list_names()) {
      if (name.starts_with("--")) long_names.push_back(name.substr(2));
    }
  }
  const std::string_view closest_name =
      bare_name.size() > 1 ? find_closest_match(bare_name, long_names) : "";
  return closest_name.empty() ? "; see retry --help"
                              : std::format("; did you mean {}{}?", prefix, closest_name);
}

std::string format_value_error(std::string_view source, std::string_view value,
                               std::string_view message) {
  return std::format("{} {}: {}", source, quote_text(value), message);
}

void apply_assignment(const Assignment& assignment, Settings& settings) {
  const auto& [option, source, value] = assignment;
  assert(option != nullptr);
  const auto result = option->apply(settings, value);
  if (result) return;
  const bool is_value_implicit = option->is_flag() && value == "true";
  if (is_value_implicit || option->constraints.is_secret)
    throw Error{source + ": " + result.error()};
  throw Error{format_value_error(source, value, result.error())};
}

}  // namespace retry
