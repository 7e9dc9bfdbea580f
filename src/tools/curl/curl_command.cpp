#include "tools/curl/curl_command.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "os/fs/descriptor_path.h"
#include "os/fs/path.h"
#include "tools/curl/curl_option_names.h"
#include "tools/option_scanner.h"
#include "tools/report_file.h"
#include "tools/tool_config.h"
#include "util/strings.h"

namespace retry {

namespace {

constexpr OptionSyntax kCurlSyntax{kCurlFlagNames, kCurlValueOptionNames, kCurlShortOptions};
constexpr std::string_view kExpandPrefix = "--expand-";
// These limits bound the work for a config file that includes itself.
constexpr std::size_t kMaxCurlConfigDepth = 4;
constexpr std::size_t kMaxNestedCurlConfigCount = 16;

constexpr auto kCurlFlagFields = std::to_array<std::pair<std::string_view, bool CurlOperation::*>>({
    {"compressed", &CurlOperation::decompresses},
    {"fail-with-body", &CurlOperation::fails_with_body},
    {"get", &CurlOperation::sends_data_in_query},
    {"head", &CurlOperation::shows_headers},
    {"include", &CurlOperation::shows_headers},
    {"range", &CurlOperation::has_range},
    {"raw", &CurlOperation::is_raw},
    {"remote-header-name", &CurlOperation::uses_remote_header_name},
    {"remote-name-all", &CurlOperation::uses_remote_name_for_all},
    {"remote-time", &CurlOperation::sets_file_time},
    {"remove-on-error", &CurlOperation::removes_on_error},
    {"show-headers", &CurlOperation::shows_headers},
    {"skip-existing", &CurlOperation::skips_existing},
});

constexpr auto kCurlValueFields =
    std::to_array<std::pair<std::string_view, std::optional<std::string> CurlOperation::*>>({
        {"continue-at", &CurlOperation::resume_offset},
        {"dump-header", &CurlOperation::header_file},
        {"etag-compare", &CurlOperation::etag_compare_file},
        {"etag-save", &CurlOperation::etag_save_file},
        {"time-cond", &CurlOperation::time_condition},
    });

// The value of each of these options names no file, unless it contains "@" or "%output{".
constexpr std::string_view kCurlTextOptionNames =
    " connect-timeout data data-ascii data-binary data-raw data-urlencode header json limit-rate "
    "max-filesize max-redirs max-time noproxy oauth2-bearer output output-dir proto proto-redir "
    "proxy referer "
    "request resolve retry retry-delay retry-max-time speed-limit speed-time tls-max url url-query "
    "user user-agent write-out ";

bool may_be_relative_path(const ToolArgument& option) {
  if (!option.value || option.value->starts_with('/') || option.name == "dump-header") return false;
  return !is_listed_name(option.name, kCurlTextOptionNames) || option.value->contains("%output{") ||
         (option.value->contains('@') && option.name != "user");
}

// Decodes a value of a config file that follows an opening quote.
std::string unquote_curl_value(std::string_view text) {
  constexpr std::string_view kEscapeLetters = "tnrv";
  constexpr std::string_view kEscapedCharacters = "\t\n\r\v";
  std::string value;
  for (std::size_t index = 0; index < text.size() && text[index] != '"'; ++index) {
    if (text[index] != '\\') {
      value += text[index];
    } else if (++index < text.size()) {
      const std::size_t letter_index = kEscapeLetters.find(text[index]);
      value +=
          letter_index == std::string_view::npos ? text[index] : kEscapedCharacters[letter_index];
    }
  }
  return value;
}

// Converts a `line` of a config file to the equivalent command-line arguments.
std::vector<std::string> parse_curl_config_line(std::string_view line) {
  line = trim_whitespace(line.substr(0, line.find('\0')));
  if (line.empty() || std::string_view{"#/*"}.contains(line.front())) return {};
  const bool has_dash = line.starts_with('-');
  const char* const separators = has_dash ? " \t" : " \t=:";
  const std::size_t name_size = std::min(line.size(), line.find_first_of(separators));
  std::vector argv{(has_dash ? "" : "--") + std::string{line.substr(0, name_size)}};
  const std::string_view value =
      line.substr(std::min(line.size(), line.find_first_not_of(separators, name_size)));
  if (value.starts_with('"')) {
    argv.push_back(unquote_curl_value(value.substr(1)));
  } else if (!value.empty()) {
    argv.emplace_back(value.substr(0, value.find_first_of(" \t")));
  }
  return argv;
}

// Scans `argv`, and treats --expand-NAME as --NAME.
ScannedArguments scan_curl_arguments(std::vector<std::string> argv, std::size_t start_index) {
  for (std::string& argument : argv) {
    if (argument.starts_with(kExpandPrefix)) argument.replace(0, kExpandPrefix.size(), "--");
  }
  return scan_arguments(argv, start_index, kCurlSyntax);
}

class CurlCommandParser {
 public:
  explicit CurlCommandParser(const ToolCall& call) : call_(call) {
    command_.operations.emplace_back();
  }

