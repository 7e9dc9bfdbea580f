#include "tools/program.h"

#include <algorithm>
#include <array>
#include <utility>

#include "os/fs/path.h"
#include "os/process/process.h"
#include "util/strings.h"

namespace retry {
namespace {

// A program that executes its remaining arguments as a command.
struct Wrapper {
  std::string_view name;
  std::string_view short_options_with_value{};
  std::string_view long_options_with_value{};  // Comma-separated, without dashes.
  std::size_t operand_count = 0;               // The operands that precede the command.
};

constexpr std::array kWrappers{
    Wrapper{"sudo", "CDghpRrTtUu",
            "close-from,chdir,group,host,prompt,chroot,role,command-timeout,type,other-user,user"},
    Wrapper{"doas", "Cu"},
    Wrapper{"env", "aCu", "argv0,chdir,unset"},
    Wrapper{"time", "fo", "format,output"},
    Wrapper{"timeout", "ks", "kill-after,signal", 1},
    Wrapper{"nice", "n", "adjustment"},
    Wrapper{"ionice", "cn", "class,classdata"},
    Wrapper{"stdbuf", "eio", "error,input,output"},
    Wrapper{"flock", "Ew", "conflict-exit-code,timeout,wait", 1},
    Wrapper{"taskset", "", "", 1},
    Wrapper{"chrt", "DPT", "sched-deadline,sched-period,sched-runtime", 1},
    Wrapper{"sshpass", "dfPp"},
    Wrapper{"xargs", "adEILnPs",
            "arg-file,delimiter,max-args,max-chars,max-procs,process-slot-var"},
    Wrapper{"nohup"},
    Wrapper{"setsid"},
    Wrapper{"busybox"},
};

// Returns true if the argument after `option` is its value.
bool has_separate_value(const Wrapper& wrapper, std::string_view option) {
  if (option.starts_with("--")) {
    return option.size() > 2 &&
           std::ranges::count(split_string(wrapper.long_options_with_value, ','),
                              option.substr(2)) > 0;
  }
  return option.size() > 1 &&
         option.find_first_of(wrapper.short_options_with_value, 1) == option.size() - 1;
}

bool changes_user(const Wrapper& wrapper) {
  return wrapper.name == "sudo" || wrapper.name == "doas";
}

bool is_reset_option(const Wrapper& wrapper, std::string_view option) {
  return wrapper.name == "env" &&
         (option == "-" || option.starts_with("-i") || option.starts_with("--ignore-e"));
}

bool is_user_option(const Wrapper& wrapper, std::string_view option) {
  if (!changes_user(wrapper)) return false;
  return option.starts_with("--") ? option.starts_with("--user") : option.contains('u');
}

// Returns the text that the xargs option at `index` of `command` replaces, or an empty string.
std::string get_xargs_placeholder(std::span<const std::string> command, std::size_t index) {
  const std::string& option = command[index];
  const bool is_long = option.starts_with("--");
  const std::size_t offset =
      is_long ? std::min(option.find('='), option.size() - 1) : option.find_first_of("iI");
  if (is_long ? !option.starts_with("--r") : offset == std::string::npos) return {};
  if (offset + 1 < option.size()) return option.substr(offset + 1);
  return option.ends_with('I') && index + 1 < command.size() ? command[index + 1] : "{}";
}

bool is_directory_option(const Wrapper& wrapper, std::string_view option) {
  if (wrapper.name != "sudo" && wrapper.name != "env") return false;
  if (option.starts_with("--")) return option.starts_with("--ch") || option == "--login";
  return option.find_first_of(wrapper.name == "env" ? "C" : "DRi") != std::string_view::npos;
}

}  // namespace

Program find_program(std::span<const std::string> command) {
  Program program;
  for (std::size_t& index = program.index; index < command.size();) {
    const std::string name = get_file_name(command[index]);
    if (matches_program_name(name, "python") && index + 2 < command.size() &&
        command[index + 1] == "-m") {
      program.name = command[index += 2];
      break;
    }
    const auto* wrapper = std::ranges::find(kWrappers, name, &Wrapper::name);
    if (wrapper == kWrappers.end()) {
      program.name = name;
      break;
    }
    program.gains_privileges |= changes_user(*wrapper) && !is_root_user();
    program.resets_environment |= changes_user(*wrapper);
    const bool is_first_xargs =
        wrapper->name == "xargs" && !std::exchange(program.has_unknown_arguments, true);
    for (++index; index < command.size() && command[index].starts_with('-'); ++index) {
      program.runs_as_other_user =
          program.runs_as_other_user || is_user_option(*wrapper, command[index]);
      program.resets_environment |= is_reset_option(*wrapper, command[index]);
      program.changes_directory |= is_directory_option(*wrapper, command[index]);
      if (is_first_xargs && program.xargs_placeholder.empty())
        program.xargs_placeholder = get_xargs_placeholder(command, index);
      if (has_separate_value(*wrapper, command[index])) ++index;
    }
    if (is_first_xargs) program.xargs_command_index = index;
    index += wrapper->operand_count;
    while (index < command.size() && command[index].find('=') < command[index].find('/')) ++index;
  }
  return program;
}

bool matches_program_name(std::string_view name, std::string_view base_name) {
  return !base_name.empty() && name.starts_with(base_name) &&
         name.find_first_not_of("0123456789.", base_name.size()) == std::string_view::npos;
}

}  // namespace retry
