#pragma once

#include <memory>

#include "io/output/output_file.h"
#include "io/output/output_route.h"
#include "io/output/output_sink.h"

namespace retry {

// The inputs of make_output_sink besides the route.
struct SinkContext {
  Writer& writer;      // For route::ToFile, this is reassigned to write to `output_file`.
  int stream_fd = -1;  // kStdout or kStderr.
  SpoolLimit limit{};
  OutputFile* output_file = nullptr;  // Required for route::ToFile.
  AttemptPosition position = AttemptPosition::intermediate;
  bool is_monitored = false;  // retry reads the stream, so the command cannot simply inherit it.
};

// Creates the sink that implements `route`.
std::unique_ptr<OutputSink> make_output_sink(const OutputRoute& route, const SinkContext& context);

}  // namespace retry
