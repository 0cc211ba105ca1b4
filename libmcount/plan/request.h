/* Getting a loaded file's plan from the recorder. For one thread at a time. */
#pragma once

#include <ftr/plan.h>

#include "image.h"

/* Lets the recorder begin, without waiting for it. */
void plan_request(const struct image *image);

/* NULL if the file has none. The runtime and the loader never have. */
const struct ftr_plan *plan_await(const struct image *image);

/* Whether the function at one of the file's own addresses records its calls itself. */
bool plan_has_hooked(const struct ftr_plan *plan, uint64_t address);

/* Tells the recorder that the plan was not applied in full. */
void plan_report(const struct image *image, enum ftr_plan_failure failure);
