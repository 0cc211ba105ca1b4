/*
 * Code that linkers add between a call and its callee: PLT entries, and veneers for distant calls.
 */
#pragma once

#include "symbols/decoder.h"

struct destination {
	uint64_t address; /* past any veneer */
	uint64_t slot; /* the GOT slot, if a PLT entry is at that address; or 0 */
};

/* Where a call of this address leads. */
struct destination follow_stubs(struct decoder *decoder, const struct binary *binary,
				uint64_t address);

/* Whether a symbol names such code, or a linker's workaround for a CPU's erratum. */
bool is_stub_name(const char *name);
