#include "record/pipeline/interleaver.h"

#include <sys/param.h>

#include "base/error.h"

/* Flags that carry synthetic events through the shadow's batches. They go no further. */
#define REGION_BEGIN (1U << 28)
#define REGION_END (1U << 29)
#define SYNTHETIC_ENTER (1U << 30)
#define SYNTHETIC_LEAVE (1U << 31)

/* These keep time and output linear when a program leaves its calls unbalanced. */
#define DEEPEST_SEARCH 4096
#define MAX_RESUMPTIONS 16
#define MAX_REGION_RESUMPTIONS 64

#define HOST_UNKNOWN UINT32_MAX

void interleaver_deinit(struct interleaver *interleaver)
{
	vector_deinit(&interleaver->open);
	vector_deinit(&interleaver->waiting);
	vector_deinit(&interleaver->displaced);
	vector_deinit(&interleaver->held);
	vector_deinit(&interleaver->annotations);
}

static void open_call(struct interleaver *interleaver, struct synthetic_frame call, uint32_t flags)
{
	call.host = interleaver->depth;
	vector_push(&interleaver->open, call);
	shadow_emit(&interleaver->output, call.site, flags);
}

static void close_call(struct interleaver *interleaver, uint32_t flags)
{
	struct synthetic_frame call = interleaver->open.items[--interleaver->open.count];

	shadow_emit(&interleaver->output, 0, call.is_left ? call.exit_flags : flags);
}

static bool has_guest(const struct interleaver *interleaver)
{
	return interleaver->open.count &&
	       vector_last(&interleaver->open).host == interleaver->depth;
}

static void open_waiting(struct interleaver *interleaver)
{
	vector_each(call, &interleaver->waiting)
		open_call(interleaver, *call, 0);
	interleaver->waiting.count = 0;
}

/* Outputs the exits and entries that were put off until this depth. */
static void catch_up(struct interleaver *interleaver)
{
	while (has_guest(interleaver) && vector_last(&interleaver->open).is_left)
		close_call(interleaver, 0);
	if (interleaver->waiting.count && interleaver->waiting.items[0].host >= interleaver->depth)
		open_waiting(interleaver);
}

static void resume_displaced(struct interleaver *interleaver)
{
	while (interleaver->displaced.count &&
	       vector_last(&interleaver->displaced).host <= interleaver->depth)
		open_call(interleaver, interleaver->displaced.items[--interleaver->displaced.count],
			  EVENT_RESUMED);
}

static bool may_resume(struct synthetic_frame *call)
{
	return call->resumptions++ < (call->is_region ? MAX_REGION_RESUMPTIONS : MAX_RESUMPTIONS);
}

/* Before their host's exit, which has the flags. */
static void evict_guests(struct interleaver *interleaver, uint32_t flags)
{
	/* What jumps over a host's end jumps over its regions' too. */
	const bool has_jumped = flags & EVENT_INFERRED;

	flags &= EVENT_SUSPENDED | EVENT_UNFINISHED;
	while (has_guest(interleaver)) {
		struct synthetic_frame call = vector_last(&interleaver->open);
		bool goes_on = !call.is_left && !flags && !(call.is_region && has_jumped) &&
			       may_resume(&call);

		close_call(interleaver, EVENT_INFERRED | (goes_on ? EVENT_SUSPENDED : flags));
		call.host = 0;
		if (goes_on)
			vector_push(&interleaver->displaced, call);
	}
}

/* The innermost call that has not been left, of the site unless that is 0; or NULL. */
static struct synthetic_frame *find_open(struct interleaver *interleaver, uint32_t site)
{
	for (size_t i = interleaver->open.count; i && interleaver->open.count - i < DEEPEST_SEARCH;
	     i--) {
		struct synthetic_frame *call = &interleaver->open.items[i - 1];

		if (!call->is_left && (!site || call->site == site))
			return call;
	}
	return NULL;
}

/* The least depth from the entry until a synthetic call ends. Inferred exits come late, and
 * mislead. */
