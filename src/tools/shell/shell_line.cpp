#include "tools/shell/shell_line.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <string_view>
#include <utility>

#include "os/environment.h"
#include "os/fs/path.h"
#include "tools/shell/syntax.h"
#include "util/number.h"
#include "util/strings.h"

namespace retry {
namespace {

constexpr std::size_t kMaxExpansionDepth = 32;
// Limits the total size of expanded values, which `A=$A$A; A=$A$A; ...` makes exponential.
constexpr std::size_t kMaxExpandedByteCount = std::size_t{16} << 20;

constexpr std::string_view kWordDelimiters = " \t\n|&;()<>";
constexpr std::string_view kScriptCommands =
    "! } if then elif else fi case esac in for select while until do done function coproc "
    "eval source . alias shopt enable";
// Builtins that modify the variables that their arguments name.
constexpr std::string_view kAssigningBuiltins = "export readonly read unset";
// Builtins that can modify any variable, or the effect of later assignments.
constexpr std::string_view kDeclaringBuiltins =
    "declare typeset local let getopts mapfile readarray";
// The other builtins whose effect depends on the state of the shell process, or modifies it.
constexpr std::string_view kStatefulBuiltins =
    "cd pushd popd set shift umask ulimit exit return wait printf command type hash";

// Returns true if `set` with `arguments` may disable errexit.
bool may_disable_errexit(std::span<const std::string> arguments) {
  std::string_view previous;
  for (const std::string& argument : arguments) {
    if (argument == "--") break;
    if (argument.contains(kUnknownText) || (argument.starts_with('+') && argument.contains('e')) ||
        (previous.starts_with('+') && argument == "errexit")) {
      return true;
    }
    previous = argument;
  }
  return false;
}

// Returns true if `command`, whose argv must not be empty, makes its line a script. That includes
// the commands that would observe or remove the functions of a prelude.
bool is_script_command(const UnprefixedCommand& command) {
  const std::string& name = command.argv[0];
  const auto arguments = command.argv.subspan(1);
  if (is_listed_name(name, kScriptCommands) || (name.contains('[') && name != "[") ||
      get_file_name(name).contains(kUnknownText)) {
    return true;
  }
  // A prelude may execute `command` in a subshell, where these builtins would have no effect.
  if (command.bypasses_functions) {
    return is_listed_name(name, kAssigningBuiltins) || is_listed_name(name, kDeclaringBuiltins) ||
           is_listed_name(name, kStatefulBuiltins);
  }
  if (name == "set") return may_disable_errexit(arguments);
  // The hash table lacks the programs that were called through a function, so it must not be read.
  if (name == "hash") {
    return arguments.empty() || (arguments[0].starts_with('-') && arguments[0] != "-r");
  }
  return name == "unset" && std::ranges::contains(arguments, "-f");
}

// Accumulates the fields that the expansion of a word produces.
struct FieldList {
  void append(std::string_view text) {
    if (!std::exchange(is_field_open, true)) fields.emplace_back();
    fields.back() += text;
  }
  void append_unknown_text() { append({&kUnknownText, 1}); }

  std::vector<std::string> fields{};
  bool is_field_open = false;
  bool has_empty_argument_list = false;  // The current double quotes contain an empty $@.
};

// A recursive descent parser for parse_shell_line(). The parse_*, add_*, append_* and count_*
// functions return false if the line is a script or exceeds a limit.
class CommandListParser {
 public:
  CommandListParser(std::string_view line, std::span<const std::string> arguments)
      : remaining_(line), arguments_(arguments) {}

  std::optional<std::vector<ShellCall>> parse_line() {
    if (remaining_.contains("PIPESTATUS") || !parse_list() || !remaining_.empty()) {
      return std::nullopt;
    }
    return std::move(calls_);
  }

 private:
  enum class Splitting { enabled, disabled };
  using NameList = std::vector<std::string_view>;

