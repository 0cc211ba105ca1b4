/* The ELF files that a trace names, as they are on disk now. Each is opened when first needed. */
#pragma once

#include "symbols/disassembler.h"
#include "symbols/scopes.h"
#include "trace/trace.h"

struct image {
	const struct trace_module *module;
	struct binary *binary; /* NULL if the file cannot be used; the rest is then empty */
	char *obstacle; /* why the file cannot be used, in a sentence that names it */
	struct symtab symtab;
	struct scopes scopes;
	struct disassembler *disassembler;
	/* For call_locations.h: the addresses of jumps, by their function and where they lead. */
	KEYED_VECTOR(address_list) jumps;
	struct map jumps_listed; /* by the address of the function */
};

/* The images must not outlive their trace. */
struct images {
	const struct trace *trace;
	struct image **by_module;
};

void images_init(struct images *images, const struct trace *trace);
void images_deinit(struct images *images);

/*
 * Opens the module's file if need be, and prints nothing. A file is used only if it has the
 * recorded build id. Where none was recorded, the file must have none either, be older than the
 * run's end, and have the trace's functions where they were.
 */
struct image *image_of(struct images *images, uint64_t module);
