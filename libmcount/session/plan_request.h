/*
 * Gets a file's plan from the recorder. The index is the file's in ftr_shared.modules, and may be
 * 0. Safe in hooks.
 */
#pragma once

#include <stdbool.h>

#include <ftr/plan.h>
#include <ftr/protocol.h>

/* Lets the recorder begin on the plan, without waiting for it. */
void plan_request(uint32_t index);

/* Waits for the plan. Returns NULL if the file has none. */
const struct ftr_plan *plan_await(uint32_t index);

/* Whether the function at one of the file's own addresses records its calls itself. */
bool plan_has_hooked(const struct ftr_plan *plan, uint64_t address);

/* Tells the recorder that the plan was not applied in full. */
void plan_report(uint32_t index, enum ftr_plan_failure failure);