  bool consume_literal(std::string_view text) {
    if (!remaining_.starts_with(text)) return false;
    remaining_.remove_prefix(text.size());
    return true;
  }

  std::string_view consume_prefix(std::size_t size) {
    const std::string_view prefix = remaining_.substr(0, size);
    remaining_.remove_prefix(prefix.size());
    return prefix;
  }

  bool is_next_any_of(std::string_view characters) const {
    return !remaining_.empty() && characters.contains(remaining_[0]);
  }

  bool is_at_process_substitution() const {
    return remaining_.starts_with("<(") || remaining_.starts_with(">(");
  }

  bool is_at_word_end() const {
    return remaining_.empty() || (is_next_any_of(kWordDelimiters) && !is_at_process_substitution());
  }

  // Skips the characters in `whitespace`, line continuations and comments.
  void skip_whitespace(std::string_view whitespace) {
    do {
      consume_prefix(remaining_.find_first_not_of(whitespace));
    } while (consume_literal("\\\n") ||
             (remaining_.starts_with('#') && !consume_prefix(remaining_.find('\n')).empty()));
  }

  // Parses commands up to the end of the line or a ")".
  bool parse_list() {
    NameList assigned_names;
    for (skip_whitespace(" \t\n"); !remaining_.empty() && !remaining_.starts_with(')');
         skip_whitespace(" \t\n")) {
      if (!parse_pipeline(assigned_names)) return false;
      NameList conditional_names;
      while (consume_literal("&&")) {
        if (!parse_pipeline(conditional_names)) return false;
      }
      invalidate_variables(conditional_names);
      if (!consume_literal(";") && !remaining_.empty() && !is_next_any_of("\n)")) return false;
    }
    invalidate_variables(assigned_names);  // A substitution's assignments end with it.
    return true;
  }

  // Appends the names of the variables that the pipeline assigns to `assigned_names`.
  bool parse_pipeline(NameList& assigned_names) {
    NameList names;
    if (!parse_command(names)) return false;
    while (consume_literal("|&") || consume_literal("|")) {
      invalidate_variables(std::exchange(names, {}));
      if (!parse_command(names)) return false;
      invalidate_variables(names);
    }
    assigned_names.insert(assigned_names.end(), names.begin(), names.end());
    return true;
  }

  bool parse_command(NameList& assigned_names) {
    skip_whitespace(" \t\n");
    const std::size_t initial_size = remaining_.size();
    std::vector<std::pair<std::string_view, std::string>> previous_values;
    FieldList words;
    bool has_word = false;
    bool redirects_stdout = false;
    for (;; skip_whitespace(" \t")) {
      const std::string_view operator_text = remaining_;
      if (consume_redirection_operator()) {
        redirects_stdout |= operator_text.starts_with('>') || operator_text.starts_with("1>") ||
                            operator_text.starts_with('&');
        skip_whitespace(" \t");
        FieldList target;
        if (is_at_word_end() || !parse_word(target, Splitting::disabled)) return false;
      } else if (is_at_word_end()) {
        break;
      } else if (!has_word && is_shell_assignment(remaining_)) {
        const std::string_view name = consume_prefix(get_leading_identifier(remaining_).size());
        previous_values.emplace_back(name, get_variable_value(name));
        if (!parse_assignment_value(name) || !count_expanded_bytes(previous_values.back().second)) {
          return false;
        }
      } else {
        // Assignments before a command do not affect the expansion of its words.
        if (!std::exchange(has_word, true)) {
          for (auto& [name, value] : previous_values | std::views::reverse) {
            set_variable(name, std::move(value));
          }
        }
        if (!parse_word(words, Splitting::enabled)) return false;
      }
    }
    // The assignments persist if there is no command, and in some shells before a special builtin.
    const bool may_persist =
        words.fields.empty() ||
        is_listed_name(words.fields[0], ": exec export readonly set shift unset");
    for (const std::string_view name : previous_values | std::views::keys) {
      if (!has_word) assigned_names.push_back(name);
      if (has_word && may_persist) invalidate_variable(name);
    }
    ShellCall::Stdout destination =
        remaining_.starts_with('|') ? ShellCall::Stdout::piped : ShellCall::Stdout::inherited;
    if (redirects_stdout) destination = ShellCall::Stdout::redirected;
    return remaining_.size() < initial_size &&
           (words.fields.empty() || add_call(std::move(words.fields), destination));
  }

