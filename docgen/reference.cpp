#include "docgen/reference.h"

#include <csignal>
#include <format>
#include <string_view>
#include <vector>

#include "backoff/backoff.h"
#include "config/option.h"
#include "os/process/signals.h"
#include "util/strings.h"

namespace retry {
namespace {

constexpr std::size_t kMaxManualLineWidth = 79;

std::string replace_character(std::string_view text, char character, std::string_view replacement) {
  return join_strings(split_string(text, character), replacement);
}

// Inserts a backslash before each occurrence of one of `special_characters` in `text`.
std::string escape_characters(std::string_view text, std::string_view special_characters) {
  std::string result{text};
  for (const char character : special_characters) {
    result = replace_character(result, character, std::string{'\\', character});
  }
  return result;
}

// Returns the space-separated completion candidates for the value of `option`, or an empty string
// if it has no fixed set of values.
std::string format_value_list(const Option& option) {
  if (option.value_kind == ValueKind::choice) return replace_character(option.value_name, '|', " ");
  std::vector<std::string> values;
  if (option.value_kind == ValueKind::policy) {
    for (const Policy& policy : list_policies()) values.emplace_back(policy.name);
  } else if (option.value_kind == ValueKind::signal) {
    for (int signal = 1; signal <= SIGSYS; ++signal) {
      values.push_back(get_signal_name(signal).substr(3));
    }
  }
  return join_strings(values, " ");
}

// Returns the help text of `option` without its default value, for a completion menu.
std::string_view get_short_description(const Option& option) {
  return option.help.substr(0, option.help.find(" (default"));
}

// One shell's syntax for completing a value from a fixed list, as a profile name, as a path, or not
// at all.
struct CompletionSyntax {
  std::string_view list_prefix;
  std::string_view list_suffix;
  std::string_view profile;
  std::string_view path;
  std::string_view free_text;

  std::string format_value_spec(const Option& option) const {
    if (option.value_kind == ValueKind::profile) return std::string{profile};
    if (option.value_kind == ValueKind::path) return std::string{path};
    const std::string values = format_value_list(option);
    return values.empty() ? std::string{free_text}
                          : std::format("{}{}{}", list_prefix, values, list_suffix);
  }
};

}  // namespace

std::string generate_manual_options() {
  std::string text;
  const auto add_entry = [&text](const std::string& term, std::string_view help) {
    text += std::format(
        ".TP\n{}\n{}\n", escape_characters(term, "-"),
        join_strings(wrap_text(escape_characters(help, "-"), kMaxManualLineWidth), "\n"));
  };
  for (const OptionGroup& group : list_option_groups()) {
    text += std::format(".SS {}\n", group.title);
    for (const Option& option : group.options) {
      const std::string value =
          option.value_name.empty() ? "" : std::format(" \\fI{}\\fR", option.value_name);
      add_entry(std::format("\\fB{}\\fR{}", join_strings(option.list_names(), "\\fR, \\fB"), value),
                option.help);
    }
  }
  text += ".SH POLICIES\n";
  for (const Policy& policy : list_policies()) {
    add_entry(std::format(".B {}", policy.name), policy.summary);
  }
  return text;
}

std::string generate_bash_options() {
  constexpr CompletionSyntax kSyntax{"'", "'", "@profile", "@path", "@text"};
  std::string text;
  for (const Option* option : list_options()) {
    const std::string value_spec = option->is_flag() ? "@flag" : kSyntax.format_value_spec(*option);
    for (const std::string_view name : option->list_names()) {
      text += std::format("    [{}]={}\n", name, value_spec);
    }
  }
  return text;
}

std::string generate_zsh_options() {
  constexpr CompletionSyntax kSyntax{"(", ")", "_retry_complete_profiles", "_files", " "};
  std::string text;
  for (const Option* option : list_options()) {
    const bool is_flag = option->is_flag();
    const std::string help =
        replace_character(escape_characters(get_short_description(*option), "[]"), '\'', "'\\''");
    const std::string value =
        is_flag ? ""
                : std::format(":{}:{}", option->value_name, kSyntax.format_value_spec(*option));
    for (const std::string_view name : option->list_names()) {
      const std::string_view separator = is_flag ? "" : name.starts_with("--") ? "=" : "+";
      text += std::format("  '*{}{}[{}]{}'\n", name, separator, help, value);
    }
  }
  return text;
}

std::string generate_fish_options() {
  constexpr CompletionSyntax kSyntax{"-xa '", "'", "-xa '(retry --list-profiles 2>/dev/null)'",
                                     "-rF", "-x"};
  std::string text;
  std::vector<std::string_view> names_with_value;
  for (const Option* option : list_options()) {
    text += "complete -c retry -n 'not __retry_print_wrapped_command >/dev/null'";
    for (const std::string_view name : option->list_names()) {
      text += name.starts_with("--") ? std::format(" -l {}", name.substr(2))
                                     : std::format(" -s {}", name.substr(1));
      if (!option->is_flag()) names_with_value.push_back(name);
    }
    if (!option->is_flag()) text += " " + kSyntax.format_value_spec(*option);
    text += std::format(" -d '{}'\n", escape_characters(get_short_description(*option), "'"));
  }
  return text +
         std::format("set -g __retry_options_with_value {}\n", join_strings(names_with_value, " "));
}

}  // namespace retry
