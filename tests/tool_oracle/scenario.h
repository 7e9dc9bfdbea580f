#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tool_oracle/server.h"
#include "tool_oracle/tools.h"

namespace retry::tool_oracle {

enum class OptionSource {
  argv,
  default_config,  // .curlrc, $WGETRC or .wget2rc
  named_config,    // curl -K or wget --config
  execute,         // wget -e
};

// One drawn option. `name` has no leading dashes.
struct Option {
  std::string name;
  std::optional<std::string> value;
  OptionSource source = OptionSource::argv;
  bool prefers_short_name = true;
};

enum class Invocation {
  direct,
  env,
  timeout,
  nice,
  xargs,
  line,          // retry -c 'TOOL ...'
  pipeline,      // retry -c 'TOOL ... | cat'
  sh,            // retry sh -c 'TOOL ...'
  substitution,  // retry -c 'body=$(TOOL ...); printf ...'
  variable,      // retry -c '$DOWNLOAD ...'
  path_in_line,  // retry -c '/directory/TOOL ...'
};

// The contents of the working directory. The "target" is a path to which the tool downloads.
enum class DirectoryState {
  empty,
  older_file,          // The target exists, with other content and an unusual mode.
  hard_link,           // The same, and it has a second link.
  symlink,             // The target is a symbolic link to such a file.
  partial_file,        // The target holds a prefix of the download.
  up_to_date,          // All downloads exist, so a conditional request receives 304.
  concurrent_similar,  // Another process creates TARGET.1 and similar names during a request.
  concurrent_same,     // Another process creates the target during a request.
};

// Every value but `normal` takes effect while the server stalls a body.
enum class Ending { normal, sigterm, sighup, deadline };

enum class StdoutKind { file, pipe };

// One generated test case.
struct Scenario {
  std::uint64_t seed = 0;
  std::size_t index = 0;

  const Tool* tool = nullptr;
  std::string program_name;  // The name under which `tool` is in $PATH.
  std::vector<Option> options;
  bool bundles_short_options = false;
  bool follows_redirects = false;     // Adds -L to curl.
  bool has_internal_retries = false;  // GNU wget and wget2 get 3 tries instead of 1.
  Invocation invocation = Invocation::direct;
  // For Invocation::variable, the maximum number of arguments in the variable.
  std::size_t variable_argument_count = 0;
  StdoutKind stdout_kind = StdoutKind::file;

  std::vector<std::size_t> requested_resources;  // Indexes into kResourceNames, one for each URL.
  std::string query;                             // Empty, or starts with "?".
  ServerScript script;
  DirectoryState directory_state = DirectoryState::empty;
  std::size_t target_resource = 0;  // The resource to which `directory_state` applies.
  Ending ending = Ending::normal;

  // Returns nullptr if option `name` was not drawn.
  const Option* find_option(std::string_view name) const;
  bool has_option(std::string_view name) const { return find_option(name) != nullptr; }
  bool is_recursive() const;
};

// The result depends only on the arguments and on get_tools().
Scenario generate_scenario(std::uint64_t seed, std::size_t index);

// Formats the dimensions that the command line does not show.
std::string format_scenario(const Scenario& scenario);

}  // namespace retry::tool_oracle
