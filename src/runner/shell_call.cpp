#include "runner/shell_call.h"

#include <algorithm>
#include <bit>
#include <csignal>
#include <map>
#include <tuple>
#include <utility>

#include "engine/outcome.h"
#include "os/ipc/pipe.h"
#include "os/poller.h"
#include "os/process/process.h"
#include "os/process/spawn.h"
#include "tools/registry.h"
#include "tools/repeat_hazard.h"
#include "util/number.h"
#include "util/strings.h"

namespace retry {

namespace {

constexpr std::size_t kShellCallContextSize = 3;

constexpr std::string_view kSubstitutionArgumentRecord = "substitution-argument";
// Its field is the process ID of a call that is unsafe to repeat unless it records a result.
constexpr std::string_view kCallStartedRecord = "call-started";
// Its fields are the process ID and the members of a ToolResult, with three for each response.
constexpr std::string_view kCallEndedRecord = "call-ended";
constexpr std::size_t kFixedResultFieldCount = 4;

std::string encode_delay(const std::optional<Millis>& delay) {
  return delay ? std::to_string(std::bit_cast<std::uint64_t>(delay->count())) : "";
}

std::optional<Millis> decode_delay(const std::string& field) {
  return parse_integer<std::uint64_t>(field).transform(
      [](std::uint64_t bits) { return Millis{std::bit_cast<Millis::rep>(bits)}; });
}

RunJournal::Fields encode_result(const ToolResult& result) {
  RunJournal::Fields fields{std::to_string(get_own_pid()), std::to_string(result.status),
                            result.is_transfer_failure ? "1" : "", result.retry_blocker};
  for (const HttpResponse& response : result.responses) {
    fields.insert(fields.end(),
                  {response.status ? std::to_string(*response.status) : "",
                   encode_delay(response.retry_after), encode_delay(response.amazon_retry_after)});
  }
  return fields;
}

ToolResult decode_result(const RunJournal::Fields& fields) {
  ToolResult result{.status = parse_integer<int>(fields.at(1)).value_or(kExitInternalError),
                    .is_transfer_failure = !fields.at(2).empty(),
                    .retry_blocker = fields.at(3)};
  for (std::size_t index = kFixedResultFieldCount; index + 2 < fields.size(); index += 3) {
    result.responses.push_back({parse_integer<std::size_t>(fields[index]),
                                decode_delay(fields[index + 1]), decode_delay(fields[index + 2])});
  }
  return result;
}

void print_exec_error(const std::string& program, int error_code) {
  std::ignore = write_all(
      kStderr, std::string{"retry: "} + Error{"cannot run", program, error_code}.what() + '\n');
}

// Passes the bytes that are queued in `pipe` through `filter` to stderr.
void relay_queued_bytes(const FileDescriptor& pipe, StderrFilter& filter) {
  for (std::size_t size = value_or_throw(count_unread_bytes(pipe.get())); size > 0;) {
    const std::string_view bytes = value_or_throw(read_some(pipe.get(), size));
    size -= bytes.size();
    std::ignore = write_all(kStderr, filter.filter_chunk(bytes));
  }
}

// Runs `command` until it exits. The adapter must outlive the tool, so no signal terminates this
// process. One from its parent is forwarded, because after `exec` the parent is the run.
ChildEvent run_tool_process(Command command, StderrFilter* filter, const SignalReader& signals) {
  FileDescriptor stderr_pipe;
  if (filter != nullptr) {
    Pipe pipe = value_or_throw(make_pipe());
    stderr_pipe = std::move(pipe.read_end);
    command.redirects.push_back({std::move(pipe.write_end), kStderr});
  }
  const SpawnResult child = value_or_throw(spawn(command, signals, std::nullopt));
  if (child.exec_error != 0) print_exec_error(command.argv.front(), child.exec_error);

  // `command` keeps the write end open, so the pipe never reports end of file.
  Poller poller;
  poller.add_descriptor(signals.get_fd(), PollEvent::readable);
  if (filter != nullptr) poller.add_descriptor(stderr_pipe.get(), PollEvent::readable);
  while (true) {
    signals.read_pending([&child](const Signal& signal) {
      if (signal.sender == get_parent_pid()) send_signal(child.pid, signal);
    });
    const auto event = poll_child_event();
    if (filter != nullptr) relay_queued_bytes(stderr_pipe, *filter);
    if (event && event->pid == child.pid && event->kind == ChildEvent::Kind::exited) {
      if (filter != nullptr) std::ignore = write_all(kStderr, filter->flush());
      return *event;
    }
    if (!event) value_or_throw(poller.wait());
  }
}

}  // namespace

std::vector<std::string> make_shell_call_argv(const ShellCallContext& context) {
  return {context.executable_path, std::string{kShellCallArgument}, context.journal_path,
          join_strings(context.adapter_names, ","),
          context.has_only_substituted_calls ? "substitution" : "plain"};
}

std::optional<std::vector<std::string>> insert_after_xargs(const ToolCall& call,
                                                           const ShellCallContext& context) {
  const Program& program = call.program;
  const std::vector<std::string> inserted_argv = make_shell_call_argv(context);
  const auto is_replaced = [&program](const std::string& argument) {
    return !program.xargs_placeholder.empty() && argument.contains(program.xargs_placeholder);
  };
  if (program.xargs_command_index == 0 || program.has_other_user() ||
      std::ranges::any_of(inserted_argv, is_replaced)) {
    return std::nullopt;
  }
  std::vector<std::string> argv = call.argv;
  argv.insert_range(argv.begin() + static_cast<std::ptrdiff_t>(program.xargs_command_index),
                    inserted_argv);
  return argv;
}

void record_substitution_argument(RunJournal& journal, const std::string& argument) {
  journal.add_record(kSubstitutionArgumentRecord, {argument});
}

int run_shell_call(std::string_view executable_path, std::span<const std::string_view> arguments) {
  if (arguments.size() <= kShellCallContextSize) {
    throw Error{std::string{kShellCallArgument} + " is reserved for retry's own use"};
  }
  ShellCallContext context{
      std::string{executable_path}, std::string{arguments[0]}, {}, arguments[2] == "substitution"};
  for (const std::string_view name : split_string(arguments[1], ','))
    context.adapter_names.emplace_back(name);
  ToolCall call{.argv = {arguments.begin() + kShellCallContextSize, arguments.end()}};
  call.program = find_program(call.argv);
  RunJournal journal = value_or_throw(RunJournal::open_shared(context.journal_path), "cannot open",
                                      "the run's journal");
  const auto is_marker = [&journal](const std::string& argument) {
    return journal.find_record(kSubstitutionArgumentRecord, argument).has_value();
  };
  const bool is_substituted =
      context.has_only_substituted_calls || std::ranges::any_of(call.argv, is_marker);
  call.context = is_substituted ? CallContext::substitution : CallContext::shell_line;
  const bool is_selected =
      std::ranges::contains(context.adapter_names, find_adapter_name(call.program.name));
  const auto xargs_argv = is_selected ? insert_after_xargs(call, context) : std::nullopt;
  const auto adapter = is_selected && !xargs_argv ? make_tool_adapter(call, journal) : nullptr;
  if (!adapter) {
    const int error_code = replace_process(xargs_argv.value_or(call.argv)).code;
    print_exec_error(call.argv.front(), error_code);
    return error_code == ENOENT ? 127 : 126;
  }

  const SignalReader signals;
  Command command = adapter->begin_attempt();
  if (!adapter->is_repeatable_without_result())
    journal.add_record(kCallStartedRecord, {std::to_string(get_own_pid())});
  const ChildEvent exit =
      run_tool_process(std::move(command), adapter->get_stderr_filter(), signals);
  const ToolResult result = adapter->end_attempt(
      {.status = exit.signal ? signal_to_exit_status(*exit.signal) : exit.status,
       .is_interrupted = exit.signal.has_value()});
  journal.add_record(kCallEndedRecord, encode_result(result));
  // A shell ends its line after SIGINT only if that signal has terminated the command.
  if (exit.signal == SIGINT) raise_with_default_action(SIGINT);
  return result.status;
}

std::vector<ToolResult> collect_shell_call_results(RunJournal& journal) {
  std::vector<RunJournal::Fields> unfinished_calls = journal.remove_records(kCallStartedRecord);
  std::vector<ToolResult> results;
  for (const RunJournal::Fields& fields : journal.remove_records(kCallEndedRecord)) {
    std::erase(unfinished_calls, RunJournal::Fields{fields.at(0)});
    results.push_back(decode_result(fields));
  }
  if (!unfinished_calls.empty()) {
    constexpr RepeatHazard kHazard{"SIGKILL terminated a call in the shell line",
                                   "a catchable --signal and a --kill-after above 0"};
    results.push_back({.status = kExitInternalError,
                       .is_transfer_failure = true,
                       .retry_blocker = kHazard.format()});
  }
  return results;
}

}  // namespace retry
