/* The ELF files that a trace names, as they are on disk now. Each is opened when first needed. */
#pragma once

#include "symbols/disassembler.h"
#include "symbols/scopes.h"
#include "trace/trace.h"

struct image {
	const struct trace_module *module;
	struct binary *binary; /* NULL if it cannot be used, and then the rest is empty */
	char *obstacle; /* why not, in a sentence that names it */
	struct symtab symtab;
	struct scopes scopes;
	struct disassembler *disassembler;
};

/* It must not outlive its trace. */
struct images {
	const struct trace *trace;
	struct image **by_module;
};

void images_init(struct images *images, const struct trace *trace);
void images_deinit(struct images *images);

/*
 * Says nothing. A file is used only if it has the recorded build id; or, where none was recorded,
 * if it has none, is older than the run's end and has the trace's functions where they were.
 */
struct image *image_of(struct images *images, uint64_t module);
