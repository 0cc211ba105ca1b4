/* The sites of the probes in probes.S: empty functions, one for each kind of hook. */
#pragma once

#include <ftr/protocol.h>

/* The address that every probe returns to. */
extern char probe_caller[] __attribute__((visibility("hidden")));

/* Adds the sites of this kind's probe, and starts measuring with it. Safe in hooks. */
void probe_calibrate(enum ftr_site_kind kind);
