/* The part of a trace that a command looks at, with the names to show it by. */
#pragma once

#include "analysis/filter.h"
#include "analysis/names.h"
#include "trace/reader.h"

typedef VECTOR(uint64_t) tid_list;

struct selection {
	struct trace *trace;
	struct names names;
	VECTOR(uint32_t) threads; /* those that have events */
	uint32_t depth; /* the time of deeper calls counts as their callers' own */
	bool *hidden; /* by site; NULL if none is */
};

/* Takes over the trace. No tids means all; an absent one fails. Needs deinit either way. */
bool selection_init(struct selection *selection, struct trace *trace, const tid_list *tids,
		    uint32_t depth, enum demangling style);
void selection_deinit(struct selection *selection);

void selection_hide_library_calls(struct selection *selection);

/* Reads the selected calls of one thread. */
struct selection_reader {
	const struct selection *selection;
	struct reader reader;
	struct filter filter;
};

void selection_reader_init(struct selection_reader *reader, const struct selection *selection,
			   uint32_t thread);
void selection_reader_deinit(struct selection_reader *reader);

/* Like reader_next. */
size_t selection_read_sites(struct selection_reader *reader, struct event events[EVENT_BATCH]);

/*
 * The same, but each entry's site is replaced by its routine, which is never 0. In a pass of their
 * own the look-ups overlap, instead of each holding up the work that depends on it.
 */
size_t selection_read(struct selection_reader *reader, struct event events[EVENT_BATCH]);
