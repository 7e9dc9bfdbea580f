#include "tool_oracle/command.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <format>
#include <ranges>
#include <span>

#include "tool_oracle/options.h"
#include "util/strings.h"

namespace retry::tool_oracle {
namespace {

// No property depends on whether the server stalls before this deadline expires.
constexpr const char* kDeadline = "300ms";

std::string replace_all(std::string text, std::string_view pattern, std::string_view replacement) {
  for (auto offset = text.find(pattern); offset != std::string::npos;
       offset = text.find(pattern, offset + replacement.size())) {
    text.replace(offset, pattern.size(), replacement);
  }
  return text;
}

bool needs_quotes(std::string_view argument) {
  return argument.empty() || !std::ranges::all_of(argument, [](unsigned char character) {
           return std::isalnum(character) != 0 ||
                  std::string_view("-_./:=@,%").contains(static_cast<char>(character));
         });
}

std::string format_shell_line(std::span<const std::string> argv) {
  return join_strings(argv | std::views::transform(quote_for_shell), " ");
}

// Builds the tool's own argv and its input files.
class ToolCommandBuilder {
 public:
  ToolCommandBuilder(const Scenario& scenario, RunMode mode, const std::string& origin)
      : scenario_(scenario), kind_(scenario.tool->kind), mode_(mode), origin_(origin) {}

  Command build_command() {
    command_.argv = {scenario_.program_name};
    if (kind_ == ToolKind::curl) {
      add_curl_arguments();
    } else {
      add_wget_arguments();
    }
    return std::move(command_);
  }

 private:
  std::string format_url(std::size_t resource) const {
    return std::format("{}/files/{}{}", origin_, kResourceNames.at(resource), scenario_.query);
  }

  std::string expand_value(std::string value, std::size_t resource) const {
    if (value == "{output}") {
      resource = scenario_.script.faulty_resource;
      const Option* output = scenario_.find_option("output");
      value = output != nullptr ? *output->value : std::string(kResourceNames.at(resource));
    }
    return replace_all(replace_all(std::move(value), "{index}", std::to_string(resource)),
                       "{origin}", origin_);
  }

  void add_to_argv(const Option& option) {
    std::vector<std::string>& argv = command_.argv;
    const std::string short_name = get_short_name(*scenario_.tool, option.name);
    const bool can_bundle = std::exchange(is_bundle_open_, false);
    if (short_name.empty() || (!option.prefers_short_name && short_name != option.name)) {
      argv.push_back("--" + option.name);
      if (option.value && kind_ != ToolKind::curl) {
        argv.back() += "=" + *option.value;
        return;
      }
    } else {
      const bool is_bundled =
          scenario_.bundles_short_options && short_name.size() == 1 && option.name != "next";
      if (!can_bundle || !is_bundled) argv.emplace_back("-");
      argv.back() += short_name;
      is_bundle_open_ = is_bundled && !option.value;
    }
    if (option.value) argv.push_back(*option.value);
  }

  void add_option(Option option, std::size_t resource = 0) {
    if (option.value) option.value = expand_value(*option.value, resource);
    if (option.source == OptionSource::argv) {
      add_to_argv(option);
      return;
    }
    const std::string line = *format_config_line(kind_, option.name, option.value);
    if (option.source == OptionSource::execute) {
      add_to_argv({"execute", replace_all(line, " ", "")});
    } else if (option.source == OptionSource::named_config) {
      if (!command_.files.contains("etc/config")) add_to_argv({"config", "../etc/config"});
      command_.files["etc/config"] += line + "\n";
    } else if (kind_ == ToolKind::curl) {
      command_.files["home/.curlrc"] += line + "\n";
    } else {
      command_.files[kind_ == ToolKind::wget ? "home/.wgetrc" : "home/.wget2rc"] += line + "\n";
    }
  }

  void add_url(std::size_t resource) {
    is_bundle_open_ = false;
    if (scenario_.invocation == Invocation::xargs && !scenario_.has_option("next")) {
      command_.stdin_data += format_url(resource) + "\n";
    } else {
      command_.argv.push_back(format_url(resource));
    }
  }

  // Adds the options and URLs between two --next options. If `group_source` is a config file, they
  // are all written to it.
  void add_curl_group(std::span<const std::size_t> resources, OptionSource group_source) {
    const bool has_next = scenario_.has_option("next");
    for (Option option : scenario_.options) {
      if (option.name == "next" || option.name == "disable") continue;
      if (has_next) option.source = group_source;
      const bool is_per_url = option.name == "output" || option.name == "remote-name";
      for (const std::size_t resource : is_per_url ? resources : resources.first(1)) {
        add_option(option, resource);
      }
    }
    if (scenario_.follows_redirects) add_option({"location", std::nullopt, group_source});
    if (mode_ == RunMode::reference) {
      if (!has_effective_option("fail-with-body")) add_option({"fail", std::nullopt, group_source});
      if (!has_effective_option("parallel")) add_option({"fail-early", std::nullopt, group_source});
    }
    for (const std::size_t resource : resources) {
      if (group_source == OptionSource::argv) {
        add_url(resource);
      } else {
        add_option({"url", format_url(resource), group_source});
      }
    }
  }

  // Returns false for an option in a .curlrc that --disable suppresses.
  bool has_effective_option(std::string_view name) const {
    const Option* option = scenario_.find_option(name);
    return option != nullptr && (option->source != OptionSource::default_config ||
                                 !scenario_.has_option("disable") || scenario_.has_option("next"));
  }

