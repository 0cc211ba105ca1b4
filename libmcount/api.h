/* The probe that measures the cost of regions. The interface for programs is <ftr.h>. */
#pragma once

#pragma GCC visibility push(hidden)

/* Does the work of one region, with events that the recorder skips. */
void api_probe(void);

#pragma GCC visibility pop