  CurlCommand parse() {
    const std::vector<std::string>& argv = call_.argv;
    const std::size_t start_index = call_.program.index + 1;
    // -q disables the default config file only if it is the first argument.
    command_.disables_default_config =
        start_index < argv.size() &&
        (argv[start_index].starts_with("-q") || argv[start_index] == "--disable");
    if (!command_.disables_default_config) parse_default_config();

    const ScannedArguments scanned = scan_curl_arguments(argv, start_index);
    for (const ToolArgument& argument : scanned.arguments) {
      if (argument.kind == ToolArgument::Kind::operand) {
        add_url(argument.value.value_or(""));
      } else if (argument.name == "config") {
        parse_named_config(argument);
      } else {
        apply_option(argument, argv[argument.index], CurlPosition{.offset = argument.index});
      }
    }
    get_operation().end = {.offset = scanned.options_end_index};
    command_.lacks_last_value = scanned.lacks_last_value;
    return std::move(command_);
  }

 private:
  CurlOperation& get_operation() { return command_.operations.back(); }

  // Whether curl reads a file below XDG_CONFIG_HOME depends on its version. Such a file counts as
  // unread if it has an option that matters.
  void parse_default_config() {
    struct Location {
      const char* variable;
      const char* suffix;
      bool depends_on_version;
    };
    const bool has_xdg_home = get_tool_variable(call_, "XDG_CONFIG_HOME").has_value();
    bool is_uncertain = false;
    for (const auto& [variable, suffix, depends_on_version] :
         {Location{"CURL_HOME", "/.curlrc", false},
          {"XDG_CONFIG_HOME", "/curlrc", true},
          {"XDG_CONFIG_HOME", "/.curlrc", true},
          {"HOME", "/.curlrc", false},
          {"CURL_HOME", "/.config/curlrc", has_xdg_home},
          {"HOME", "/.config/curlrc", has_xdg_home}}) {
      const auto directory = get_tool_variable(call_, variable);
      if (!directory || !file_exists(*directory + suffix)) continue;
      is_uncertain = is_uncertain || depends_on_version;
      if (is_uncertain) {
        CurlCommandParser parser(call_);
        parser.parse_nested_config(*directory + suffix);
        command_.has_unread_config |= parser.has_applied_option_ ||
                                      parser.command_.has_unread_config ||
                                      parser.command_.has_unknown_option;
      } else {
        parse_nested_config(*directory + suffix);
      }
      if (!depends_on_version) return;
    }
  }

  void parse_named_config(const ToolArgument& option) {
    const std::string path = option.value.value_or("");
    auto text = read_tool_file(call_, path);
    if (!text) {
      command_.has_unread_config = true;
      return;
    }
    command_.config_files.push_back({*std::move(text), path, option.value_index});
    parse_config_text(command_.config_files.back().text, command_.config_files.size() - 1);
  }

  void parse_nested_config(const std::string& path) {
    command_.may_use_relative_path |= !path.starts_with('/');
    const bool is_within_limits =
        config_depth_ < kMaxCurlConfigDepth && ++nested_config_count_ <= kMaxNestedCurlConfigCount;
    const auto text = is_within_limits ? read_tool_file(call_, path) : std::nullopt;
    if (!text) {
      command_.has_unread_config = true;
      return;
    }
    ++config_depth_;
    parse_config_text(*text, std::nullopt);
    --config_depth_;
  }

  // `config_index` is std::nullopt if no option can be added to the file.
  void parse_config_text(std::string_view text, std::optional<std::size_t> config_index) {
    for (const std::string_view line : split_string(text, '\n')) {
      const std::vector<std::string> argv = parse_curl_config_line(line);
      std::optional<CurlPosition> position;
      if (config_index)
        position = {config_index, static_cast<std::size_t>(line.data() - text.data())};
      for (const ToolArgument& argument : scan_curl_arguments(argv, 0).arguments) {
        if (argument.name == "config") {
          parse_nested_config(argument.value.value_or(""));
        } else if (argument.kind != ToolArgument::Kind::operand) {
          apply_option(argument, argv[argument.index], position);
        }
      }
    }
  }

