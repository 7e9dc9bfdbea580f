#include "runner/tool_session.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "os/environment.h"
#include "os/process/process.h"
#include "tools/registry.h"
#include "tools/repeat_hazard.h"
#include "tools/shell/prelude.h"
#include "tools/shell/shell_command.h"
#include "tools/shell/syntax.h"
#include "tools/staging/call_staging.h"
#include "tools/test_runners/test_runner.h"

namespace retry {

namespace {

constexpr int kShellSyntaxError = 2;
constexpr RepeatHazard kBypassHazard{"a call in the shell line bypasses the tool adapter",
                                     "the tool's plain name, or -o FILE or -O FILE"};

// Returns `call` as far as it is known before the shell expands it.
ToolCall make_static_call(const ShellCall& call) {
  const auto argv = remove_command_prefixes(call.argv).argv;
  return {.argv = {argv.begin(), argv.end()}, .program = find_program(argv)};
}

// Returns the arguments that occur in `calls` only inside a substitution.
std::set<std::string> list_substitution_arguments(const std::vector<ShellCall>& calls) {
  std::set<std::string> arguments;
  for (const ShellCall& call : calls) {
    if (call.is_in_substitution) arguments.insert(call.argv.begin(), call.argv.end());
  }
  for (const ShellCall& call : calls) {
    if (call.is_in_substitution) continue;
    for (const std::string& argument : call.argv) arguments.erase(argument);
  }
  return arguments;
}

// A higher rank is a stronger reason to retry.
int get_verdict_rank(Verdict verdict) {
  return verdict == Verdict::throttle ? 2 : static_cast<int>(verdict == Verdict::retry);
}

}  // namespace

ToolSession::ToolSession(const Settings& settings) : settings_(settings), argv_(settings.command) {
  for (const ShellCall& call : settings.calls) {
    requirements_.is_stdout_report |= is_test_runner_call(make_static_call(call));
  }
  if (settings.adapter_names.empty() || settings.calls.empty()) return;
  if (settings.shell_line || settings.shell_line_index) {
    plan_shell_line(settings.shell_line_index ? *settings.shell_line_index
                                              : find_script_index(argv_));
    return;
  }
  ToolCall call{.argv = argv_, .program = find_program(argv_)};
  if (is_selected_tool(call.program.name)) adapter_ = make_tool_adapter(call, journal_);
  if (!adapter_) return;
  requirements_ = adapter_->get_stream_requirements();
  if (call.program.has_unknown_arguments) {
    const auto context = share_journal();
    if (auto argv = context ? insert_after_xargs(call, *context) : std::nullopt) {
      argv_ = *std::move(argv);
      adapter_.reset();
      return;
    }
    unadapted_tool_ = call.program.name;
  }
  direct_call_ = std::move(call);
}

StreamRequirements ToolSession::get_stream_requirements(FileKind stdout_kind) const {
  // The output of `curl URL | sh` is a log, and that of `curl URL | gunzip` is data. Only a file
  // is presumed to hold the latter.
  StreamRequirements requirements = requirements_;
  requirements.is_stdout_data |= has_piped_download_ && stdout_kind == FileKind::regular;
  return requirements;
}

bool ToolSession::is_selected_tool(std::string_view program_name) const {
  return std::ranges::contains(settings_.adapter_names, find_adapter_name(program_name));
}

// Returns std::nullopt if the process of a shell call could not use the journal.
std::optional<ShellCallContext> ToolSession::share_journal() {
  const Program program = find_program(argv_);
  if (program.has_other_user()) return std::nullopt;
  const auto path = journal_.share_with_children();
  if (!path) return std::nullopt;
  return ShellCallContext{proc::get_path(get_own_pid(), "exe"), *path, settings_.adapter_names};
}

void ToolSession::plan_shell_line(std::size_t line_index) {
  const std::vector<ShellCall> tool_calls = inspect_shell_calls();
  if (tool_calls.empty()) return;

  auto context = share_journal();
  if (!context) {
    for (const ShellCall& call : tool_calls) record_unadapted_call(call);
    return;
  }
  const auto is_adapted_tool = [&](std::string_view name) {
    return std::ranges::any_of(tool_calls, [name](const ShellCall& call) {
      return make_static_call(call).program.name == name;
    });
  };
  const bool is_bash =
      find_program(argv_).name == "bash" && !std::ranges::contains(argv_, "--posix") &&
      !std::ranges::contains(argv_, "posix") && !get_environment_variable("POSIXLY_CORRECT");
  const PreludePlan plan = plan_prelude(settings_.calls, is_adapted_tool,
                                        is_bash ? ShellDialect::bash : ShellDialect::posix);
  for (const ShellCall& call : plan.unadaptable_calls) record_unadapted_call(call);

  for (const std::string& argument : list_substitution_arguments(tool_calls))
    record_substitution_argument(journal_, argument);
  context->has_only_substituted_calls =
      std::ranges::all_of(tool_calls, &ShellCall::is_in_substitution);
  for (const ShellCall& shell_call : tool_calls) {
    const ToolCall call = make_static_call(shell_call);
    if (call.program.has_unknown_arguments && !insert_after_xargs(call, *context))
      unadapted_tool_ = call.program.name;
  }
  const std::string prelude = make_prelude(plan, settings_.calls, make_shell_call_argv(*context));
  // With `xargs -I TEXT sh -c LINE`, xargs would also replace TEXT in the prelude.
  if (const std::string placeholder = find_program(argv_).xargs_placeholder;
      !placeholder.empty() && prelude.contains(placeholder)) {
    for (const ShellCall& call : tool_calls) record_unadapted_call(call);
    return;
  }
  argv_[line_index].insert(0, prelude);
}

// Returns the calls that have an adapter, and records their stream requirements.
std::vector<ShellCall> ToolSession::inspect_shell_calls() {
  std::vector<ShellCall> tool_calls;
  for (const ShellCall& shell_call : settings_.calls) {
    const ToolCall call = make_static_call(shell_call);
    const auto adapter =
        is_selected_tool(call.program.name) ? make_tool_adapter(call, journal_) : nullptr;
    if (!adapter) continue;
    tool_calls.push_back(shell_call);
    if (shell_call.is_in_substitution || !adapter->get_stream_requirements().is_stdout_data)
      continue;
    requirements_.is_stdout_data |= shell_call.stdout_destination == ShellCall::Stdout::inherited;
    has_piped_download_ |= shell_call.stdout_destination == ShellCall::Stdout::piped;
  }
  return tool_calls;
}

void ToolSession::record_unadapted_call(const ShellCall& shell_call) {
  ToolCall call = make_static_call(shell_call);
  if (!is_header_adapter(find_adapter_name(call.program.name))) return;
  unadapted_tool_ = call.program.name;
  // The value of an expansion may be an option.
  call.program.has_unknown_arguments |= std::ranges::any_of(
      call.argv, [](const std::string& argument) { return argument.starts_with(kUnknownText); });
  const auto adapter = make_tool_adapter(call, journal_);
  has_unrepeatable_call_ |= adapter && !adapter->is_repeatable_without_result();
}

Command ToolSession::begin_attempt() {
  if (std::exchange(has_started_, true) && !settings_.adapter_names.empty()) {
    adapter_.reset();
    advance_tool_state(journal_);
    if (direct_call_) adapter_ = make_tool_adapter(*direct_call_, journal_);
  }
  return adapter_ ? adapter_->begin_attempt() : Command{argv_};
}

StderrFilter* ToolSession::get_stderr_filter() const {
  return adapter_ ? adapter_->get_stderr_filter() : nullptr;
}

void ToolSession::end_attempt(Outcome& outcome) {
  if (adapter_) {
    const ToolResult result = adapter_->end_attempt(
        {.status = outcome.command_status, .is_interrupted = outcome.timeout || outcome.cancelled});
    outcome.command_status = result.status;
    apply_results({result}, outcome);
  } else if (!settings_.adapter_names.empty()) {
    apply_results(collect_shell_call_results(journal_), outcome);
  }
  if (has_unrepeatable_call_ && outcome.get_status() != 0) {
    outcome.retry_blocker = kBypassHazard.format();
  }
  // The run ends in any case, and its last line must name that cause.
  if (outcome.timeout == TimeoutKind::deadline) outcome.retry_blocker.clear();
  const auto& line = settings_.shell_line;
  if (line && outcome.get_status() == kShellSyntaxError && has_syntax_error(*line)) {
    outcome.retry_blocker = "the shell line has a syntax error";
  }
}

void ToolSession::check_downloads(Outcome& outcome) {
  if (!settings_.adapter_names.empty() && outcome.retry_blocker.empty() &&
      outcome.timeout != TimeoutKind::deadline) {
    outcome.retry_blocker = find_file_retry_blocker(journal_);
  }
}

void ToolSession::discard_partial_downloads() { discard_partial_files(journal_); }

void ToolSession::finish_run() {
  if (!settings_.adapter_names.empty()) finish_tool_state(journal_);
}

// Returns true if a rule of a built-in profile classifies `outcome` as permanent.
bool ToolSession::is_built_in_stop(const Outcome& outcome) const {
  const Classification classification = classify_outcome(settings_.rules, outcome);
  return classification.verdict == Verdict::permanent && classification.rule != nullptr &&
         classification.rule->built_in;
}

void ToolSession::apply_results(const std::vector<ToolResult>& results, Outcome& outcome) const {
  std::vector<HttpResponse> responses;
  for (const ToolResult& result : results) {
    // A later command of the line may have ignored the failure, or failed as a consequence.
    if (result.is_transfer_failure && (outcome.command_status == 0 || is_built_in_stop(outcome))) {
      outcome.command_status = result.status;
    }
    if (result.status != 0) responses.append_range(result.responses);
    if (outcome.retry_blocker.empty()) outcome.retry_blocker = result.retry_blocker;
  }
  if (responses.empty() && !results.empty()) responses = results.back().responses;
  if (!responses.empty()) outcome.response = select_response(responses, outcome);
}

// Returns the response that the rules consider most worth a retry, whatever the order of the URLs.
HttpResponse ToolSession::select_response(const std::vector<HttpResponse>& responses,
                                          Outcome outcome) const {
  outcome.retry_blocker.clear();
  return std::ranges::max(responses, {}, [&](const HttpResponse& response) {
    outcome.response = response;
    return std::tuple{get_verdict_rank(classify_outcome(settings_.rules, outcome).verdict),
                      response.retry_after, response.status};
  });
}

}  // namespace retry
