/* Warnings that also go in the trace, so that its readers see them. */
#pragma once

#include "base/error.h"
#include "record/recording.h"

#define MAX_WARNINGS_OF_A_KIND 5

PRINTF_LIKE(2) void note(struct recording *recording, const char *format, ...);
