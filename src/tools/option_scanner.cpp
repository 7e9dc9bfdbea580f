#include "tools/option_scanner.h"

#include <algorithm>
#include <utility>

#include "util/strings.h"

namespace retry {

namespace {

// An entry of an OptionSyntax.
struct OptionEntry {
  std::string_view name;
  bool has_value = false;
  bool is_negated = false;
};

// Returns the elements of `names` that start with `prefix`.
std::vector<std::string_view> find_names_with_prefix(std::string_view names,
                                                     std::string_view prefix) {
  std::vector<std::string_view> matches;
  if (prefix.empty() || prefix.contains(' ')) return matches;
  const std::string needle = ' ' + std::string{prefix};
  for (std::size_t offset = names.find(needle); offset != std::string_view::npos;
       offset = names.find(needle, offset + 1)) {
    matches.push_back(names.substr(offset + 1, names.find(' ', offset + 1) - offset - 1));
  }
  return matches;
}

// Returns the option of which `text` is the name or an unambiguous abbreviation.
std::optional<OptionEntry> find_long_option(std::string_view text, const OptionSyntax& syntax) {
  std::vector<OptionEntry> candidates;
  for (const std::string_view name : find_names_with_prefix(syntax.flag_names, text)) {
    candidates.push_back({.name = name});
  }
  for (const std::string_view name : find_names_with_prefix(syntax.value_option_names, text)) {
    candidates.push_back({.name = name, .has_value = true});
  }
  if (const auto exact = std::ranges::find(candidates, text, &OptionEntry::name);
      exact != candidates.end()) {
    return *exact;
  }
  if (text.starts_with("no-")) {
    for (const std::string_view name : find_names_with_prefix(syntax.flag_names, text.substr(3))) {
      candidates.push_back({.name = name, .is_negated = true});
      if (name == text.substr(3)) return candidates.back();
    }
  }
  return candidates.size() == 1 ? std::optional{candidates.front()} : std::nullopt;
}

std::optional<OptionEntry> find_short_option(char character, const OptionSyntax& syntax) {
  const auto entries = find_names_with_prefix(syntax.short_options, std::string{character, '='});
  if (entries.empty()) return std::nullopt;
  const std::string_view name = entries.front().substr(2);
  return OptionEntry{.name = name, .has_value = is_listed_name(name, syntax.value_option_names)};
}

class ArgumentScanner {
 public:
  ArgumentScanner(std::span<const std::string> argv, const OptionSyntax& syntax)
      : argv_(argv), syntax_(syntax) {}

  ScannedArguments scan(std::size_t start_index) {
    result_.options_end_index = start_index;
    bool accepts_options = true;
    for (index_ = start_index; index_ < argv_.size(); ++index_) {
      const std::string_view argument = argv_[index_];
      if (!accepts_options || argument.size() < 2 || !argument.starts_with('-')) {
        result_.arguments.push_back({.kind = ToolArgument::Kind::operand,
                                     .value = argv_[index_],
                                     .index = index_,
                                     .value_index = index_});
      } else if (argument == "--") {
        accepts_options = false;
      } else {
        scan_option_argument(argument);
        result_.options_end_index = index_ + 1;
      }
    }
    return std::move(result_);
  }

 private:
  void scan_option_argument(std::string_view argument) {
    if (argument.starts_with("--")) {
      const std::size_t equals_offset = std::min(argument.size(), argument.find('='));
      std::optional<std::string> value;
      if (equals_offset < argument.size()) value = argument.substr(equals_offset + 1);
      add_option(find_long_option(argument.substr(2, equals_offset - 2), syntax_),
                 std::move(value));
      return;
    }
    for (std::size_t offset = 1; offset < argument.size(); ++offset) {
      const auto entry = find_short_option(argument[offset], syntax_);
      const bool has_value = entry && entry->has_value;
      std::optional<std::string> value;
      if (has_value && offset + 1 < argument.size()) value = argument.substr(offset + 1);
      add_option(entry, std::move(value));
      if (has_value) return;
    }
  }

  // Consumes the next argument if `entry` requires a value and `attached_value` is absent.
  void add_option(const std::optional<OptionEntry>& entry,
                  std::optional<std::string> attached_value) {
    ToolArgument option{.kind = ToolArgument::Kind::unknown_option,
                        .value = std::move(attached_value),
                        .index = index_};
    if (entry) {
      option.kind = ToolArgument::Kind::option;
      option.name = entry->name;
      option.is_negated = entry->is_negated;
    }
    if (entry && entry->has_value && !option.value) {
      result_.lacks_last_value = index_ + 1 == argv_.size();
      option.value = result_.lacks_last_value ? "" : argv_[++index_];
    }
    option.value_index = index_;
    result_.arguments.push_back(std::move(option));
  }

  std::span<const std::string> argv_;
  const OptionSyntax& syntax_;
  std::size_t index_ = 0;
  ScannedArguments result_;
};

}  // namespace

ScannedArguments scan_arguments(std::span<const std::string> argv, std::size_t start_index,
                                const OptionSyntax& syntax) {
  return ArgumentScanner(argv, syntax).scan(start_index);
}

}  // namespace retry