  // For a here-document, consumes only the first "<", so that the target is missing.
  bool consume_redirection_operator() {
    const std::string_view initial_text = remaining_;
    if (consume_literal("&>>") || consume_literal("&>")) return true;
    consume_prefix(remaining_.find_first_not_of("0123456789"));
    if (!is_at_process_substitution()) {
      for (const char* text : {"<<<", "<&", "<>", "<", ">>", ">&", ">|", ">"}) {
        if (consume_literal(text)) return true;
      }
    }
    remaining_ = initial_text;
    return false;
  }

  bool parse_assignment_value(std::string_view name) {
    FieldList value;
    value.append("");
    if (consume_literal("+")) value.append_unknown_text();
    consume_literal("=");
    if (!parse_word(value, Splitting::disabled)) return false;
    set_variable(name, join_strings(value.fields, " "));
    return true;
  }

  bool add_call(std::vector<std::string> argv, ShellCall::Stdout destination) {
    const UnprefixedCommand command = remove_command_prefixes(argv);
    if (!command.argv.empty()) {
      if (is_script_command(command)) return false;
      invalidate_modified_variables(command.argv[0], command.argv.subspan(1));
    }
    // A function that bash imports from the environment replaces the program of that name.
    if (get_environment_variable(("BASH_FUNC_" + argv[0] + "%%").c_str())) {
      argv[0] = kUnknownText;
      are_variables_known_ = false;
    }
    calls_.push_back({std::move(argv), depth_ > 0, destination});
    return true;
  }

  void invalidate_modified_variables(std::string_view name,
                                     std::span<const std::string> arguments) {
    if (is_listed_name(name, kAssigningBuiltins)) {
      for (const std::string& argument : arguments) {
        invalidate_variable(get_leading_identifier(argument));
        if (argument.find(kUnknownText) < argument.find('=')) are_variables_known_ = false;
      }
    } else if (is_listed_name(name, kDeclaringBuiltins) ||
               (name == "printf" && !arguments.empty() && arguments[0].starts_with("-v"))) {
      are_variables_known_ = false;
    } else if (name == "shift") {
      are_arguments_known_ = false;
    } else if (name == "set") {
      bool is_option_name = false;
      for (const std::string& argument : arguments) {
        const bool is_option = argument.find_first_of("-+") == 0 && !argument.ends_with('-');
        are_arguments_known_ &= is_option || is_option_name;
        is_option_name = is_option && argument.ends_with('o');
      }
    }
  }

  // Parses one word, which may be empty, and appends its fields to `output`.
  bool parse_word(FieldList& output, Splitting splitting) {
    if (consume_literal("~")) {
      const std::string directory =
          remaining_.starts_with('/') ? get_variable_value("HOME") : make_unknown_text();
      if (!append_value(output, directory, Splitting::disabled)) return false;
    }
    bool is_quoted = false;
    while (is_quoted ? !remaining_.empty() : !is_at_word_end()) {
      if (consume_literal("\"")) {
        if (!std::exchange(output.has_empty_argument_list, false) && is_quoted) output.append("");
        is_quoted = !is_quoted;
      } else if (!is_quoted && consume_literal("'")) {
        output.append(consume_prefix(remaining_.find('\'')));
        if (!consume_literal("'")) return false;
      } else if (consume_literal("\\")) {
        if (is_quoted && !is_next_any_of("$`\"\\\n")) output.append("\\");
        if (!consume_literal("\n")) output.append(consume_prefix(1));
      } else if (remaining_.starts_with('`') ||
                 (!is_quoted && (remaining_.starts_with("$'") || remaining_.starts_with("$\"")))) {
        return false;
      } else if (remaining_.starts_with('$') || (!is_quoted && is_at_process_substitution())) {
        if (!parse_expansion(output, is_quoted ? Splitting::disabled : splitting)) return false;
      } else if (!is_quoted && may_start_brace_expansion()) {
        consume_prefix(1);
        output.append_unknown_text();
      } else {
        output.append(consume_prefix(1));
      }
    }
    output.is_field_open = false;
    return !is_quoted;
  }

