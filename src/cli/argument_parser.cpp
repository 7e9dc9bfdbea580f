// CLI11 parses one argument at a time and only identifies the options in it. The values are
// extracted from the arguments directly, because CLI11 always reads "--x=" as "--x" and "--flag={}"
// as "--flag", and its newer versions read "[[aabb]]" as "[ab]".
#include "cli/argument_parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cassert>
#include <optional>
#include <utility>

#include "util/format.h"

namespace retry {
namespace {

// Identifies the options within a single argument.
class OptionScanner : CLI::App {
 public:
  // The protected constructor of CLI::App avoids the cost of adding a help flag.
  OptionScanner() : App("", "", nullptr) { allow_extras(); }

  // Returns the options in `argument`, such as "--delay=1" or "-qn3", with empty values. The
  // scanner must not be used again after an error.
  ParseResult<std::vector<Assignment>> scan_options(std::string_view argument) {
    assert(argument.size() > 1 && argument.starts_with('-'));
    const bool is_long = argument.starts_with("--");
    // Error messages quote only the part before "=", because the value may be a secret.
    const std::string name_part{argument.substr(0, argument.find('='))};
    // Without this check, "-max-delay" would be parsed as -m with the value "ax-delay".
    if (!is_long && argument.size() > 2 && find_option("-" + name_part) != nullptr) {
      return std::unexpected{"unknown option " + quote_text(name_part) + "; did you mean -" +
                             name_part + "?"};
    }

    // Options are declared on demand, because declaring all of them would more than double retry's
    // start-up time.
    if (is_long) {
      declare_option(name_part);
    } else {
      for (const char character : argument.substr(1)) declare_option({'-', character});
    }
    parse(std::vector{std::string{argument}});

    std::vector<std::string> unknown_arguments = remaining();
    // CLI11 parses "-q-json" as "-q --json", which retry rejects.
    const auto has_long_name = [](const Assignment& assignment) {
      return assignment.source.size() > 2;
    };
    if (!is_long && std::ranges::any_of(assignments_, has_long_name)) unknown_arguments = {"--"};
    if (unknown_arguments.empty()) return std::exchange(assignments_, {});
    if (!assignments_.empty() && unknown_arguments.front().starts_with("-=")) {
      return std::unexpected{assignments_.back().source + " takes no value"};
    }
    const std::string unknown_name = is_long ? name_part : unknown_arguments.front().substr(0, 2);
    const std::string bare_name =
        name_part.substr(std::min(name_part.size(), name_part.find_first_not_of('-')));
    return std::unexpected{"unknown option " + quote_text(unknown_name) +
                           format_option_suggestion(bare_name, "--")};
  }

 private:
  // Declares `name` to CLI11, unless it is not in the option table or is already declared.
  void declare_option(const std::string& name) {
    const Option* option = find_option(name);
    if (option == nullptr || get_option_no_throw(name) != nullptr) return;
    const CLI::callback_t record_option = [this, option, name](const CLI::results_t&) {
      assignments_.push_back({option, name, ""});
      return true;
    };
    add_option(name, record_option)->expected(0, option->is_flag() ? 0 : 1)->trigger_on_parse();
  }

  std::vector<Assignment> assignments_;
};

// Returns the options in `argument`. `scanner` is constructed only if `argument` is not exactly an
// option name, because its construction costs a tenth of retry's start-up time.
ParseResult<std::vector<Assignment>> identify_options(std::string_view argument,
                                                      std::optional<OptionScanner>& scanner) {
  if (const Option* option = find_option(argument)) {
    return std::vector<Assignment>{{option, std::string{argument}, ""}};
  }
  if (!scanner) scanner.emplace();
  return scanner->scan_options(argument);
}

// Returns the value of `assignment` within `argument`, as in "--delay=1" or "-n3"; "true" for a
// flag without a value; or std::nullopt if the value is the next argument.
std::optional<std::string_view> get_attached_value(std::string_view argument,
                                                   const Assignment& assignment) {
  const std::string& name = assignment.source;
  const bool is_long = name.starts_with("--");
  const std::string_view suffix =
      argument.substr(is_long ? name.size() : argument.find(name[1]) + 1);
  if (is_long && !suffix.empty()) return suffix.substr(1);
  if (assignment.option->is_flag()) return "true";
  return suffix.empty() ? std::nullopt : std::optional{suffix};
}

// Removes and returns the first element of `argv`, which must not be empty.
std::string_view consume_argument(std::span<const std::string_view>& argv) {
  assert(!argv.empty());
  return std::exchange(argv, argv.subspan(1)).front();
}

// Removes the first element of `argv` and returns it as the value of `assignment`.
ParseResult<std::string_view> consume_separate_value(std::span<const std::string_view>& argv,
                                                     const Assignment& assignment) {
  const Option& option = *assignment.option;
  if (argv.empty()) {
    return std::unexpected{assignment.source +
                           " requires a value: " + std::string{option.value_name}};
  }
  const std::string_view value = consume_argument(argv);
  const std::string_view name = value.substr(0, value.find('='));
  if (option.constraints.rejects_option_as_value && name.starts_with("--") &&
      find_option(name) != nullptr) {
    return std::unexpected{assignment.source + " requires a value, but the option " +
                           std::string{name} + " follows; is a variable empty?"};
  }
  return value;
}

}  // namespace

ParseResult<ParsedArguments> parse_arguments(std::span<const std::string_view> argv) {
  ParsedArguments arguments;
  std::optional<OptionScanner> scanner;
  while (!argv.empty() && argv.front().size() > 1 && argv.front().starts_with('-')) {
    const std::string_view argument = consume_argument(argv);
    if (argument == "--") break;
    auto assignments = identify_options(argument, scanner);
    if (!assignments) return std::unexpected{assignments.error()};
    for (Assignment& assignment : *assignments) {
      const auto attached_value = get_attached_value(argument, assignment);
      const auto value =
          attached_value ? *attached_value : consume_separate_value(argv, assignment);
      if (!value) return std::unexpected{value.error()};
      assignment.value = *value;
      arguments.options.push_back(std::move(assignment));
    }
    if (!arguments.options.back().option->constraints.ends_options) continue;
    if (!argv.empty() && argv.front() == "--") consume_argument(argv);
    break;
  }
  arguments.command.assign(argv.begin(), argv.end());
  return arguments;
}

}  // namespace retry
