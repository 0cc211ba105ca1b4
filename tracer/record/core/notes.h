/* Warnings that go to stderr and into the trace, so that its readers see them too. */
#pragma once

#include "base/error.h"
#include "trace/writer.h"

#define MAX_WARNINGS_OF_A_KIND 5
#define MAX_RUNTIME_WARNINGS 32

/* Zero but for the writer to begin with. */
struct notes {
	struct trace_writer *writer;
	size_t runtime_warnings;
	uint64_t hashes[MAX_RUNTIME_WARNINGS]; /* of the runtime's warnings so far */
};

PRINTF_LIKE(2) void note(struct notes *notes, const char *format, ...);

/* Passes on a warning from the runtime, once however many processes give it. */
void note_from_runtime(struct notes *notes, const char *text);