  // `spelling` is the argument that contains `option`, and `position` is the position before it.
  void apply_option(const ToolArgument& option, std::string_view spelling,
                    const std::optional<CurlPosition>& position) {
    const std::string value = option.value.value_or("");
    const bool has_variable = spelling.starts_with(kExpandPrefix) && value.contains("{{");
    command_.may_use_relative_path |= may_be_relative_path(option);
    if (option.kind == ToolArgument::Kind::unknown_option) {
      command_.has_unknown_option = true;
    } else if (option.name == "fail" && !option.is_negated) {
      get_operation().fails_on_http_error = true;  // retry would add it anyway.
    } else if (option.name.starts_with("data") ||
               is_listed_name(option.name, " form form-string json upload-file ")) {
      get_operation().has_request_data = true;
    } else if (option.name == "retry") {
      get_operation().retries = true;
    } else if (option.name == "url") {
      add_url(value);
      get_operation().has_unknown_urls |= has_variable || value.starts_with('@');
      // --url @FILE implies --remote-name.
      get_operation().uses_remote_name |= value.starts_with('@');
    } else if (option.name == "next") {
      start_operation(position);
    } else if (apply_field(option) || apply_output_option(option) || apply_mode_option(option)) {
      has_applied_option_ = true;
      command_.has_unknown_option |= has_variable;
    }
  }

  // This function and the next two return false if they do not handle `option`.
  bool apply_field(const ToolArgument& option) {
    for (const auto& [name, field] : kCurlFlagFields) {
      if (name != option.name) continue;
      get_operation().*field = !option.is_negated;
      return true;
    }
    for (const auto& [name, field] : kCurlValueFields) {
      if (name != option.name) continue;
      get_operation().*field = option.value;
      return true;
    }
    return false;
  }

  bool apply_output_option(const ToolArgument& option) {
    CurlOperation& operation = get_operation();
    const std::string value = option.value.value_or("");
    if (option.name == "output" && value != "-") {
      operation.output_paths.push_back(value);
      operation.names_stdout |= is_stdout_path(value);
    } else if (option.name == "remote-name" && !option.is_negated) {
      operation.uses_remote_name = true;
    } else if (option.name == "output" || option.name == "remote-name") {
      operation.names_stdout = true;
    } else if (option.name != "out-null") {
      return false;
    }
    ++operation.output_count;
    return true;
  }

  bool apply_mode_option(const ToolArgument& option) {
    CurlOperation& operation = get_operation();
    const std::string value = option.value.value_or("");
    const bool is_enabled = !option.is_negated;
    if (option.name == "fail") {
      operation.fails_on_http_error = is_enabled;
    } else if (option.name == "clobber") {
      operation.overwrites_files = is_enabled;
    } else if (option.name == "globoff") {
      operation.expands_globs = !is_enabled;
    } else if (option.name == "output-dir") {
      operation.output_directory = value;
    } else if (option.name == "write-out") {
      // An unreadable format may contain any variable, as %{json} does.
      operation.write_out = value.starts_with('@')
                                ? read_tool_file(call_, value.substr(1)).value_or("%{json}")
                                : value;
    } else if (option.name == "fail-early") {
      command_.fails_early = is_enabled;
    } else if (option.name == "parallel") {
      command_.is_parallel = is_enabled;
    } else {
      return false;
    }
    return true;
  }

  void add_url(const std::string& url) {
    CurlOperation& operation = get_operation();
    operation.urls.push_back(url);
    operation.uses_remote_name |=
        operation.uses_remote_name_for_all && operation.urls.size() > operation.output_count;
    has_applied_option_ = true;
  }

  void start_operation(const std::optional<CurlPosition>& position) {
    if (get_operation().urls.empty() && !command_.has_unread_config) return;  // curl ignores it.
    // Adding options to a config file requires a copy that curl can open.
    if (!position || (position->config_index && !ReportFile::is_usable_by(call_.program))) {
      command_.has_unread_config = true;
      return;
    }
    get_operation().end = *position;
    command_.operations.emplace_back();
  }

  const ToolCall& call_;
  CurlCommand command_;
  std::size_t config_depth_ = 0;
  std::size_t nested_config_count_ = 0;
  bool has_applied_option_ = false;  // An option other than --fail has changed `command_`.
};

}  // namespace

CurlCommand parse_curl_command(const ToolCall& call) { return CurlCommandParser(call).parse(); }

}  // namespace retry
