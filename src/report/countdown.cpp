#include "report/countdown.h"

#include <utility>

#include "os/file_descriptor.h"
#include "os/process/terminal.h"
#include "util/format.h"

namespace retry {
namespace {

constexpr std::chrono::seconds kMinCountdownDelay{3};
// Allows for the time between the start of the delay and the construction of the Countdown.
constexpr Millis kCountdownStartTolerance{100};

}  // namespace

Countdown::Countdown(Instant end_time, bool is_terminal, TextWriter write_text)
    : end_time_(end_time),
      write_text_(std::move(write_text)),
      is_enabled_(is_terminal &&
                  end_time - Clock::now() > kMinCountdownDelay - kCountdownStartTolerance) {}

Countdown::~Countdown() {
  if (displayed_seconds_ && is_foreground_process_group(kStderr)) write_text_("\r\x1b[K");
}

std::optional<Instant> Countdown::redraw() {
  // A background job must not overwrite the shell's prompt.
  if (!is_enabled_ || !is_foreground_process_group(kStderr)) return std::nullopt;
  const auto remaining = std::chrono::ceil<std::chrono::seconds>(end_time_ - Clock::now());
  if (remaining != displayed_seconds_) {
    write_text_("\rretry: next attempt in " + format_duration(remaining) + "\x1b[K");
  }
  displayed_seconds_ = remaining;
  return end_time_ - remaining + std::chrono::seconds{1};
}

}  // namespace retry
