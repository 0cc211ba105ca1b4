#include "record/pipeline/interleaver.h"

#include <sys/param.h>

#include "base/error.h"

/* Flags that carry named events through the shadow's batches. They go no further. */
#define REGION_BEGIN (1U << 28)
#define REGION_END (1U << 29)
#define NAMED_ENTER (1U << 30)
#define NAMED_LEAVE (1U << 31)

/* These keep time and output linear when a program leaves its calls unbalanced. */
#define DEEPEST_SEARCH 4096
#define MAX_RESUMPTIONS 16
#define MAX_REGION_RESUMPTIONS 64

#define HOST_UNKNOWN UINT32_MAX

void weave_deinit(struct weave *weave)
{
	vector_deinit(&weave->open);
	vector_deinit(&weave->waiting);
	vector_deinit(&weave->displaced);
	vector_deinit(&weave->held);
	vector_deinit(&weave->annotations);
}

static void open_call(struct weave *weave, struct woven_call call, uint32_t flags)
{
	call.host = weave->depth;
	vector_push(&weave->open, call);
	shadow_emit(&weave->output, call.site, flags);
}

static void close_call(struct weave *weave, uint32_t flags)
{
	struct woven_call call = weave->open.items[--weave->open.count];

	shadow_emit(&weave->output, 0, call.is_left ? call.exit_flags : flags);
}

static bool has_guest(const struct weave *weave)
{
	return weave->open.count && vector_last(&weave->open).host == weave->depth;
}

static void open_waiting(struct weave *weave)
{
	vector_each(call, &weave->waiting)
		open_call(weave, *call, 0);
	weave->waiting.count = 0;
}

/* Outputs the exits and entries that were put off until this depth. */
static void catch_up(struct weave *weave)
{
	while (has_guest(weave) && vector_last(&weave->open).is_left)
		close_call(weave, 0);
	if (weave->waiting.count && weave->waiting.items[0].host >= weave->depth)
		open_waiting(weave);
}

static void resume_displaced(struct weave *weave)
{
	while (weave->displaced.count && vector_last(&weave->displaced).host <= weave->depth)
		open_call(weave, weave->displaced.items[--weave->displaced.count], EVENT_RESUMED);
}

static bool may_resume(struct woven_call *call)
{
	return call->resumptions++ < (call->is_region ? MAX_REGION_RESUMPTIONS : MAX_RESUMPTIONS);
}

/* Before their host's exit, which has the flags. */
static void evict_guests(struct weave *weave, uint32_t flags)
{
	/* What jumps over a host's end jumps over its regions' too. */
	const bool has_jumped = flags & EVENT_INFERRED;

	flags &= EVENT_SUSPENDED | EVENT_UNFINISHED;
	while (has_guest(weave)) {
		struct woven_call call = vector_last(&weave->open);
		bool goes_on = !call.is_left && !flags && !(call.is_region && has_jumped) &&
			       may_resume(&call);

		close_call(weave, EVENT_INFERRED | (goes_on ? EVENT_SUSPENDED : flags));
		call.host = 0;
		if (goes_on)
			vector_push(&weave->displaced, call);
	}
}

/* The innermost call that has not been left, of the site unless that is 0; or NULL. */
static struct woven_call *find_open(struct weave *weave, uint32_t site)
{
	for (size_t i = weave->open.count; i && weave->open.count - i < DEEPEST_SEARCH; i--) {
		struct woven_call *call = &weave->open.items[i - 1];

		if (!call->is_left && (!site || call->site == site))
			return call;
	}
	return NULL;
}

