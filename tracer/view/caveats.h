/*
 * Whatever makes a selection's figures less than the whole truth, as one list of sentences that
 * every output carries. A view leaves out a kind only by naming it, so a new kind reaches them all.
 */
#pragma once

#include "analysis/diff/diff.h"
#include "output/document.h"
#include "view/labels.h"

/* In the order of the list. A set of kinds has these bits. */
enum caveat_kind {
	CAVEAT_UNUSED_SAMPLES = 1 << 0, /* a view that uses the samples leaves this out */
	CAVEAT_IDLE_RUNS = 1 << 1,
	CAVEAT_RECORDED_WITH = 1 << 2,
	CAVEAT_SHOWN_WITH = 1 << 3,
	CAVEAT_OVERHEAD = 1 << 4, /* a view that shows no times leaves this out */
	CAVEAT_AGGREGATE = 1 << 6,
	CAVEAT_JOINED_THREADS = 1 << 7,
	CAVEAT_MERGED_PATHS = 1 << 8,
	CAVEAT_SNAPSHOT = 1 << 9,
	CAVEAT_INCOMPLETE = 1 << 10,
	CAVEAT_LOST_CALLS = 1 << 11,
	CAVEAT_LOST_SAMPLES = 1 << 12,
	CAVEAT_NAMELESS_SAMPLES = 1 << 13,
	CAVEAT_RECORDER = 1 << 14, /* a warning that the recorder left in the trace */
	CAVEAT_COMPARISON = 1 << 15, /* why the two sides of a comparison may differ falsely */
	CAVEAT_OF_VIEW = 1 << 16, /* what one output adds of itself, such as what it has pruned */
	CAVEAT_COUNTED = 1 << 17, /* a budget has counted functions instead of timing them */
};

#define FILTER_CAVEATS (CAVEAT_RECORDED_WITH | CAVEAT_SHOWN_WITH)

/* A view that lists single events, and sums nothing, leaves these out. */
#define SUMMARY_CAVEATS (CAVEAT_OVERHEAD | CAVEAT_IDLE_RUNS)

/* These say that a part of the run is missing from the trace. */
#define LOSS_CAVEATS                                                                     \
	(CAVEAT_MERGED_PATHS | CAVEAT_SNAPSHOT | CAVEAT_INCOMPLETE | CAVEAT_LOST_CALLS | \
	 CAVEAT_LOST_SAMPLES | CAVEAT_RECORDER)

/* Nobody misses samples in a view of the order of calls, unless there is nothing else. */
static inline unsigned unmissed_samples(const struct selection *selection)
{
	return selection->threads.count ? CAVEAT_UNUSED_SAMPLES : 0;
}

struct caveat {
	enum caveat_kind kind;
	char *text; /* a sentence that is safe to print */
	char *note; /* its short form for the `notes` of a timeline; or NULL */
	bool is_logged; /* on stderr, beside a format that has no place for caveats */
};

typedef VECTOR(struct caveat) caveat_list;

caveat_list caveats_of(const struct selection *selection, unsigned except);
void caveats_deinit(caveat_list *caveats);

#define AUTO_CAVEATS CLEANUP(caveats_deinit) caveat_list

/*
 * Those of one side of a comparison, with the overhead of all its traces. The new side's also say
 * how the two recordings differ. A side of `compare` goes by its command, since its traces are
 * temporary.
 */
caveat_list caveats_of_side(const struct diff *diff, const struct series *side,
			    bool is_of_commands);

/* The command or the path that a side goes by. The caller frees it. */
char *side_name(const struct series *side, bool is_of_commands);

/* Appends the selection's caveats to those that a view has begun with. */
void add_caveats(caveat_list *caveats, const struct selection *selection, unsigned except);

/* Appends a CAVEAT_OF_VIEW. Its arguments need not be safe to print. */
PRINTF_LIKE(2) void add_remark(caveat_list *caveats, const char *format, ...);

/* Gives it to the heading or the notes of a text, after the lead. */
void document_caveat(struct document *document, const struct caveat *caveat, const char *lead,
		     bool is_usual);

/* Prints each as a "#" line, for an output that has no heading. */
void print_caveats(const struct selection *selection, unsigned except);

/* On stderr, after the name that the trace goes by. */
void log_caveats(const caveat_list *caveats, const char *name);
void log_caveat(const struct caveat *caveat, const char *name);
