#include "tools/wget/wget_command.h"

#include <algorithm>
#include <array>
#include <utility>

#include "os/fs/path.h"
#include "os/process/spawn.h"
#include "tools/option_scanner.h"
#include "tools/tool_config.h"
#include "tools/wget/wget_option_names.h"
#include "util/number.h"
#include "util/strings.h"

namespace retry {

namespace {

// The names in these tables are results of normalize_wget_name(). They include both the options and
// the equivalent wgetrc commands.
constexpr auto kWgetFlagFields = std::to_array<std::pair<std::string_view, bool WgetCommand::*>>({
    {"adjustextension", &WgetCommand::adjusts_extension},
    {"alwaysrest", &WgetCommand::continues},
    {"background", &WgetCommand::is_background},
    {"contentdisposition", &WgetCommand::uses_content_disposition},
    {"contentonerror", &WgetCommand::saves_error_pages},
    {"continue", &WgetCommand::continues},
    {"convertfileonly", &WgetCommand::converts_links},
    {"convertlinks", &WgetCommand::converts_links},
    {"debug", &WgetCommand::prints_debug_log},
    {"deleteafter", &WgetCommand::deletes_after},
    {"htmlextension", &WgetCommand::adjusts_extension},
    {"noclobber", &WgetCommand::keeps_existing_files},
    {"pagerequisites", &WgetCommand::gets_page_requisites},
    {"quiet", &WgetCommand::is_quiet},
    {"recursive", &WgetCommand::is_recursive},
    {"saveheaders", &WgetCommand::saves_headers},
    {"serverresponse", &WgetCommand::prints_headers},
    {"showprogress", &WgetCommand::shows_progress},
    {"spider", &WgetCommand::is_spider},
    {"timestamping", &WgetCommand::compares_timestamps},
    {"trustservernames", &WgetCommand::trusts_server_names},
    {"unlink", &WgetCommand::unlinks},
});

// The options whose presence matters, whatever their value.
constexpr auto kWgetPresenceFields =
    std::to_array<std::pair<std::string_view, bool WgetCommand::*>>({
        {"base", &WgetCommand::has_unknown_urls},
        {"chunksize", &WgetCommand::has_unknown_option},
        {"cutfilegetvars", &WgetCommand::has_custom_names},
        {"cuturlgetvars", &WgetCommand::has_custom_names},
        {"forcehtml", &WgetCommand::has_unknown_urls},
        {"inputmetalink", &WgetCommand::has_unknown_option},
        {"keepextension", &WgetCommand::has_unknown_option},
        {"localplugin", &WgetCommand::has_unknown_option},
        {"metalinkoverhttp", &WgetCommand::has_unknown_option},
        {"plugin", &WgetCommand::has_unknown_option},
        {"restrictfilenames", &WgetCommand::has_custom_names},
        {"savecontenton", &WgetCommand::has_unknown_option},
        {"startpos", &WgetCommand::has_start_position},
        {"statsall", &WgetCommand::has_site_statistics},
        {"statssite", &WgetCommand::has_site_statistics},
    });

// The options that take a path, except those whose name ends in "file" or starts with "stats".
constexpr std::string_view kWgetPathNames =
    " cacertificate cadirectory certificate cookiesuffixes dnscachepreload gnupghomedir "
    "loadcookies "
    "plugindirs privatekey rejectedlog savecookies useaskpass warccdxdedup warcdedup warctempdir ";

// Converts `text` to lowercase and removes "-" and "_", as wget does for a wgetrc command.
std::string normalize_wget_name(std::string_view text) {
  std::string name = to_lowercase(trim_whitespace(text));
  std::erase_if(name, [](char character) { return character == '_' || character == '-'; });
  return name;
}

bool parse_wget_boolean(const std::optional<std::string>& value) {
  return !value || !is_listed_name(to_lowercase(*value), " 0 n no off false ");
}

OptionSyntax get_wget_syntax(WgetVariant variant) {
  if (variant == WgetVariant::busybox) {
    return {kBusyboxWgetFlagNames, kBusyboxWgetValueOptionNames, kBusyboxWgetShortOptions};
  }
  if (variant == WgetVariant::wget2) {
    return {kWget2FlagNames, kWget2ValueOptionNames, kWget2ShortOptions};
  }
  return {kWgetFlagNames, kWgetValueOptionNames, kWgetShortOptions};
}

class WgetCommandParser {
 public:
  // Whether wget2's --config and --no-config replace its default config files.
  enum class ConfigMode { replacing, adding };

  WgetCommandParser(const ToolCall& call, ConfigMode config_mode)
      : call_(call), config_mode_(config_mode) {}

