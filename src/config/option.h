#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "util/error.h"

namespace retry {

struct Settings;

// The kind of an option's value. It determines the JSON types that a profile may use for the
// option, and the candidates of shell completion.
enum class ValueKind {
  none,         // The option is a flag, and a Boolean in a profile.
  number,       // A profile may use a JSON number or a string.
  number_list,  // Like `number`. A profile may also use an array, which is joined with commas.
  status_set,   // Like `number`, for a repeatable option.
  pattern,      // A regular expression, for a repeatable option.
  choice,
  policy,
  profile,
  signal,
  path,
  text
};

// Returns an error message if `settings` violate a constraint, and otherwise an empty string.
using ConstraintCheck = std::string (*)(const Settings& settings);

// The conditions under which an option is valid. A null check always passes.
struct Constraints {
  // Fails if the option would have no effect. It is enforced only for an option on the command
  // line, because a profile is combined with many different command lines.
  ConstraintCheck prerequisite = nullptr;
  // Runs on every invocation after Settings::strategy is resolved, even if the option is absent.
  ConstraintCheck conflict = nullptr;
  // Fails if the value must not appear on the command line, where other users can read it. It runs
  // immediately after each occurrence of the option there.
  ConstraintCheck exposure = nullptr;
  bool is_secret = false;  // Error messages do not quote the value.
  bool is_allowed_in_profile = true;
  bool ends_options = false;  // No argument after its value is parsed as an option.
  // A separate value that is the name of a long option is an error, because it indicates that an
  // unquoted shell variable was empty.
  bool rejects_option_as_value = false;
};

// Returns the error message of `check`, or an empty string if it passes or is null.
inline std::string run_check(ConstraintCheck check, const Settings& settings) {
  return check != nullptr ? check(settings) : "";
}

// A row of the option table.
struct Option {
  std::string_view names;  // Comma-separated, with dashes: "-n,--attempts,-t,--times".
  ValueKind value_kind = ValueKind::none;
  std::string_view value_name;  // For ValueKind::choice, the choices separated by "|".
  std::string_view help;
  // Parses `text` and stores the value in `settings`. For a flag, `text` is "true" by default.
  ParseResult<void> (*apply)(Settings& settings, std::string_view text) = nullptr;
  Constraints constraints{};

  std::vector<std::string_view> list_names() const;
  // Returns the first long name, or the short name if there is no long one.
  std::string_view get_primary_name() const;
  bool is_flag() const { return value_kind == ValueKind::none; }
  // Returns true if each occurrence adds a rule.
  bool is_repeatable() const {
    return value_kind == ValueKind::status_set || value_kind == ValueKind::pattern;
  }
};

// The options under one heading of --help and the manual.
struct OptionGroup {
  std::string_view title;
  std::span<const Option> options;
};

// Returns the option table, from which the argument parser, profiles, --help, the manual and the
// shell completions are all derived.
std::span<const OptionGroup> list_option_groups();

// Returns the options of all groups, in table order.
const std::vector<const Option*>& list_options();

// Returns the option with `name`, which includes its dashes, or nullptr if there is none.
const Option* find_option(std::string_view name);

// Returns the suffix of an error message about the unknown option `bare_name`, which has no dashes:
// "; did you mean NAME?" with `prefix` before NAME, or a reference to --help if no long option is
// similar.
std::string format_option_suggestion(std::string_view bare_name, std::string_view prefix);

// Returns "`source` '`value`': `message`", the form of every error about an option value.
std::string format_value_error(std::string_view source, std::string_view value,
                               std::string_view message);

// One occurrence of an option, with its unparsed value.
struct Assignment {
  const Option* option = nullptr;
  std::string source;  // For error messages: the name as written, or a location in a config file.
  std::string value;
};

// Parses the value of `assignment` into `settings`. Throws an Error that names `assignment.source`
// if the value is invalid.
void apply_assignment(const Assignment& assignment, Settings& settings);

}  // namespace retry
