/* The parts of <ftr/synthetic.h> that the rest of the runtime uses. */
#pragma once

#include <stdbool.h>

#include <ftr/protocol.h>

#pragma GCC visibility push(hidden)

/* Tells the watcher of loads, if there is one, of the file at the address. */
void synthetic_note_load(const void *address);

/* Tells the watcher of the session's end, unless it has been told. */
void synthetic_note_end(void);

#define SYNTHETIC_TEXTS 3 /* a name, a file and a module */

struct synthetic_text {
	const char *start;
	size_t length;
};

/*
 * Copies the texts and the site to the segment. Returns the site's index, or 0 if there is no room.
 */
uint32_t synthetic_add_site(struct ftr_site *site,
			    const struct synthetic_text texts[SYNTHETIC_TEXTS]);

/* Like thread_record, but with a fast path. */
bool synthetic_record(uint32_t tag, uint32_t position);

/* Records one of a probe's events, which the recorder skips. */
void synthetic_probe_event(uint32_t tag);

#pragma GCC visibility pop