/* The least depth from the entry until a named call ends. Inferred exits come late, and mislead. */
static uint32_t find_host(struct weave *weave, const struct event *entry, bool is_final)
{
	const struct woven_call *parent =
		weave->waiting.count ? &vector_last(&weave->waiting) : find_open(weave, 0);
	const struct event *event = entry + 1, *end = weave->held.items + weave->held.count;
	uint32_t floor = parent ? parent->host : 0, depth = weave->depth, least = depth;

	for (; least > floor && event - entry <= WEAVE_LOOKAHEAD; event++) {
		if (event == end)
			return is_final ? least : HOST_UNKNOWN;
		if (event->flags & (NAMED_LEAVE | EVENT_INFERRED))
			break;
		if (!(event->flags & (NAMED_ENTER | REGION_BEGIN | REGION_END | EVENT_PAUSE)))
			depth += event->site ? 1 : -1;
		least = MIN(least, depth);
	}
	return least;
}

/* Returns the call; or NULL, having shown the end of one that began elsewhere. */
static struct woven_call *leave_call(struct weave *weave, uint32_t site)
{
	struct woven_call *call = find_open(weave, site);

	if (call) {
		call->is_left = true;
	} else {
		shadow_emit(&weave->output, site, EVENT_RESUMED);
		shadow_emit(&weave->output, 0, 0);
	}
	return call;
}

static void leave_by_inference(struct woven_call *call)
{
	call->exit_flags |= call->is_left ? 0 : EVENT_INFERRED;
	call->is_left = true;
}

static void take_leave(struct weave *weave, uint32_t site)
{
	open_waiting(weave);

	const struct woven_call *call = leave_call(weave, site);

	for (size_t i = weave->open.count; call && &weave->open.items[--i] != call;) {
		struct woven_call *inner = &weave->open.items[i];

		if (inner->is_region && !inner->is_left && may_resume(inner)) {
			vector_push(&weave->displaced, *inner);
			vector_last(&weave->displaced).host = call->host;
			inner->exit_flags = EVENT_SUSPENDED;
		}
		leave_by_inference(inner);
	}
}

/* The calls within it go on, and so do their own regions. */
static void end_region(struct weave *weave, uint32_t site)
{
	struct woven_call *region = leave_call(weave, site);

	for (struct woven_call *inner = region; region && inner++ < &vector_last(&weave->open) &&
						inner->is_region && inner->host == region->host;)
		leave_by_inference(inner);
}

static void pass_on(struct weave *weave, const struct event *event, struct cursor *annotations)
{
	shadow_emit(&weave->output, event->site, event->flags);
	if (event->flags & EVENT_ANNOTATED) {
		struct cursor items = take_counted(annotations);

		put_counted(&weave->output.context->annotations, items.at, cursor_left(&items));
	}
}

/* False if it must wait for more events. */
static bool take_event(struct weave *weave, const struct event *event, struct cursor *annotations,
		       bool is_final)
{
	bool is_exit = !event->site && !(event->flags & EVENT_PAUSE);

	/* Once for a whole run of exits; but a region must lose none of its time. */
	if (!is_exit || (weave->displaced.count && vector_last(&weave->displaced).is_region))
		resume_displaced(weave);
	weave->output.time = event->time;
	if (event->flags & NAMED_ENTER) {
		struct woven_call call = { event->site, .host = find_host(weave, event, is_final) };

		if (call.host == HOST_UNKNOWN)
			return false;
		vector_push(&weave->waiting, call);
	} else if (event->flags & NAMED_LEAVE) {
		take_leave(weave, event->site);
	} else if (event->flags & REGION_BEGIN) {
		open_call(weave, (struct woven_call){ event->site, .is_region = true }, 0);
	} else if (event->flags & REGION_END) {
		end_region(weave, event->site);
	} else {
		if (is_exit)
			evict_guests(weave, event->flags);
		pass_on(weave, event, annotations);
		if (!(event->flags & EVENT_PAUSE))
			weave->depth += is_exit ? -1 : 1;
	}
	catch_up(weave);
	return true;
}

