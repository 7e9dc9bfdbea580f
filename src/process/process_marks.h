#pragma once

#include <cstdint>

namespace retry {

enum class CommandKind { attempt, hook };

// Allocates the marks that identify the descendants of a command. A mark is stored as the command's
// RLIMIT_LOCKS, which every descendant inherits and Linux does not enforce.
//
// A mark consists of a tag and three bit fields. A nested retry uses the next unused field, so the
// outer retry still recognizes the marks that the nested one allocates.
class ProcessMarks {
 public:
  // `inherited_limit` is retry's own RLIMIT_LOCKS. `random_value` selects the first field value.
  ProcessMarks(std::uint64_t inherited_limit, std::uint64_t random_value)
      : first_value_(random_value % kMaxFieldValue) {
    if (inherited_limit >> kTagShift == kTag >> kTagShift) prefix_ = inherited_limit;
    while (field_shift_ > 0 && get_field(prefix_) != 0) field_shift_ -= kFieldBits;
    prefix_ &= ~(kMaxFieldValue << field_shift_);
  }

  // Returns a new mark. Field values ascend from `first_value_` for attempts, and descend for
  // hooks.
  std::uint64_t allocate_mark(CommandKind kind) {
    const std::uint64_t sequence_number = kind == CommandKind::hook
                                              ? kMaxFieldValue - 1 - hook_count_++ % kMaxFieldValue
                                              : attempt_count_++;
    return prefix_ | ((first_value_ + sequence_number) % kMaxFieldValue + 1) << field_shift_;
  }

  // Returns true if `limit` is `mark`, or a mark that a nested retry derived from it.
  bool is_derived_from(std::uint64_t limit, std::uint64_t mark) const {
    return limit >> field_shift_ == mark >> field_shift_;
  }
  // Returns true if `limit` is derived from a mark that this object allocated for an attempt.
  bool is_attempt_mark(std::uint64_t limit) const {
    return is_own_mark(limit) && get_sequence_number(limit) < attempt_count_;
  }
  // Returns true if `limit` is derived from a mark that this object allocated for a hook.
  bool is_hook_mark(std::uint64_t limit) const {
    return is_own_mark(limit) && kMaxFieldValue - 1 - get_sequence_number(limit) < hook_count_;
  }

 private:
  static constexpr unsigned kFieldBits = 20;
  static constexpr unsigned kTagShift = 3 * kFieldBits;
  static constexpr std::uint64_t kTag = std::uint64_t{5} << kTagShift;
  // The value 0 denotes an unused field.
  static constexpr std::uint64_t kMaxFieldValue = (std::uint64_t{1} << kFieldBits) - 1;

  std::uint64_t get_field(std::uint64_t limit) const {
    return limit >> field_shift_ & kMaxFieldValue;
  }
  std::uint64_t get_sequence_number(std::uint64_t limit) const {
    return (get_field(limit) - 1 + kMaxFieldValue - first_value_) % kMaxFieldValue;
  }
  bool is_own_mark(std::uint64_t limit) const {
    return (limit ^ prefix_) >> (field_shift_ + kFieldBits) == 0 && get_field(limit) != 0;
  }

  std::uint64_t prefix_ = kTag;
  unsigned field_shift_ = 2 * kFieldBits;
  std::uint64_t first_value_;
  std::uint64_t attempt_count_ = 0;
  std::uint64_t hook_count_ = 0;
};

}  // namespace retry