  WgetCommand parse() {
    detect_variant();
    const ScannedArguments scanned =
        scan_arguments(call_.argv, call_.program.index + 1, get_wget_syntax(command_.variant));
    command_.options_end_index = scanned.options_end_index;
    command_.lacks_last_value = scanned.lacks_last_value;
    for (const std::string& path : list_config_files(scanned.arguments)) parse_config_file(path);
    for (const ToolArgument& argument : scanned.arguments) {
      if (argument.kind == ToolArgument::Kind::operand) {
        command_.urls.push_back(argument.value.value_or(""));
      } else if (argument.name == "execute") {
        parse_config_line(argument.value.value_or(""));
      } else if (argument.name != "config") {
        apply_option(argument);
      }
    }
    // In wget2 1.99, --no-config consumes the next argument.
    if (command_.variant == WgetVariant::wget2 &&
        std::ranges::contains(scanned.arguments, "no-config", &ToolArgument::name)) {
      command_.options_end_index = call_.program.index + 1;
      command_.has_unread_config = true;
    }
    if (command_.input_file) read_input_file(*command_.input_file);
    if (writes_warc_file_) {  // wget then disables these options, with a warning.
      command_.keeps_existing_files &= command_.output_document.has_value();
      command_.compares_timestamps = false;
      command_.continues = false;
    }
    return std::move(command_);
  }

 private:
  void detect_variant() {
    const std::size_t index = call_.program.index;
    const bool follows_busybox = index > 0 && get_file_name(call_.argv[index - 1]) == "busybox";
    executable_ = follows_busybox ? "busybox"
                                  : resolve_path(find_executable(call_.argv[index]).value_or(""))
                                        .value_or(call_.program.name);
    const std::string name = get_file_name(executable_);
    if (name.starts_with("busybox")) {
      command_.variant = WgetVariant::busybox;
    } else if (name.starts_with("wget2")) {
      command_.variant = WgetVariant::wget2;
    } else if (!matches_program_name(name, "wget")) {
      command_.has_unread_config = true;
    }
  }

  std::vector<std::string> list_config_files(const std::vector<ToolArgument>& arguments) const {
    if (command_.variant == WgetVariant::busybox) return {};
    std::vector<std::string> paths;
    bool has_config_option = false;
    for (const ToolArgument& argument : arguments) {
      if (argument.name != "config" && argument.name != "no-config") continue;
      has_config_option = true;
      if (argument.name == "config") paths.push_back(argument.value.value_or(""));
      if (command_.variant == WgetVariant::gnu) return paths;  // It applies only the first one.
    }
    if (!has_config_option || config_mode_ == ConfigMode::adding) {
      paths.insert_range(paths.begin(), list_default_config_files());
    }
    return paths;
  }

  std::vector<std::string> list_default_config_files() const {
    const bool is_gnu = command_.variant == WgetVariant::gnu;
    std::vector<std::string> paths;

    const std::string name = is_gnu ? "wgetrc" : "wget2rc";
    const std::string prefix = executable_.substr(0, executable_.rfind("/bin/"));
    const std::string home = get_tool_variable(call_, "HOME").value_or("/dev/null");
    paths.push_back(get_tool_variable(call_, is_gnu ? "SYSTEM_WGETRC" : "SYSTEM_WGET2RC")
                        .value_or((prefix == "/usr" ? "" : prefix) + "/etc/" + name));
    paths.push_back(
        get_tool_variable(call_, is_gnu ? "WGETRC" : "WGET2RC").value_or(home + "/." + name));
    if (!is_gnu) {
      paths.push_back(get_tool_variable(call_, "XDG_CONFIG_HOME").value_or(home + "/.config") +
                      "/wget/" + name);
    }
    std::erase_if(paths, [](const std::string& path) { return !file_exists(path); });
    return paths;
  }

  void parse_config_file(const std::string& path) {
    command_.may_use_relative_path |= !path.starts_with('/');
    const auto text = read_tool_file(call_, path);
    if (!text) {
      command_.has_unread_config = true;
      return;
    }
    for (const std::string_view line : split_string(*text, '\n')) parse_config_line(line);
  }

  void parse_config_line(std::string_view line) {
    line = trim_whitespace(line.substr(0, line.find('\0')));
    if (line.empty() || line.starts_with('#')) return;
    const std::size_t equals_offset = line.find('=');
    std::string name{trim_whitespace(line.substr(0, equals_offset))};
    std::optional<std::string> value;
    if (equals_offset != std::string_view::npos)
      value = trim_whitespace(line.substr(equals_offset + 1));

    if (command_.variant == WgetVariant::gnu) {
      name = normalize_wget_name(name);
      command_.has_unknown_option |= !is_listed_name(name, kWgetrcCommandNames);
      apply_setting(name, value.value_or(""), parse_wget_boolean(value));
      return;
    }
    // A command of wget2 is the name of an option, and its value may be quoted.
    std::ranges::replace(name, '_', '-');
    if (value && value->size() > 1 && value->find_first_of("\"'") == 0) {
      value = value->substr(1, value->size() - 2);
    }
    const std::array argv{"--" + to_lowercase(name) + (value ? '=' + *value : "")};
    for (const ToolArgument& option :
         scan_arguments(argv, 0, get_wget_syntax(command_.variant)).arguments) {
      // An unknown command may be `include`.
      command_.has_unread_config |=
          option.kind != ToolArgument::Kind::option || option.name == "config";
      apply_option(option);
    }
  }