static uint32_t find_host(struct interleaver *interleaver, const struct event *entry, bool is_final)
{
	const struct synthetic_frame *parent = interleaver->waiting.count ?
						       &vector_last(&interleaver->waiting) :
						       find_open(interleaver, 0);
	const struct event *event = entry + 1,
			   *end = interleaver->held.items + interleaver->held.count;
	uint32_t floor = parent ? parent->host : 0, depth = interleaver->depth, least = depth;

	for (; least > floor && event - entry <= HOST_LOOKAHEAD; event++) {
		if (event == end)
			return is_final ? least : HOST_UNKNOWN;
		if (event->flags & (SYNTHETIC_LEAVE | EVENT_INFERRED))
			break;
		if (!(event->flags & (SYNTHETIC_ENTER | REGION_BEGIN | REGION_END | EVENT_PAUSE)))
			depth += event->site ? 1 : -1;
		least = MIN(least, depth);
	}
	return least;
}

/* Returns the call; or NULL, having shown the end of one that began elsewhere. */
static struct synthetic_frame *leave_call(struct interleaver *interleaver, uint32_t site)
{
	struct synthetic_frame *call = find_open(interleaver, site);

	if (call) {
		call->is_left = true;
	} else {
		shadow_emit(&interleaver->output, site, EVENT_RESUMED);
		shadow_emit(&interleaver->output, 0, 0);
	}
	return call;
}

static void leave_by_inference(struct synthetic_frame *call)
{
	call->exit_flags |= call->is_left ? 0 : EVENT_INFERRED;
	call->is_left = true;
}

static void take_leave(struct interleaver *interleaver, uint32_t site)
{
	open_waiting(interleaver);

	const struct synthetic_frame *call = leave_call(interleaver, site);

	for (size_t i = interleaver->open.count; call && &interleaver->open.items[--i] != call;) {
		struct synthetic_frame *inner = &interleaver->open.items[i];

		if (inner->is_region && !inner->is_left && may_resume(inner)) {
			vector_push(&interleaver->displaced, *inner);
			vector_last(&interleaver->displaced).host = call->host;
			inner->exit_flags = EVENT_SUSPENDED;
		}
		leave_by_inference(inner);
	}
}

/* The calls within it go on, and so do their own regions. */
static void end_region(struct interleaver *interleaver, uint32_t site)
{
	struct synthetic_frame *region = leave_call(interleaver, site);

	for (struct synthetic_frame *inner = region;
	     region && inner++ < &vector_last(&interleaver->open) && inner->is_region &&
	     inner->host == region->host;)
		leave_by_inference(inner);
}

static void pass_on(struct interleaver *interleaver, const struct event *event,
		    struct cursor *annotations)
{
	shadow_emit(&interleaver->output, event->site, event->flags);
	if (event->flags & EVENT_ANNOTATED) {
		struct cursor items = take_counted(annotations);

		put_counted(&interleaver->output.context->annotations, items.at,
			    cursor_left(&items));
	}
}

/* False if it must wait for more events. */
static bool take_event(struct interleaver *interleaver, const struct event *event,
		       struct cursor *annotations, bool is_final)
{
	bool is_exit = !event->site && !(event->flags & EVENT_PAUSE);

	/* Once for a whole run of exits; but a region must lose none of its time. */
	if (!is_exit ||
	    (interleaver->displaced.count && vector_last(&interleaver->displaced).is_region))
		resume_displaced(interleaver);
	interleaver->output.time = event->time;
	if (event->flags & SYNTHETIC_ENTER) {
		struct synthetic_frame call = { event->site,
						.host = find_host(interleaver, event, is_final) };

		if (call.host == HOST_UNKNOWN)
			return false;
		vector_push(&interleaver->waiting, call);
	} else if (event->flags & SYNTHETIC_LEAVE) {
		take_leave(interleaver, event->site);
	} else if (event->flags & REGION_BEGIN) {
		open_call(interleaver, (struct synthetic_frame){ event->site, .is_region = true },
			  0);
	} else if (event->flags & REGION_END) {
		end_region(interleaver, event->site);
	} else {
		if (is_exit)
			evict_guests(interleaver, event->flags);
		pass_on(interleaver, event, annotations);
		if (!(event->flags & EVENT_PAUSE))
			interleaver->depth += is_exit ? -1 : 1;
	}
	catch_up(interleaver);
	return true;
}

static void take_held(struct interleaver *interleaver, bool is_final)
{
	struct cursor annotations =
		cursor_over(interleaver->annotations.items, interleaver->annotations.count);
	size_t taken = 0;

	while (taken < interleaver->held.count &&
	       take_event(interleaver, &interleaver->held.items[taken], &annotations, is_final))
		taken++;
	shadow_flush(&interleaver->output);
	if ((interleaver->held.count -= taken))
		memmove(interleaver->held.items, interleaver->held.items + taken,
			interleaver->held.count * sizeof(struct event));
	if ((interleaver->annotations.count = cursor_left(&annotations)))
		memmove(interleaver->annotations.items, annotations.at,
			interleaver->annotations.count);
}

