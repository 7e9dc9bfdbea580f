#pragma once

#include <optional>
#include <string>

#include "config/profile.h"

namespace retry {

// Returns the profiles in the file at `config_path`, which defaults to $RETRY_CONFIG and then to
// config.json in retry's XDG config directory. Returns no profiles if that last file does not
// exist. Throws Error if the file is unreadable or invalid.
ProfileMap load_config_file(const std::optional<std::string>& config_path);

}  // namespace retry
