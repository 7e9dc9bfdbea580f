#include "tools/git/git_clone_command.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "os/fs/path.h"

namespace retry {
namespace {

// Each list is separated by spaces, and has a leading and a trailing space.

// --bare, --git-dir and --work-tree are omitted, because they relocate the repository.
constexpr std::string_view kGitGlobalFlags =
    " -P -p --glob-pathspecs --icase-pathspecs --literal-pathspecs --no-advice --no-lazy-fetch "
    "--no-literal-pathspecs --no-optional-locks --no-pager --no-replace-objects "
    "--noglob-pathspecs --paginate ";
constexpr std::string_view kGitGlobalValueOptions =
    " -C -c --attr-source --config-env --namespace ";

// Every long option of clone also has the form --no-NAME, which has no value.
constexpr std::string_view kGitCloneFlagNames =
    " also-filter-submodules bare checkout dissociate hardlinks ipv4 ipv6 local mirror naked "
    "progress quiet recurse-submodules recursive reject-shallow remote-submodules "
    "shallow-submodules shared single-branch sparse tags verbose ";
// These flags also accept --NAME=VALUE.
constexpr std::string_view kGitCloneOptionalValueNames = " recurse-submodules recursive ";
// separate-git-dir is omitted, because a failed clone leaves a second directory.
constexpr std::string_view kGitCloneValueOptionNames =
    " branch bundle-uri config depth filter jobs origin ref-format ref-storage-format reference "
    "reference-if-able revision server-option shallow-exclude shallow-since template upload-pack ";
constexpr std::string_view kGitCloneShortFlags = "46lnqsv";
constexpr std::string_view kGitCloneShortValueOptions = "bcjou";

bool is_listed_git_option(std::string_view list, std::string_view name) {
  return !name.contains(' ') && list.contains(' ' + std::string{name} + ' ');
}

// The following functions return the number of arguments that `option` occupies, including itself,
// or std::nullopt if it is not supported.

std::optional<std::size_t> count_git_global_option_arguments(std::string_view option) {
  if (is_listed_git_option(kGitGlobalFlags, option) || option.starts_with("--exec-path=")) return 1;
  if (is_listed_git_option(kGitGlobalValueOptions, option)) return 2;
  const std::string_view name = option.substr(0, option.find('='));
  if (name.starts_with("--") && is_listed_git_option(kGitGlobalValueOptions, name)) return 1;
  return std::nullopt;
}

std::optional<std::size_t> count_git_clone_option_arguments(std::string_view option) {
  if (!option.starts_with("--")) {
    const std::size_t index = option.find_first_not_of(kGitCloneShortFlags, 1);
    if (index == std::string_view::npos) return 1;
    if (!kGitCloneShortValueOptions.contains(option[index])) return std::nullopt;
    return index + 1 == option.size() ? 2 : 1;
  }
  std::string_view name = option.substr(2, option.find('=') - 2);
  const bool is_negated = name.starts_with("no-");
  if (is_negated) name.remove_prefix(3);
  const bool requires_value = is_listed_git_option(kGitCloneValueOptionNames, name);
  if (option.contains('=')) {
    const bool accepts_value =
        requires_value || is_listed_git_option(kGitCloneOptionalValueNames, name);
    if (is_negated || !accepts_value) return std::nullopt;
    return 1;
  }
  if (requires_value) return is_negated ? 1 : 2;
  if (is_listed_git_option(kGitCloneFlagNames, name)) return 1;
  return std::nullopt;
}

std::string_view strip_git_path_slashes(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  return path;
}

bool is_plain_repository_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || std::string_view{"+-._~"}.contains(character);
}

// Returns the "humanish" part of `repository`, as git-clone(1) defines it: "repo" for
// /path/to/repo.git and "foo" for host.xz:foo/.git. Returns std::nullopt where git applies an
// undocumented rule: for a URL without a path, a port number, or a name with unusual characters.
std::optional<std::string> derive_humanish_name(std::string_view repository) {
  const std::size_t scheme_end = repository.find("://");
  const bool has_scheme = scheme_end != std::string_view::npos;
  std::string_view path =
      strip_git_path_slashes(has_scheme ? repository.substr(scheme_end + 3) : repository);
  if (path.ends_with("/.git")) path = strip_git_path_slashes(path.substr(0, path.size() - 4));
  if (has_scheme && !path.contains('/')) return std::nullopt;

  const std::size_t separator_index = path.find_last_of("/:");
  const bool has_separator = separator_index != std::string_view::npos;
  std::string_view name = has_separator ? path.substr(separator_index + 1) : path;
  if (has_separator && path[separator_index] == ':' &&
      name.find_first_not_of("0123456789") == std::string_view::npos) {
    return std::nullopt;
  }
  if (name.ends_with(".git")) name.remove_suffix(4);
  if (name.empty() || name == "." || name == ".." || name.starts_with('-') ||
      !std::ranges::all_of(name, is_plain_repository_character)) {
    return std::nullopt;
  }
  return std::string{name};
}

// For a bundle, git removes the suffix ".bundle" instead of ".git".
bool may_be_git_bundle(const std::string& working_directory, const std::string& repository) {
  const std::string path{strip_git_path_slashes(
      repository.starts_with('/') ? repository : working_directory + repository)};
  return path.ends_with(".bundle") || is_regular_file(path) || is_regular_file(path + ".bundle");
}

// The arguments after `clone`.
struct GitCloneArguments {
  std::vector<std::string> operands{};
  bool is_bare = false;
  bool is_mirror = false;
};

std::optional<GitCloneArguments> parse_git_clone_arguments(std::span<const std::string> arguments) {
  GitCloneArguments result;
  while (!arguments.empty()) {
    const std::string& argument = arguments.front();
    if (argument == "--") {
      result.operands.insert(result.operands.end(), arguments.begin() + 1, arguments.end());
      break;
    }
    if (argument.size() < 2 || !argument.starts_with('-')) {
      result.operands.push_back(argument);
      arguments = arguments.subspan(1);
      continue;
    }
    const auto argument_count = count_git_clone_option_arguments(argument);
    if (!argument_count || *argument_count > arguments.size()) return std::nullopt;
    const bool is_negated = argument.starts_with("--no-");
    if (is_listed_git_option(" --bare --naked --no-bare --no-naked ", argument)) {
      result.is_bare = !is_negated;
    }
    if (argument == "--mirror" || argument == "--no-mirror") result.is_mirror = !is_negated;
    arguments = arguments.subspan(*argument_count);
  }
  return result;
}

}  // namespace

