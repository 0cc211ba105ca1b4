#include "record/stream/python_events.h"

#include <sys/param.h>

#define MAX_PAYLOAD (sizeof(struct ftr_synthetic_coroutine) + FTR_MAX_SYNTHETIC_VALUES)
/* This is more than an event's time is rounded by, and less than compiling any script takes. */
#define SCRIPT_MARGIN_NS 1000
/* A run takes a batch of its own, which fewer events are not worth. */
#define LEAST_RUN 8

static uint32_t flags_of(uint32_t manner)
{
	if (!(manner & FTR_SYNTHETIC_EXIT))
		return SYNTHETIC_ENTER | (manner & FTR_SYNTHETIC_SWITCH ? EVENT_RESUMED : 0);
	return SYNTHETIC_LEAVE |
	       (manner & (FTR_SYNTHETIC_SWITCH | FTR_SYNTHETIC_LATE) ? EVENT_INFERRED : 0) |
	       (manner & (FTR_SYNTHETIC_SWITCH | FTR_SYNTHETIC_AWAIT) ? EVENT_SUSPENDED : 0);
}

/* Within a traced machine call, the script is not where the trace begins. */
static void note_script(struct pipeline *pipeline, uint64_t time)
{
	const uint64_t ns = timebase_ns(pipeline->shared->timebase, time);

	if (!shadow_top(&pipeline->shadow))
		pipeline->thread.record.script_start = ns - MIN(ns, SCRIPT_MARGIN_NS);
}

/* Returns the trace's site, or 0. */
static inline uint32_t add_event(struct pipeline *pipeline, struct ftr_event event, uint32_t flags)
{
	const uint32_t site = actions_synthetic_site(pipeline->shared->actions,
						     event.position & FTR_SYNTHETIC_SITE_BITS);

	if (unlikely(event.position & FTR_SYNTHETIC_SCRIPT))
		note_script(pipeline, event.time);
	if (site) {
		pipeline->shadow.out.time = event.time;
		interleaver_add(&pipeline->interleaver, flags_of(event.position) | flags, site);
	}
	return site;
}

bool take_python_event(struct pipeline *pipeline, struct ftr_event event)
{
	const uint32_t leaves_stack = FTR_SYNTHETIC_EXIT | FTR_SYNTHETIC_SWITCH;

	if (!add_event(pipeline, event, 0))
		return false;
	if ((event.position & leaves_stack) == leaves_stack)
		interleaver_suspend_above(&pipeline->interleaver);
	return true;
}

bool take_python_run(struct pipeline *pipeline, struct chunk_cursor *at, uint32_t end)
{
	const struct synthetic_sites *known = &pipeline->shared->actions->symbolizer->synthetic;
	const struct ftr_event *events = at->events + at->slot;

	for (uint32_t i = 0; i < LEAST_RUN; i++)
		if (at->slot + i == end ||
		    __atomic_load_n(&events[i].tag, __ATOMIC_ACQUIRE) != FTR_TAG_SYNTHETIC ||
		    (events[i].position & ~FTR_SYNTHETIC_EXIT) >= known->sites.count)
			return false;

	const size_t taken = interleaver_take_plain(&pipeline->interleaver, events, end - at->slot,
						    known->sites.items, known->sites.count);

	at->slot += (uint32_t)taken;
	return taken;
}

/* The runtime gives all arguments, of which a spec may want only some. */
static uint64_t shown_values(const struct actions *actions, uint32_t site, bool is_exit)
{
	const uint32_t function = actions->symbolizer->site_functions.items[site];

	return is_exit ? 1 :
	       function < actions->shown_arguments.count ?
			 actions->shown_arguments.items[function] :
			 0;
}

static void put_values(byte_buffer *items, struct cursor texts, uint64_t shown, bool is_exit)
{
	for (const char *text; shown && *(text = take_string(&texts));
	     shown = shown == UINT64_MAX ? shown : shown >> 1)
		if (shown & 1)
			annotation_put(items, is_exit ? ANNOTATION_RESULT : ANNOTATION_ARGUMENT,
				       text, strlen(text));
}

bool take_python_payload(struct pipeline *pipeline, uint32_t slots, struct chunk_cursor *at)
{
	const struct ftr_event *first = &at->events[at->slot - 1];
	const size_t size = MIN((size_t)slots * FTR_PAYLOAD_PER_SLOT, MAX_PAYLOAD);
	struct ftr_synthetic_coroutine coroutine;
	char bytes[MAX_PAYLOAD];

	if (slots > at->capacity - at->slot || size < sizeof(coroutine) ||
	    first[slots].tag != FTR_TAG_SYNTHETIC)
		return false;
	at->slot += slots;
	for (size_t i = 0; i < size; i++)
		bytes[i] = ((const char *)first)[ftr_payload_place(i)];
	memcpy(&coroutine, bytes, sizeof(coroutine));

	const struct ftr_event event = first[slots];
	const bool is_exit = event.position & FTR_SYNTHETIC_EXIT;
	const uint32_t site = add_event(pipeline, event, EVENT_ANNOTATED);

	if (!site)
		return false;

	byte_buffer *items = &pipeline->shadow.out.batch->annotations;
	const size_t start = begin_counted(items);

	if (coroutine.own)
		annotation_put_coroutine(items,
					 coroutines_enter(&pipeline->coroutines, coroutine,
							  event.position & (FTR_SYNTHETIC_AWAIT |
									    FTR_SYNTHETIC_SWITCH),
							  &pipeline->shared->last_task));
	else if (!is_exit && event.position & FTR_SYNTHETIC_AWAIT)
		annotation_put_coroutine(items, (struct coroutine_entry){ .is_resumption = true });
	put_values(items, cursor_over(bytes + sizeof(coroutine), size - sizeof(coroutine)),
		   shown_values(pipeline->shared->actions, site, is_exit), is_exit);
	end_counted(items, start);
	return true;
}
