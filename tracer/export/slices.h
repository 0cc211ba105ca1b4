/*
 * The selected calls and waits as timeline viewers want them: nested slices, a thread at a time,
 * with times from the trace's first event. Memory does not grow with their number.
 */
#pragma once

#include "export/capacity.h"
#include "export/export.h"
#include "export/task_slices.h"
#include "export/tracks.h"

/* Perfetto 47 misplaces slices once 256 are open, and a wait needs a level too. */
#define MAX_SLICE_LEVELS 254

enum category {
	CATEGORY_NONE,
	CATEGORY_LIBRARY,
	CATEGORY_PYTHON,
	CATEGORY_SYSCALL,
	CATEGORY_WAIT,
	CATEGORY_REGION,
	CATEGORY_MARK,
	CATEGORY_TASK,
	CATEGORIES
};

enum detail {
	DETAIL_ARGUMENTS,
	DETAIL_RESULT,
	DETAIL_START,
	DETAIL_END,
	DETAIL_DEEPER,
	DETAIL_TASK,
	DETAILS
};

extern const char *const category_names[CATEGORIES], *const detail_names[DETAILS];

struct slice_name {
	const char *text; /* safe to print, so valid UTF-8 */
	enum category category;
};

struct open_slice {
	uint64_t start;
	uint32_t name;
	uint32_t level; /* in its task */
	uint64_t task; /* or 0 */
};

/* The struct must not move, since its reader points into itself. */
struct slices {
	VECTOR(struct slice_name) names;
	track_list tracks;
	edge_list edges; /* the batch */
	caveat_list caveats; /* after slices_finish */

	const struct selection *selection;
	struct selection_reader reader;
	bool is_reading;
	uint64_t max_levels, deepest, now;
	VECTOR(struct open_slice) stack;
	task_tracks tasks;
	uint64_t levels_too_deep, calls_too_deep, all_calls_too_deep;
	struct {
		uint64_t start, end;
		enum pause_kind kind;
	} wait; /* held back, since the next may continue it */
	byte_buffer details;
	struct census census;
};

/* The selection must have CAP_TIMELINE and CAP_CALLS. */
void slices_init(struct slices *slices, const struct selection *selection);
void slices_deinit(struct slices *slices);

#define AUTO_SLICES CLEANUP(slices_deinit) struct slices

void slices_start_track(struct slices *slices, const struct track *track);

/* Replaces the edges. False at the track's end, or once the output is closed. */
bool slices_next(struct slices *slices);

/* Each detail is a byte for its kind, then counted text that is safe to print. */
static inline struct cursor slices_details(const struct slices *slices, const struct edge *edge)
{
	struct cursor rest = cursor_over(slices->details.items + edge->details,
					 slices->details.count - edge->details);

	return take_counted(&rest);
}

/* Lists the caveats. Warns of missing calls, and of more slices than a viewer can take. */
void slices_finish(struct slices *slices, uint64_t max_slices);
