#pragma once

#include <vector>

#include "environment/descriptors.h"
#include "io/output/output_route.h"
#include "io/stream_options.h"
#include "match/pattern_set.h"

namespace retry {

// How stdout or stderr is handled.
struct OutputPlan {
  OutputRoute route{};
  std::vector<Pattern> patterns{};
  bool is_captured = false;   // A hook or the check reads it.
  bool is_monitored = false;  // retry must read it even while it is not buffered.
};

// When to warn that stdout has been buffered for a long time.
enum class BufferingWarning { never, if_input_is_starved, always };

// How all of the command's streams are handled. It does not change during a run.
struct StreamPlan {
  std::vector<InputSource> replayed_inputs{};
  std::vector<int> stdout_fds{1};  // The descriptors that follow stdout's route.
  OutputPlan stdout_plan{};
  OutputPlan stderr_plan{};
  bool shares_sink = false;  // stdout uses the sink of stderr, which preserves their order.
  bool shares_pipe = false;  // If both stdout and stderr need a pipe, they use the same one.
  bool stops_on_reader_close = false;  // The run stops when the reader of stdout closes it.
  bool shows_failed_stdout = false;    // A failed attempt's buffered stdout is copied to stderr.
  BufferingWarning buffering_warning = BufferingWarning::never;
};

// Decides the route of each stream. This is a pure function.
StreamPlan plan_streams(const StreamOptions& options, const Rules& rules,
                        const InheritedDescriptors& descriptors);

}  // namespace retry
