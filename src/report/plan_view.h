#pragma once

#include "engine/delay_plan.h"
#include "report/events.h"

namespace retry {

// Writes `plan` as a table with a bar chart. The output is at most 80 columns wide.
void write_plan_table(const DelayPlan& plan, const Strategy& strategy, const TextWriter& write);

// Writes `plan` as a single-line JSON object, with one call of `write` for each delay.
void write_plan_json(const DelayPlan& plan, const Strategy& strategy, const TextWriter& write);

}  // namespace retry
