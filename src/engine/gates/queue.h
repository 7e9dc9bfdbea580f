#pragma once

#include <algorithm>
#include <cassert>

#include "engine/gates/gate.h"

namespace retry {

// Enforces --concurrency and --rate in order of arrival. A run first waits for a free slot and then
// reserves the next free start time.
class QueueGate : public Gate {
 public:
  void handle_request(const GateContext& context) const override {
    if (context.request.has_operation<operation::Renew>() &&
        context.gate_state.queue_status == QueueStatus::running) {
      // The store may have lost the entry, or been unavailable when the attempt started.
      if (QueueEntry* entry = find_or_add_own_entry(context)) entry->state = State::running;
    }
    // An entry is left over if the store was unavailable when the attempt ended.
    if (context.gate_state.queue_status == QueueStatus::none) remove_own_entry(context);
    if (QueueEntry* entry = find_own_entry(context))
      entry->lease_expiry = compute_lease_expiry(context);
    std::erase_if(context.scope_state.queue.entries,
                  [&](const QueueEntry& entry) { return is_stale(context, entry); });
    assign_free_slots(context);
  }

  std::optional<Denial> check_admission(const GateContext& context,
                                        const operation::Admit&) const override {
    if (!context.config.concurrency && !context.config.start_interval) return std::nullopt;
    const Millis min_start_delay = compute_next_start_time(context) - context.scope_state.age;
    if (min_start_delay > Millis{} &&
        min_start_delay >= context.request.wait_limits.time_to_deadline.value_or(kUnlimited)) {
      return Postpone{min_start_delay, Wait::Cause::rate};
    }
    if (!context.config.is_shared) return std::nullopt;

    context.gate_state.queue_status =
        std::max(context.gate_state.queue_status, QueueStatus::waiting);
    const QueueEntry* own_entry = find_or_add_own_entry(context);
    if (own_entry == nullptr) return Postpone{kLeaseRenewalInterval, Wait::Cause::queue};
    assign_free_slots(context);
    const auto count_entries_ahead = [&](auto predicate) {
      const QueueEntry* first_entry = context.scope_state.queue.entries.data();
      return static_cast<double>(std::count_if(first_entry, own_entry, predicate));
    };
    if (needs_slot(*own_entry)) {
      context.gate_state.queue_status = QueueStatus::waiting;
      return Postpone{compute_poll_delay(context, count_entries_ahead(needs_slot)),
                      Wait::Cause::queue};
    }
    // Reserve a start time only if all preceding runs could also do so, which prevents starvation.
    const Millis start_delay = min_start_delay + context.config.start_interval.value_or(Millis{}) *
                                                     count_entries_ahead(needs_reservation);
    if (start_delay <= kReservationHorizon) return std::nullopt;
    return Postpone{std::clamp(start_delay - kReservationHorizon, Millis{1}, kLeaseRenewalInterval),
                    Wait::Cause::queue, start_delay};
  }

  void handle_start(const GateContext& context) const override {
    if (const auto start_interval = context.config.start_interval) {
      const Millis start_time = compute_next_start_time(context);
      context.scope_state.queue.last_start_time = start_time;
      context.scope_state.queue.start_interval = *start_interval;
      context.response.start_delay = start_time - context.scope_state.age;
    }
    if (!context.config.concurrency) {
      handle_leave(context);
      return;
    }
    if (QueueEntry* entry = find_own_entry(context)) entry->state = State::running;
    context.gate_state.queue_status = QueueStatus::running;
  }

  void handle_success(const GateContext& context, const operation::Success&) const override {
    handle_leave(context);
  }
  void handle_failure(const GateContext& context, const operation::Failure&) const override {
    handle_leave(context);
  }

  void handle_leave(const GateContext& context) const override {
    context.gate_state.queue_status = QueueStatus::none;
    if (remove_own_entry(context)) assign_free_slots(context);
  }

 private:
  using State = QueueEntry::State;
  using QueueStatus = RunGateState::QueueStatus;

  // The interval at which the first waiting run checks whether a slot holder on its host was
  // killed.
  static constexpr Millis kLivenessPollInterval{100};

  static bool needs_slot(const QueueEntry& entry) {
    return entry.state == State::waiting && entry.concurrency > 0;
  }
  static bool needs_reservation(const QueueEntry& entry) {
    return entry.state != State::running && !needs_slot(entry);
  }
  static bool holds_slot(const QueueEntry& entry) { return entry.state != State::waiting; }

