/* Says what was patched, and what could not be. */
#pragma once

#include "record/core/notes.h"
#include "record/symbolize/plans.h"
#include "symbols/program/program.h"

void explain_plans(struct notes *notes, struct plans *plans, enum program_kind kind);