  void add_curl_arguments() {
    // curl honors this option only as its first argument.
    if (scenario_.has_option("disable")) command_.argv.emplace_back("-q");
    const std::span<const std::size_t> resources = scenario_.requested_resources;
    if (!scenario_.has_option("next")) {
      add_curl_group(resources, OptionSource::argv);
      return;
    }
    Option next = *scenario_.find_option("next");
    if (next.source != OptionSource::argv) next.source = OptionSource::named_config;
    for (std::size_t index = 0; index < resources.size(); ++index) {
      if (index > 0) add_option(next);
      add_curl_group(resources.subspan(index, 1), next.source);
    }
  }

  void add_wget_arguments() {
    std::vector<std::string>& argv = command_.argv;
    if (kind_ != ToolKind::busybox) {
      argv.emplace_back(scenario_.has_internal_retries ? "-t3" : "-t1");
      if (scenario_.has_internal_retries) argv.emplace_back("--waitretry=0");
    }
    if (kind_ == ToolKind::wget2) {
      argv.emplace_back("--no-ocsp");
      // With several threads, the order of the downloads would vary between runs.
      if (scenario_.requested_resources.size() > 1 || scenario_.is_recursive()) {
        argv.emplace_back("--max-threads=1");
      }
    }
    for (const Option& option : scenario_.options) add_option(option);
    const Option* input_file = scenario_.find_option("input-file");
    for (const std::size_t resource : scenario_.requested_resources) {
      if (input_file == nullptr) {
        add_url(resource);
      } else {
        std::string& urls =
            input_file->value == "-" ? command_.stdin_data : command_.files["etc/urls"];
        urls += format_url(resource) + "\n";
      }
    }
  }

  const Scenario& scenario_;
  ToolKind kind_;
  RunMode mode_;
  const std::string& origin_;
  Command command_;
  bool is_bundle_open_ = false;  // The last argument is a bundle that accepts more short options.
};

// Moves the leading arguments to an exported variable, and returns the line that expands it.
std::string create_variable_line(const Scenario& scenario, Command& command) {
  const std::span<const std::string> argv = command.argv;
  std::size_t count = 1;
  while (count < std::min(scenario.variable_argument_count, argv.size()) &&
         !needs_quotes(argv[count])) {
    ++count;
  }
  command.variables.push_back("DOWNLOAD=" + join_strings(argv.first(count), " "));
  return "$DOWNLOAD " + format_shell_line(argv.subspan(count));
}

// Wraps the tool's argv as `scenario.invocation` requires. For a line of `retry -c`, the resulting
// argv is {"-c", LINE}.
void apply_invocation(const Scenario& scenario, const std::filesystem::path& sandbox,
                      Command& command) {
  std::vector<std::string>& argv = command.argv;
  const std::string line = format_shell_line(argv);
  switch (scenario.invocation) {
    case Invocation::direct:
      break;
    case Invocation::env:
      argv.insert(argv.begin(), {"env", "NAME=value"});
      break;
    case Invocation::timeout:
      argv.insert(argv.begin(), {"timeout", "60"});
      break;
    case Invocation::nice:
      argv.insert(argv.begin(), {"nice", "-n", "1"});
      break;
    case Invocation::xargs:
      argv.insert(argv.begin(), "xargs");
      break;
    case Invocation::line:
      argv = {"-c", line};
      break;
    case Invocation::pipeline:
      argv = {"-c", line + " | cat"};
      break;
    case Invocation::sh:
      argv = {"sh", "-c", line};
      break;
    case Invocation::substitution:
      argv = {"-c", std::format(R"(body=$({}); printf '%s\n' "$body")", line)};
      break;
    case Invocation::variable:
      argv = {"-c", create_variable_line(scenario, command)};
      break;
    case Invocation::path_in_line:
      argv = {"-c", std::format("{}/{}", quote_for_shell(sandbox / "bin"), line)};
      break;
  }
}

}  // namespace

Command create_command(const Scenario& scenario, RunMode mode, const std::string& origin,
                       const std::filesystem::path& sandbox) {
  Command command = ToolCommandBuilder(scenario, mode, origin).build_command();
  apply_invocation(scenario, sandbox, command);
  std::vector<std::string>& argv = command.argv;
  if (mode == RunMode::retry) {
    if (scenario.ending == Ending::deadline) argv.insert(argv.begin(), {"--deadline", kDeadline});
    const char* program = std::getenv(kProgramVariable);
    argv.insert(
        argv.begin(),
        {std::filesystem::absolute(program != nullptr ? program : RETRY_PROGRAM), "-a", "-d", "0"});
  } else if (argv.front() == "-c") {
    argv.insert(argv.begin(), {"bash", "-e", "-o", "pipefail"});
  }
  return command;
}

std::string format_command(const Command& command) {
  std::string text;
  for (const std::string& variable : command.variables) {
    text += std::format("env {} ", quote_for_shell(variable));
  }
  text += format_shell_line(command.argv) + "\n";
  for (const auto& [path, content] : command.files) {
    text += std::format("  ../{}: {:?}\n", path, content);
  }
  if (!command.stdin_data.empty()) text += std::format("  stdin: {:?}\n", command.stdin_data);
  return text;
}

std::string quote_for_shell(const std::string& argument) {
  return needs_quotes(argument) ? "'" + replace_all(argument, "'", R"('\'')") + "'" : argument;
}

}  // namespace retry::tool_oracle