/* An event_sink. The batch's room is used again for the output. */
static void take_batch(void *argument, struct event *events, size_t count)
{
	struct interleaver *interleaver = argument;
	struct shadow_context *context = interleaver->output.context;

	vector_reserve(&interleaver->held, count);
	memcpy(interleaver->held.items + interleaver->held.count, events, count * sizeof(*events));
	interleaver->held.count += count;
	if (context->annotations.count)
		put_bytes(&interleaver->annotations, context->annotations.items,
			  context->annotations.count);
	context->event_count = context->annotations.count = 0;
	take_held(interleaver, false);
}

static bool is_output(const struct frame *frame)
{
	return frame->site && !(frame->key & KEY_SILENT);
}

static void step_in(struct interleaver *interleaver, struct shadow *shadow)
{
	if (likely(interleaver->output.sink))
		return;
	shadow_flush(shadow);
	interleaver->output = (struct shadow){ .context = shadow->context,
					       .sink = shadow->sink,
					       .sink_argument = shadow->sink_argument,
					       .time = shadow->time };
	shadow->sink = take_batch;
	shadow->sink_argument = interleaver;
	vector_each(frame, &shadow->frames)
		interleaver->depth += is_output(frame);
}

void interleaver_enter(struct interleaver *interleaver, struct shadow *shadow, uint32_t site)
{
	step_in(interleaver, shadow);
	shadow_emit(shadow, site, SYNTHETIC_ENTER);
}

void interleaver_leave(struct interleaver *interleaver, struct shadow *shadow, uint32_t site)
{
	step_in(interleaver, shadow);
	shadow_emit(shadow, site, SYNTHETIC_LEAVE);
}

void interleaver_begin_region(struct interleaver *interleaver, struct shadow *shadow, uint32_t site)
{
	step_in(interleaver, shadow);
	shadow_emit(shadow, site, REGION_BEGIN);
}

void interleaver_end_region(struct interleaver *interleaver, struct shadow *shadow, uint32_t site)
{
	step_in(interleaver, shadow);
	shadow_emit(shadow, site, REGION_END);
}

void interleaver_settle(struct interleaver *interleaver, struct shadow *shadow)
{
	if (!interleaver->output.sink)
		return;
	shadow_flush(shadow);
	take_held(interleaver, true);
	resume_displaced(interleaver);
	shadow_flush(&interleaver->output);
}

void interleaver_inherit(struct interleaver *interleaver, struct shadow *shadow,
			 const struct shadow *parent, const synthetic_stack *synthetic)
{
	if (synthetic->count)
		step_in(interleaver, shadow);
	for (size_t i = synthetic->count; i--;)
		if (!synthetic->items[i].is_left)
			vector_push(&interleaver->displaced, synthetic->items[i]);
	shadow_inherit(shadow, parent);
	interleaver_settle(interleaver, shadow);
}

void interleaver_unwind(struct interleaver *interleaver, struct shadow *shadow)
{
	interleaver_settle(interleaver, shadow);
	shadow_unwind(shadow);
	if (!interleaver->output.sink)
		return;
	shadow_flush(shadow);
	interleaver->output.time = shadow->time;
	evict_guests(interleaver, EVENT_UNFINISHED);
	shadow_flush(&interleaver->output);
}

size_t interleaver_stack(struct interleaver *interleaver, struct shadow *shadow, uint64_t *sites,
			 size_t most)
{
	interleaver_settle(interleaver, shadow);

	size_t count = 0, synthetic = interleaver->open.count, frame = shadow_top(shadow);
	uint32_t depth = interleaver->depth;

	while (synthetic || frame) {
		uint32_t site = 0;

		if (synthetic && interleaver->open.items[synthetic - 1].host >= depth) {
			synthetic--;
			site = interleaver->open.items[synthetic].is_left ?
				       0 :
				       interleaver->open.items[synthetic].site;
		} else if (is_output(&shadow->frames.items[frame--])) {
			site = shadow_site(shadow, frame + 1)->output;
			depth--;
		}
		if (site && count++ < most)
			sites[count - 1] = site;
	}
	return count;
}
