#pragma once

// Definitions that the command, its caller and the intended differences share.

#include <csignal>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace retry::differential {

// The control socket, which is connected to the caller. The command's background children block
// until the caller shuts it down after the run.
constexpr int kControlFd = 9;

// Messages on the control socket. The final attempt sends kHalfwayMessage, then blocks until it
// receives kResumeMessage or, if the combination has a signal, kFenceSignal.
constexpr std::string_view kHalfwayMessage = "h";
constexpr std::string_view kResumeMessage = "r";
constexpr std::string_view kSignalHandledMessage = "s";
constexpr std::string_view kProgramExitedMessage = "e";

// Sent after the signal under test. retry forwards signals in order, so no copy of that signal can
// arrive after this one.
constexpr int kFenceSignal = SIGUSR2;

constexpr int kWriteErrorExitStatus = 3;
constexpr int kSeekErrorExitStatus = 4;
constexpr int kLockErrorExitStatus = 5;
constexpr int kInjectedFailureExitStatus = 7;

constexpr std::string_view kFailedAttemptLine = "an attempt that fails\n";
constexpr std::string_view kChildAliveMarker = "alive";

enum class TextKind : std::uint8_t { input, output, failed_output, child_output };

// Returns `size` bytes of pseudorandom uppercase lines, which a terminal does not modify. `kind` is
// the seed, so a long substring identifies both its text and its offset.
inline std::string generate_text(TextKind kind, std::size_t size) {
  std::string text(size, '\n');
  std::uint64_t state = std::to_underlying(kind);
  for (std::size_t index = 0; index < size; ++index) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    if (index % 1024 != 1023) text[index] = static_cast<char>('A' + (state >> 60U));
  }
  return text;
}

}  // namespace retry::differential
