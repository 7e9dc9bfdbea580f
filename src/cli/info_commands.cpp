#include "cli/info_commands.h"

#include <cassert>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "cli/help.h"
#include "config/profile_catalog.h"
#include "os/file_descriptor.h"
#include "report/plan_view.h"
#include "report/scope_view.h"
#include "runner/run_identity.h"
#include "scope/store_worker.h"
#include "util/error.h"
#include "util/format.h"

namespace retry {
namespace {

// Combines small writes to stdout, because a plan can have a million rows. Both functions throw
// Error if write(2) fails. The destructor does not flush.
class BufferedStdout {
 public:
  void write(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= kFlushThresholdBytes) flush();
  }

  void flush() {
    value_or_throw(write_all(kStdout, buffer_), "cannot write", "stdout");
    buffer_.clear();
  }

 private:
  static constexpr std::size_t kFlushThresholdBytes = std::size_t{64} << 10U;

  std::string buffer_;
};

void print_plan(const Settings& settings, BufferedStdout& output) {
  // The table uses a fixed seed by default: it shows no sampled delay, and with a deadline its row
  // count must be the same in every invocation.
  const DelayPlan plan = make_delay_plan(
      settings.strategy,
      settings.seed.value_or(settings.prints_json ? generate_run_identity().seed : 0));
  const auto write_plan = settings.prints_json ? write_plan_json : write_plan_table;
  write_plan(plan, settings.strategy, [&output](std::string_view text) { output.write(text); });
}

// Runs `job` on the store of `settings.scope`. Throws Error if the store fails.
void run_store_job(const Settings& settings, StoreWorker::Job job) {
  assert(settings.scope);
  try {
    StoreWorker(make_store(settings.store.value_or(DirectoryStoreAddress{}),
                           settings.scope.value_or(""), 0))
        .run_job(std::move(job));
  } catch (const std::exception& error) {
    throw Error{std::string{"scope store: "} + error.what()};
  }
}

void print_scope_status(const Settings& settings, BufferedStdout& output) {
  const auto state = std::make_shared<ScopeState>();
  run_store_job(settings, [state](Store& store) { *state = store.read_state(); });
  const auto format_status = settings.prints_json ? format_scope_status_json : format_scope_status;
  output.write(format_status(settings.scope.value_or(""), *state));
}

void print_profile_names(const Settings& settings, BufferedStdout& output) {
  for (const std::string& name : ProfileCatalog(settings.config_path).list_names()) {
    output.write(escape_control_characters(name) + "\n");
  }
}

}  // namespace

void run_info_command(const Settings& settings) {
  assert(settings.action != Action::run);
  BufferedStdout output;
  switch (settings.action) {
    case Action::plan:
      print_plan(settings, output);
      break;
    case Action::scope_status:
      print_scope_status(settings, output);
      break;
    case Action::scope_reset:
      run_store_job(settings, reset_scope_state);
      break;
    case Action::list_profiles:
      print_profile_names(settings, output);
      break;
    case Action::short_help:
      output.write(format_short_help());
      break;
    case Action::full_help:
      output.write(format_full_help());
      break;
    case Action::version:
      output.write(format_version());
      break;
    case Action::run:
      std::unreachable();
  }
  output.flush();
}

}  // namespace retry
