#include "io/stream_plan.h"

#include <algorithm>

#include "os/file_descriptor.h"

namespace retry {

namespace {

bool is_pipe_or_socket(FileKind kind) { return kind == FileKind::pipe || kind == FileKind::socket; }

bool needs_replay(const InputSource& source, StdinMode mode) {
  const FileKind kind = source.info.kind;
  // An argument such as <(config) is replayed even with --stdin inherit, because it would be empty
  // in the second attempt.
  if (mode == StdinMode::inherit && (!source.is_named_in_argv || kind != FileKind::pipe)) {
    return false;
  }
  // A pipe that the command can also write is an IPC channel, such as make's jobserver.
  if (kind == FileKind::pipe && source.is_also_writable && source.fds.front() != kStdin)
    return false;
  return kind == FileKind::regular || is_pipe_or_socket(kind);
}

// Returns true if both stdin and stdout are connected to another process.
bool has_peer_on_both_streams(const InheritedDescriptors& descriptors) {
  return !descriptors.input_sources.empty() &&
         is_pipe_or_socket(descriptors.input_sources.front().info.kind) &&
         is_pipe_or_socket(descriptors.stdout_info.kind);
}

OutputRoute select_log_route(const StreamOptions& options) {
  if (options.silent_success) return route::OnFailure{};
  return route::Live{};
}

// Selects the route for a stdout that must receive only the last attempt's output.
OutputRoute select_data_route(const InheritedDescriptors& descriptors) {
  if (descriptors.is_stdout_overwriting) return route::InPlace{};
  if (descriptors.stdout_info.kind == FileKind::regular && !descriptors.is_stdout_appending)
    return route::Staged{};
  return route::Spooled{};
}

OutputRoute select_stdout_route(const StreamOptions& options,
                                const InheritedDescriptors& descriptors) {
  if (options.output_file) return route::ToFile{};
  if (options.stdout_mode == StdoutMode::once) return select_data_route(descriptors);
  const FileKind kind = descriptors.stdout_info.kind;
  const bool is_live = options.stdout_mode == StdoutMode::live || kind == FileKind::terminal ||
                       kind == FileKind::null || kind == FileKind::closed;
  const bool is_log = descriptors.stdout_info.is_same_file(descriptors.stderr_info) ||
                      descriptors.stdout_consumer == StdoutConsumer::job_log;
  // --silent-success writes a log only if the run fails, so it cannot corrupt a download.
  if (is_log &&
      (is_live || options.silent_success || !descriptors.tool_requirements.is_stdout_data)) {
    return select_log_route(options);
  }
  if (is_live) return route::Live{};
  if (descriptors.is_bidirectional_transport && has_peer_on_both_streams(descriptors)) {
    return route::Transport{};
  }
  return select_data_route(descriptors);
}

std::vector<Pattern> collect_patterns(Stream stream, const StreamOptions& options,
                                      const Rules& rules) {
  const auto includes_stream = [stream](Stream selection) {
    return selection == stream || selection == Stream::both;
  };
  std::vector<Pattern> patterns;
  for (std::size_t index = 0; index < rules.list.size(); ++index) {
    const Rule& rule = rules.list[index];
    if (!includes_stream(rule.stream.value_or(options.match))) continue;
    for (const std::string& text : rule.patterns) patterns.push_back({text, index});
  }

  // If a profile specifies the header source, stdout is not searched for headers, so that a
  // response body cannot be mistaken for them.
  const bool needs_headers =
      options.retry_after || std::ranges::any_of(rules.list, &Rule::needs_response);
  if (options.headers == HeaderSource::in_output ? needs_headers && includes_stream(options.match)
                                                 : stream == Stream::err) {
    patterns.push_back({kResponseLinePattern, std::nullopt});
  }
  return patterns;
}

OutputPlan plan_output(Stream stream, OutputRoute route, const StreamOptions& options,
                       const Rules& rules) {
  OutputPlan plan{.route = route, .patterns = collect_patterns(stream, options, rules)};
  plan.is_captured = stream == Stream::out ? options.captures_stdout : options.captures_stderr;
  plan.is_monitored = !plan.patterns.empty() || plan.is_captured || options.idle_timeout ||
                      is_route<route::Transport>(route);
  return plan;
}

BufferingWarning select_buffering_warning(const InheritedDescriptors& descriptors) {
  if (descriptors.stderr_info.kind == FileKind::terminal || descriptors.is_in_ci) {
    return BufferingWarning::always;
  }
  return has_peer_on_both_streams(descriptors) ? BufferingWarning::if_input_is_starved
                                               : BufferingWarning::never;
}

}  // namespace

StreamPlan plan_streams(const StreamOptions& options, const Rules& rules,
                        const InheritedDescriptors& descriptors) {
  StreamPlan plan;
  for (const InputSource& source : descriptors.input_sources) {
    if (needs_replay(source, options.stdin_mode)) plan.replayed_inputs.push_back(source);
  }

  const OutputRoute route = select_stdout_route(options, descriptors);
  plan.stdout_plan = plan_output(Stream::out, route, options, rules);
  plan.stderr_plan = plan_output(Stream::err, select_log_route(options), options, rules);

  const bool is_same_file = descriptors.stdout_info.is_same_file(descriptors.stderr_info);
  const bool is_last_attempt_only = is_route<route::Spooled, route::Staged>(route);
  // Redirect the duplicates of stdout too, because a failed attempt could write to them unbuffered.
  if (is_last_attempt_only && !is_same_file)
    plan.stdout_fds.append_range(descriptors.stdout_aliases);

  plan.shares_sink = is_same_file && route.index() == plan.stderr_plan.route.index();
  plan.shares_pipe = plan.shares_sink && plan.stdout_plan.patterns == plan.stderr_plan.patterns &&
                     !plan.stdout_plan.is_captured && !plan.stderr_plan.is_captured;
  plan.stops_on_reader_close = is_pipe_or_socket(descriptors.stdout_info.kind) &&
                               !is_route<route::ToFile, route::OnFailure>(route);
  plan.shows_failed_stdout = options.show_failed_stdout.value_or(
      is_last_attempt_only && (descriptors.stdout_consumer == StdoutConsumer::container ||
                               descriptors.tool_requirements.is_stdout_report));
  if (is_last_attempt_only) plan.buffering_warning = select_buffering_warning(descriptors);
  return plan;
}

}  // namespace retry