  // Rounds down to seconds, so that frequent polling does not modify the scope state each time.
  static std::chrono::seconds compute_lease_expiry(const GateContext& context) {
    return std::chrono::floor<std::chrono::seconds>(context.scope_state.age + kLeaseDuration);
  }

  static QueueEntry* find_own_entry(const GateContext& context) {
    auto& entries = context.scope_state.queue.entries;
    const auto found = std::ranges::find(entries, context.request.run_id, &QueueEntry::run_id);
    return found != entries.end() ? &*found : nullptr;
  }

  // Returns true if the requesting run had an entry.
  static bool remove_own_entry(const GateContext& context) {
    const auto is_own = [&](const QueueEntry& entry) {
      return entry.run_id == context.request.run_id;
    };
    return std::erase_if(context.scope_state.queue.entries, is_own) > 0;
  }

  // Returns nullptr if the run has no entry and the queue is full.
  static QueueEntry* find_or_add_own_entry(const GateContext& context) {
    if (QueueEntry* entry = find_own_entry(context)) return entry;
    auto& entries = context.scope_state.queue.entries;
    if (entries.size() >= kMaxQueueLength) return nullptr;
    return &entries.emplace_back(QueueEntry{context.request.run_id, compute_lease_expiry(context),
                                            context.config.concurrency.value_or(0)});
  }

  // Returns true if the process of `entry` has exited or its lease has expired. A suspended run
  // that is known to be alive retains the slot of its running attempt despite an expired lease.
  static bool is_stale(const GateContext& context, const QueueEntry& entry) {
    const bool is_expired = context.scope_state.age >= entry.lease_expiry;
    if (!is_expired && !holds_slot(entry)) return false;
    const Liveness liveness = get_liveness(context, entry);
    return liveness == Liveness::dead ||
           (is_expired && (liveness != Liveness::alive || entry.state != State::running));
  }

  static Liveness get_liveness(const GateContext& context, const QueueEntry& entry) {
    return context.check_liveness && entry.run_id != context.request.run_id
               ? context.check_liveness(entry.run_id)
               : Liveness::unknown;
  }

  // Assigns the free slots to the waiting runs in order of arrival, and notifies those runs.
  static void assign_free_slots(const GateContext& context) {
    auto& entries = context.scope_state.queue.entries;
    auto used_slot_count = static_cast<std::uint64_t>(std::ranges::count_if(entries, holds_slot));
    bool has_advanced = false;
    for (auto entry = entries.begin();
         (entry = std::find_if(entry, entries.end(), needs_slot)) != entries.end();) {
      if (used_slot_count >= entry->concurrency) {
        // This run is now first in the queue and must shorten its poll interval.
        if (has_advanced && context.check_liveness) notify_run(context, *entry);
        return;
      }
      if (get_liveness(context, *entry) == Liveness::dead) {
        entry = entries.erase(entry);
        continue;
      }
      entry->state = State::notified;
      notify_run(context, *entry);
      ++used_slot_count;
      has_advanced = true;
    }
  }

  static void notify_run(const GateContext& context, const QueueEntry& entry) {
    if (entry.run_id != context.request.run_id)
      context.response.runs_to_wake.push_back(entry.run_id);
  }

  // Returns the delay until a waiting run's next request. A slot holder that exits normally
  // notifies the next run, but one that is killed can be detected only by polling.
  static Millis compute_poll_delay(const GateContext& context, double preceding_run_count) {
    if (context.check_liveness)
      return std::min(kLeaseRenewalInterval, kLivenessPollInterval * (preceding_run_count + 1));
    if (preceding_run_count > 0) return kLeaseRenewalInterval;
    assert(!context.scope_state.queue.entries.empty());
    const Millis earliest_expiry =
        std::ranges::min(context.scope_state.queue.entries, {}, &QueueEntry::lease_expiry)
            .lease_expiry;
    return std::clamp(earliest_expiry - context.scope_state.age, kLivenessPollInterval,
                      kLeaseRenewalInterval);
  }

  static Millis compute_next_start_time(const GateContext& context) {
    const auto last_start_time = context.scope_state.queue.last_start_time;
    const auto start_interval = context.config.start_interval;
    return last_start_time && start_interval
               ? std::max(context.scope_state.age, *last_start_time + *start_interval)
               : context.scope_state.age;
  }
};

}  // namespace retry
