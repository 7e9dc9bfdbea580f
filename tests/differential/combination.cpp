#include "differential/combination.h"

#include <array>
#include <csignal>
#include <format>
#include <sstream>
#include <stdexcept>

namespace retry::differential {
namespace {

// `values` names the enumerators of `Enum`, in order of declaration.
template <class Enum>
Dimension make_dimension(std::string name, Enum Combination::* member,
                         std::vector<std::string> values) {
  return {std::move(name), std::move(values),
          [member](const Combination& combination) {
            return static_cast<std::size_t>(combination.*member);
          },
          [member](Combination& combination, std::size_t index) {
            combination.*member = static_cast<Enum>(index);
          }};
}

void apply_assignment(Combination& combination, const std::string& assignment) {
  for (const Dimension& dimension : get_dimensions()) {
    for (std::size_t index = 0; index < dimension.values.size(); ++index) {
      if (assignment != dimension.name + "=" + dimension.values[index]) continue;
      dimension.set_index(combination, index);
      return;
    }
  }
  throw std::invalid_argument(std::format("unknown dimension or value in '{}'", assignment));
}

}  // namespace

const std::vector<Dimension>& get_dimensions() {
  static const std::vector<Dimension> dimensions{
      make_dimension("read", &Combination::read_extent, {"nothing", "part", "all"}),
      make_dimension("chunk", &Combination::chunk_size, {"small", "large"}),
      make_dimension("size", &Combination::data_size,
                     {"4K-1", "4K", "4K+1", "64K-1", "64K", "64K+1", "1M-1", "1M", "1M+1"}),
      make_dimension("action", &Combination::action,
                     {"none", "seek-input", "seek-output", "lock-input", "set-terminal-modes"}),
      make_dimension("child", &Combination::child, {"none", "read", "write"}),
      make_dimension("input", &Combination::input,
                     {"file", "growing", "no-reopen", "no-reopen-growing", "pipe", "socket",
                      "terminal", "closed"}),
      make_dimension("fd", &Combination::input_fd, {"0", "3"}),
      make_dimension("sibling", &Combination::sibling, {"no", "yes"}),
      make_dimension("output", &Combination::output,
                     {"pipe", "file", "append", "stderr", "terminal", "full-file", "full-device",
                      "early-exit"}),
      make_dimension("signal", &Combination::signal,
                     {"none", "INT", "TERM", "HUP", "USR1", "ALRM", "WINCH", "RTMIN"}),
      make_dimension("target", &Combination::target, {"process", "group", "all"}),
      make_dimension("disposition", &Combination::disposition, {"handle", "ignore", "default"}),
      make_dimension("first-attempt", &Combination::first_attempt, {"succeeds", "fails"}),
      make_dimension("attempt-limit", &Combination::attempt_limit, {"unset", "exact"}),
  };
  return dimensions;
}

Combination parse_combination(const std::string& text) {
  Combination combination;
  std::istringstream stream(text);
  for (std::string assignment; stream >> assignment;) apply_assignment(combination, assignment);
  if (!combination.is_feasible()) {
    throw std::invalid_argument(std::format("mutually exclusive values in '{}'", text));
  }
  return combination;
}

std::string format_combination(const Combination& combination) {
  std::string text;
  for (const Dimension& dimension : get_dimensions()) {
    const std::size_t index = dimension.get_index(combination);
    if (index == dimension.get_index({})) continue;
    text += (text.empty() ? "" : " ") + dimension.name + "=" + dimension.values[index];
  }
  return text;
}

// compute_feasible_pairs() requires that each constraint involves only two dimensions.
bool Combination::is_feasible() const {
  if (signal == Signal::none) {
    if (target != SignalTarget::process || disposition != Disposition::handle) return false;
  }
  if ((action == Action::seek_input || action == Action::lock_input) && !has_file_input()) {
    return false;
  }
  if (action == Action::seek_output && output == OutputKind::append) return false;
  return !has_sibling() || input != InputKind::closed;
}

std::size_t Combination::get_byte_count() const {
  const auto index = static_cast<std::size_t>(data_size);
  return (4096UZ << (4 * (index / 3))) + index % 3 - 1;
}

int Combination::get_signal_number() const {
  const std::array numbers{0, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGALRM, SIGWINCH, SIGRTMIN};
  return numbers.at(static_cast<std::size_t>(signal));
}

}  // namespace retry::differential