static void take_held(struct weave *weave, bool is_final)
{
	struct cursor annotations = cursor_over(weave->annotations.items, weave->annotations.count);
	size_t taken = 0;

	while (taken < weave->held.count &&
	       take_event(weave, &weave->held.items[taken], &annotations, is_final))
		taken++;
	shadow_flush(&weave->output);
	if ((weave->held.count -= taken))
		memmove(weave->held.items, weave->held.items + taken,
			weave->held.count * sizeof(struct event));
	if ((weave->annotations.count = cursor_left(&annotations)))
		memmove(weave->annotations.items, annotations.at, weave->annotations.count);
}

/* An event_sink. The batch's room is used again for the output. */
static void take_batch(void *argument, struct event *events, size_t count)
{
	struct weave *weave = argument;
	struct shadow_context *context = weave->output.context;

	vector_reserve(&weave->held, count);
	memcpy(weave->held.items + weave->held.count, events, count * sizeof(*events));
	weave->held.count += count;
	if (context->annotations.count)
		put_bytes(&weave->annotations, context->annotations.items,
			  context->annotations.count);
	context->event_count = context->annotations.count = 0;
	take_held(weave, false);
}

static bool is_output(const struct frame *frame)
{
	return frame->site && !(frame->key & KEY_SILENT);
}

static void step_in(struct weave *weave, struct shadow *shadow)
{
	if (likely(weave->output.sink))
		return;
	shadow_flush(shadow);
	weave->output = (struct shadow){ .context = shadow->context,
					 .sink = shadow->sink,
					 .sink_argument = shadow->sink_argument,
					 .time = shadow->time };
	shadow->sink = take_batch;
	shadow->sink_argument = weave;
	vector_each(frame, &shadow->frames)
		weave->depth += is_output(frame);
}

void weave_enter(struct weave *weave, struct shadow *shadow, uint32_t site)
{
	step_in(weave, shadow);
	shadow_emit(shadow, site, NAMED_ENTER);
}

void weave_leave(struct weave *weave, struct shadow *shadow, uint32_t site)
{
	step_in(weave, shadow);
	shadow_emit(shadow, site, NAMED_LEAVE);
}

void weave_begin_region(struct weave *weave, struct shadow *shadow, uint32_t site)
{
	step_in(weave, shadow);
	shadow_emit(shadow, site, REGION_BEGIN);
}

void weave_end_region(struct weave *weave, struct shadow *shadow, uint32_t site)
{
	step_in(weave, shadow);
	shadow_emit(shadow, site, REGION_END);
}

void weave_settle(struct weave *weave, struct shadow *shadow)
{
	if (!weave->output.sink)
		return;
	shadow_flush(shadow);
	take_held(weave, true);
	resume_displaced(weave);
	shadow_flush(&weave->output);
}

void weave_inherit(struct weave *weave, struct shadow *shadow, const struct shadow *parent,
		   const woven_list *named)
{
	if (named->count)
		step_in(weave, shadow);
	for (size_t i = named->count; i--;)
		if (!named->items[i].is_left)
			vector_push(&weave->displaced, named->items[i]);
	shadow_inherit(shadow, parent);
	weave_settle(weave, shadow);
}

void weave_unwind(struct weave *weave, struct shadow *shadow)
{
	weave_settle(weave, shadow);
	shadow_unwind(shadow);
	if (!weave->output.sink)
		return;
	shadow_flush(shadow);
	weave->output.time = shadow->time;
	evict_guests(weave, EVENT_UNFINISHED);
	shadow_flush(&weave->output);
}

size_t weave_stack(struct weave *weave, struct shadow *shadow, uint64_t *sites, size_t most)
{
	weave_settle(weave, shadow);

	size_t count = 0, named = weave->open.count, frame = shadow_top(shadow);
	uint32_t depth = weave->depth;

	while (named || frame) {
		uint32_t site = 0;

		if (named && weave->open.items[named - 1].host >= depth) {
			named--;
			site = weave->open.items[named].is_left ? 0 : weave->open.items[named].site;
		} else if (is_output(&shadow->frames.items[frame--])) {
			site = shadow_site(shadow, frame + 1)->output;
			depth--;
		}
		if (site && count++ < most)
			sites[count - 1] = site;
	}
	return count;
}
