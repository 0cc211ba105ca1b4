/* Says what was patched, and what could not be. */
#pragma once

#include "record/recording.h"

void explain_plans(struct recording *recording);
