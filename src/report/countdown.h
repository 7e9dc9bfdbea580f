#pragma once

#include <chrono>
#include <optional>

#include "os/poller.h"
#include "report/events.h"

namespace retry {

// Displays the remaining time of a delay on the last line of a terminal. The destructor erases the
// line.
class Countdown {
 public:
  // Displays nothing if `is_terminal` is false or `end_time` is less than about 3 seconds away.
  Countdown(Instant end_time, bool is_terminal, TextWriter write_text);
  Countdown(const Countdown&) = delete;
  Countdown& operator=(const Countdown&) = delete;
  ~Countdown();

  // Updates the line if the remaining seconds have changed. Returns the time of the next update, or
  // std::nullopt if the countdown is disabled or retry is in a background process group.
  std::optional<Instant> redraw();

 private:
  Instant end_time_;
  TextWriter write_text_;
  bool is_enabled_;
  std::optional<std::chrono::seconds> displayed_seconds_;
};

}  // namespace retry