  void apply_option(const ToolArgument& option) {
    const std::string value = option.value.value_or("");
    if (option.kind != ToolArgument::Kind::option) {
      command_.has_unknown_option = true;
    } else if (option.name == "no" || option.name == "n") {
      if (value.contains('c')) apply_setting("clobber", "", false);
      if (value.contains('d')) apply_setting("directories", "", false);
    } else {
      apply_setting(normalize_wget_name(option.name), value,
                    parse_wget_boolean(option.value) != option.is_negated);
    }
  }

  // `is_enabled` is the meaning of a Boolean setting, and `value` that of any other.
  void apply_setting(const std::string& name, const std::string& value, bool is_enabled) {
    for (const auto& [field_name, field] : kWgetFlagFields) {
      if (field_name == name) command_.*field = is_enabled;
    }
    for (const auto& [field_name, field] : kWgetPresenceFields) {
      if (field_name == name) command_.*field = true;
    }
    apply_directory_setting(name, is_enabled);
    apply_path_setting(name, expand_home_directory(value));
    if (name == "clobber") {
      command_.keeps_existing_files = !is_enabled;
    } else if (name == "mirror" && is_enabled) {
      command_.is_recursive = true;
      command_.compares_timestamps = true;
    } else if (name == "backups") {
      command_.backup_count = parse_integer<unsigned>(value).value_or(is_enabled ? 1 : 0);
    } else if (name == "tries" || name == "numtries") {
      command_.tries_once = value == "1";
    } else if (name == "compression") {
      command_.decompresses = is_enabled && value != "none";
    } else if (name == "warcfile") {
      writes_warc_file_ = true;
    } else if (name == "defaultpage") {
      command_.default_page = value;
    }
  }

  void apply_directory_setting(const std::string& name, bool is_enabled) {
    const bool is_force_option = name == "forcedirectories" || name == "dirstruct";
    if (!is_force_option && name != "directories") return;
    // For GNU wget, -x and -nd set the same variable.
    const bool is_gnu = command_.variant == WgetVariant::gnu;
    if (is_gnu || is_force_option) command_.forces_directories = is_enabled;
    if (is_gnu || !is_force_option) command_.allows_directories = is_enabled;
  }

  void apply_path_setting(const std::string& name, const std::string& path) {
    if (name == "outputdocument") {
      command_.output_document = path;
    } else if (name == "directoryprefix" || name == "dirprefix") {
      command_.directory_prefix = path;
    } else if (name == "inputfile" || name == "input") {
      command_.input_file = path;
    } else if (name == "outputfile" || name == "logfile" || name == "appendoutput") {
      command_.log_file = path;
      command_.appends_to_log = name == "appendoutput" ||
                                (command_.appends_to_log && command_.variant == WgetVariant::gnu);
    } else if (name.ends_with("file") || name.starts_with("stats") ||
               is_listed_name(name, kWgetPathNames)) {
      command_.may_use_relative_path |= !path.starts_with('/');
    }
  }

  std::string expand_home_directory(const std::string& path) {
    if (command_.variant == WgetVariant::busybox || !path.starts_with('~')) return path;
    const auto home = get_tool_variable(call_, "HOME");
    if (home && path.starts_with("~/")) return *home + path.substr(1);
    command_.has_unread_config |= path.starts_with("~/") || command_.variant == WgetVariant::wget2;
    return path;
  }

  void read_input_file(const std::string& path) {
    const auto text = read_tool_file(call_, path);
    command_.has_unknown_urls |= !text;
    for (const std::string_view line :
         text ? split_string(*text, '\n') : std::vector<std::string_view>{}) {
      const std::string_view url = trim_whitespace(line.substr(0, line.find('\0')));
      if (!url.empty()) command_.urls.emplace_back(url);
    }
  }

  const ToolCall& call_;
  ConfigMode config_mode_;
  WgetCommand command_;
  std::string executable_;

  bool writes_warc_file_ = false;
};

}  // namespace

WgetCommand parse_wget_command(const ToolCall& call) {
  using enum WgetCommandParser::ConfigMode;
  WgetCommand command = WgetCommandParser(call, adding).parse();
  // The mode depends on the version of wget2, so the result is known only if both agree.
  if (command.variant == WgetVariant::wget2 &&
      command != WgetCommandParser(call, replacing).parse()) {
    command.has_unread_config = true;
  }
  return command;
}

}  // namespace retry
