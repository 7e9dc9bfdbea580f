#include "config/config_file.h"

#include <utility>

#include "config/profile_parser.h"
#include "os/environment.h"
#include "os/fs/path.h"
#include "util/error.h"
#include "util/format.h"
#include "util/strings.h"

namespace retry {
namespace {

constexpr std::size_t kMaxConfigBytes = std::size_t{1} << 20U;

}  // namespace

ProfileMap load_config_file(const std::optional<std::string>& config_path) {
  auto path = config_path ? config_path : get_environment_variable("RETRY_CONFIG");
  const bool is_default_path = !path;
  if (is_default_path) {
    const auto directory = get_xdg_directory("XDG_CONFIG_HOME", ".config");
    if (!directory) return {};
    path = *directory + "/config.json";
  }

  const std::string source = escape_control_characters(*path);
  const auto text = read_file(*path, kMaxConfigBytes + 1);
  if (!text) {
    // The default file also counts as absent if $HOME is not searchable (EACCES), as after `sudo
    // -u`, because that directory belongs to another user.
    if (is_default_path && !file_exists(*path)) return {};
    throw Error{"cannot read", source, text.error().code};
  }
  if (text->size() > kMaxConfigBytes) throw Error{source + ": larger than the limit of 1 MiB"};
  if (trim_whitespace(*text).empty()) return {};

  auto profiles = parse_profiles(*text, source, ProfileOrigin::user);
  if (!profiles) throw Error{profiles.error()};
  return *std::move(profiles);
}

}  // namespace retry