  // Returns false for braces that remain literal, as in `-w %{http_code}` and `xargs -I{}`.
  bool may_start_brace_expansion() const {
    if (!remaining_.starts_with('{')) return false;
    const std::size_t end = remaining_.find_first_of("{},.'\"\\$ \t\n", 1);
    return end == std::string_view::npos || remaining_[end] != '}';
  }

  // Parses an expansion that starts with "$", "<(" or ">(".
  bool parse_expansion(FieldList& output, Splitting splitting) {
    if (depth_ == kMaxExpansionDepth) return false;
    ++depth_;
    bool is_valid = false;
    if (consume_literal("$((")) {
      output.append_unknown_text();
      is_valid = parse_expansion_operand(')') && consume_literal(")");
    } else if (consume_literal("$(") || consume_literal("<(") || consume_literal(">(")) {
      output.append_unknown_text();
      is_valid = parse_list() && consume_literal(")");
    } else {
      is_valid = parse_parameter(output, splitting);
    }
    --depth_;
    return is_valid;
  }

  bool parse_parameter(FieldList& output, Splitting splitting) {
    consume_literal("$");
    const bool has_braces = consume_literal("{");
    if (is_next_any_of("?[") || (has_braces && (is_next_any_of("!") || consume_literal("#?")))) {
      return false;
    }
    std::string_view name = consume_prefix(get_leading_identifier(remaining_).size());
    if (name.empty() && has_braces)
      name = consume_prefix(remaining_.find_first_not_of("0123456789"));
    if (name.empty() && is_next_any_of("0123456789@*#$!-")) name = consume_prefix(1);
    if (name.empty()) {
      output.append("$");
      return !has_braces;
    }
    if (has_braces && !consume_literal("}")) {
      if (consume_literal("=") || consume_literal(":=")) invalidate_variable(name);
      output.append_unknown_text();
      return parse_expansion_operand('}');
    }
    if (name != "@" || !are_arguments_known_) {
      return append_value(output, get_variable_value(name), splitting);
    }
    output.has_empty_argument_list = arguments_.empty();
    for (const std::string& argument : arguments_) {
      if (&argument != arguments_.data()) output.is_field_open = false;
      if (!append_value(output, argument, splitting)) return false;
    }
    return true;
  }

  // Parses the remainder of ${NAME...} or $((...)), through `terminator`, for nested expansions.
  bool parse_expansion_operand(char terminator) {
    const bool is_arithmetic = terminator == ')';
    bool is_quoted = false;
    std::size_t parenthesis_depth = 0;
    while (!remaining_.empty() && !is_next_any_of("'`{")) {
      if (remaining_.starts_with('$')) {
        FieldList ignored_fields;
        if (!parse_expansion(ignored_fields, Splitting::disabled)) return false;
        continue;
      }
      if (is_arithmetic &&
          (is_next_any_of("=") || remaining_.starts_with("++") || remaining_.starts_with("--"))) {
        are_variables_known_ = false;
      }
      const char character = consume_prefix(1)[0];
      if (character == terminator && parenthesis_depth == 0) return !is_quoted;
      if (character == '\\') consume_prefix(1);
      if (character == '"') is_quoted = !is_quoted;
      if (is_arithmetic && character == '(') ++parenthesis_depth;
      if (is_arithmetic && character == ')') --parenthesis_depth;
    }
    return false;
  }

