/* Says why a trace is empty or thin, on stderr and in the trace. */
#pragma once

#include "record/recording.h"
#include "symbols/program/program.h"

/* After the streams have ended. */
void diagnose(struct recording *recording, const char *program, enum program_kind kind);
