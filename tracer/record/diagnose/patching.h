/* Says what was patched, and what could not be. */
#pragma once

#include "record/recording.h"
#include "symbols/program/program.h"

void explain_plans(struct recording *recording, enum program_kind kind);
