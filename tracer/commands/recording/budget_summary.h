/* What record and live say of a recording that had a budget. */
#pragma once

#include "record/recorder.h"

/* Says which steps were taken, and warns if the budget was not kept. Nothing if there is none. */
void summarise_budget(const struct record_request *request);