  bool append_value(FieldList& output, std::string_view value, Splitting splitting) {
    if (splitting == Splitting::disabled) {
      output.append(value);
    } else if (is_ifs_modified()) {
      output.append_unknown_text();
    } else {
      for (const char& character : value) {
        if (character == ' ' || character == '\t' || character == '\n') {
          output.is_field_open = false;
        } else {
          output.append({&character, 1});
        }
      }
    }
    return count_expanded_bytes(value);
  }

  bool count_expanded_bytes(std::string_view value) {
    expanded_byte_count_ += sizeof(std::string) + value.size();
    return expanded_byte_count_ <= kMaxExpandedByteCount;
  }

  bool is_ifs_modified() const {
    return !are_variables_known_ || variables_.at("IFS") != kDefaultIfs;
  }

  std::string get_variable_value(std::string_view name) const {
    if (const auto number = parse_integer<std::size_t>(name)) {
      const bool is_known = are_arguments_known_ && *number > 0 && *number <= arguments_.size();
      return is_known ? arguments_[*number - 1] : make_unknown_text();
    }
    // The shell or retry sets these variables, so retry's environment does not have their values.
    if (!are_variables_known_ || name.starts_with("RETRY_") || name.starts_with("BASH") ||
        is_listed_name(name, "_ PWD OLDPWD SHLVL RANDOM SECONDS LINENO PPID REPLY")) {
      return make_unknown_text();
    }
    if (const auto entry = variables_.find(name); entry != variables_.end()) return entry->second;
    return get_environment_variable(std::string{name}.c_str()).value_or(make_unknown_text());
  }

  void set_variable(std::string_view name, std::string value) {
    variables_.insert_or_assign(std::string{name}, std::move(value));
  }
  void invalidate_variable(std::string_view name) { set_variable(name, make_unknown_text()); }
  void invalidate_variables(const NameList& names) {
    for (const std::string_view name : names) invalidate_variable(name);
  }
  static std::string make_unknown_text() { return {kUnknownText}; }

  static constexpr const char* kDefaultIfs = " \t\n";

  std::string_view remaining_;
  std::span<const std::string> arguments_;
  std::vector<ShellCall> calls_;
  std::map<std::string, std::string, std::less<>> variables_{{"IFS", kDefaultIfs}};
  std::size_t depth_ = 0;  // The number of enclosing expansions.
  std::size_t expanded_byte_count_ = 0;
  bool are_variables_known_ = true;
  bool are_arguments_known_ = true;
};

}  // namespace

std::optional<std::vector<ShellCall>> parse_shell_line(const std::string& line,
                                                       std::span<const std::string> arguments) {
  return CommandListParser(line, arguments).parse_line();
}

std::optional<ShellInvocation> find_shell_invocation(std::span<const std::string> argv,
                                                     std::size_t program_index) {
  if (program_index >= argv.size() ||
      !is_listed_name(get_file_name(argv[program_index]), "sh bash dash ash")) {
    return std::nullopt;
  }
  bool has_line = false;
  std::size_t index = program_index + 1;
  while (index < argv.size() && argv[index].find_first_of("-+") == 0) {
    const std::string_view option = argv[index++];
    if (option == "--" || option == "-") break;
    if (is_listed_name(option, "--norc --noprofile --posix --login")) continue;
    for (const char flag : option.substr(1)) {
      if (flag == 'c') {
        has_line = true;
      } else if (flag == 'o') {
        if (index == argv.size() ||
            !is_listed_name(argv[index],
                            "allexport errexit errtrace noclobber noglob nounset pipefail posix "
                            "xtrace")) {
          return std::nullopt;
        }
        ++index;
      } else if (!std::string_view{"aCeEflux"}.contains(flag)) {
        return std::nullopt;
      }
    }
  }
  if (!has_line || index == argv.size()) return std::nullopt;
  const auto arguments = argv.subspan(std::min(index + 2, argv.size()));
  return ShellInvocation{index, {arguments.begin(), arguments.end()}};
}

}  // namespace retry