std::optional<GitCloneCommand> parse_git_clone_command(std::span<const std::string> arguments) {
  GitCloneCommand command;
  while (!arguments.empty() && arguments.front() != "clone") {
    const auto argument_count = count_git_global_option_arguments(arguments.front());
    if (!argument_count || *argument_count > arguments.size()) return std::nullopt;
    if (arguments.front() == "-C" && !arguments[1].empty()) {
      if (arguments[1].starts_with('/')) command.working_directory.clear();
      command.working_directory.append(arguments[1]) += '/';
    }
    arguments = arguments.subspan(*argument_count);
  }
  if (arguments.empty()) return std::nullopt;

  const auto clone = parse_git_clone_arguments(arguments.subspan(1));
  if (!clone || clone->operands.empty() || clone->operands.size() > 2) return std::nullopt;
  if (clone->operands.size() == 2) {
    command.destination = strip_git_path_slashes(clone->operands[1]);
    if (command.destination.empty()) return std::nullopt;
    return command;
  }
  const std::string& repository = clone->operands.front();
  const auto name = derive_humanish_name(repository);
  if (!name || may_be_git_bundle(command.working_directory, repository)) return std::nullopt;
  command.destination = clone->is_bare || clone->is_mirror ? *name + ".git" : *name;
  command.is_destination_implicit = true;
  return command;
}

}  // namespace retry
