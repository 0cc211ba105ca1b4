#include "record/pipeline/interleaver.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"
#include "trace/annotation.h"

/* These keep time and output linear when a program leaves its calls unbalanced. */
#define MAX_SEARCH_DEPTH 4096
#define MAX_RESUMPTIONS 16
#define MAX_REGION_RESUMPTIONS 64

#define PREFETCH_EVENTS 192
#define HOST_UNKNOWN UINT32_MAX

void interleaver_deinit(struct interleaver *interleaver)
{
	vector_deinit(&interleaver->open);
	vector_deinit(&interleaver->waiting);
	vector_deinit(&interleaver->displaced);
	held_events_deinit(&interleaver->held);
	vector_deinit(&interleaver->items);
}

static uint32_t keep_items(struct interleaver *interleaver, struct cursor items)
{
	if (likely(!cursor_left(&items)))
		return 0;
	if (!interleaver->frames_with_items++)
		interleaver->items.count = 0;

	const size_t offset = interleaver->items.count;

	put_counted(&interleaver->items, items.at, cursor_left(&items));
	return (uint32_t)offset + 1;
}

static inline void emit_with_items(struct interleaver *interleaver, uint32_t site, uint32_t flags,
				   uint32_t items)
{
	if (likely(!items)) {
		emit(&interleaver->out, site, flags);
		return;
	}

	const struct event event = { interleaver->out.time, .site = site,
				     .flags = flags | EVENT_ANNOTATED };
	struct cursor rest = cursor_over(interleaver->items.items, interleaver->items.count);

	take_part(&rest, items - 1);
	emit_copy(&interleaver->out, &event, &rest);
	interleaver->frames_with_items--;
}

static void open_call(struct interleaver *interleaver, struct synthetic_frame call, uint32_t flags)
{
	emit_with_items(interleaver, call.site, flags, call.items);
	call.host = interleaver->depth;
	call.items = 0;
	vector_push(&interleaver->open, call);
}

static void close_call(struct interleaver *interleaver, uint32_t flags)
{
	assert(interleaver->open.count);
	struct synthetic_frame call = interleaver->open.items[--interleaver->open.count];

	emit_with_items(interleaver, 0, call.is_left ? call.exit_flags : flags, call.items);
}

static bool has_hosted_frame(const struct interleaver *interleaver)
{
	return interleaver->open.count &&
	       vector_last(&interleaver->open).host == interleaver->depth;
}

static void open_waiting(struct interleaver *interleaver)
{
	vector_each(call, &interleaver->waiting)
		open_call(interleaver, *call, call->entry_flags);
	interleaver->waiting.count = 0;
}

/* Outputs the exits and entries that were put off until this depth. */
static void catch_up(struct interleaver *interleaver)
{
	while (has_hosted_frame(interleaver) && vector_last(&interleaver->open).is_left)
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

/*
 * Ends the synthetic frames whose host is about to exit with these flags. Some are resumed later.
 */
static void displace_hosted_frames(struct interleaver *interleaver, uint32_t flags)
{
	/* A jump over the host's end has also jumped over the ends of its regions. */
	const bool has_jumped = flags & EVENT_INFERRED;

	flags &= EVENT_SUSPENDED | EVENT_UNFINISHED;
	while (has_hosted_frame(interleaver)) {
		struct synthetic_frame call = vector_last(&interleaver->open);
		/* An interpreter tells of its own switches, which need not be where the machine's
		 * are. */
		const bool ends = call.is_region ? flags || has_jumped : flags & EVENT_UNFINISHED;
		const bool goes_on = !call.is_left && !ends && may_resume(&call);

		close_call(interleaver, EVENT_INFERRED | (goes_on ? EVENT_SUSPENDED : flags));
		call.host = 0;
		if (goes_on)
			vector_push(&interleaver->displaced, call);
	}
}

/* The innermost call that has not been left, of the site unless that is 0; or NULL. */
static struct synthetic_frame *find_open(struct interleaver *interleaver, uint32_t site)
{
	for (size_t i = interleaver->open.count;
	     i && interleaver->open.count - i < MAX_SEARCH_DEPTH; i--) {
		struct synthetic_frame *call = &interleaver->open.items[i - 1];

		if (!call->is_left && (!site || call->site == site))
			return call;
	}
	return NULL;
}

/* The least depth until a synthetic frame ends. Inferred exits come late, and would mislead. */
static uint32_t find_host(struct interleaver *interleaver, const struct event *entry, bool is_final)
{
	const struct synthetic_frame *parent = interleaver->waiting.count ?
						       &vector_last(&interleaver->waiting) :
						       find_open(interleaver, 0);
	const struct event *event = entry + 1,
			   *end = interleaver->held.events.items + interleaver->held.events.count;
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

/* Returns the call; or NULL, having shown the true end of one that began elsewhere. */
static struct synthetic_frame *leave_call(struct interleaver *interleaver, uint32_t site,
					  uint32_t flags, struct cursor items)
{
	struct synthetic_frame *call = find_open(interleaver, site);

	if (call) {
		call->is_left = true;
		call->exit_flags = (uint8_t)flags;
		call->items = keep_items(interleaver, items);
	} else if (!(flags & EVENT_INFERRED)) {
		emit(&interleaver->out, site, EVENT_RESUMED);
		emit(&interleaver->out, 0, 0);
	}
	return call;
}

static void leave_by_inference(struct synthetic_frame *call)
{
	call->exit_flags |= call->is_left ? 0 : EVENT_INFERRED;
	call->is_left = true;
}

static void take_leave(struct interleaver *interleaver, uint32_t site, uint32_t flags,
		       struct cursor items)
{
	open_waiting(interleaver);

	const struct synthetic_frame *call = leave_call(interleaver, site, flags, items);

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

/* The machine calls inside the region go on, and so do the regions that those have begun. */
static void end_region(struct interleaver *interleaver, uint32_t site)
{
	struct synthetic_frame *region = leave_call(interleaver, site, 0, (struct cursor){ 0 });

	for (struct synthetic_frame *inner = region;
	     region && inner++ < &vector_last(&interleaver->open) && inner->is_region &&
	     inner->host == region->host;)
		leave_by_inference(inner);
}

/* False if the event is an entry whose host cannot be known until more events come. */
static bool take_event(struct interleaver *interleaver, const struct event *event,
		       struct cursor *annotations, bool is_final)
{
	bool is_exit = !event->site && !(event->flags & EVENT_PAUSE);

	/* Frames are resumed after a whole run of exits, but a region must lose no time. */
	if (!is_exit ||
	    (interleaver->displaced.count && vector_last(&interleaver->displaced).is_region))
		resume_displaced(interleaver);
	interleaver->out.time = event->time;
	if (event->flags & SYNTHETIC_ENTER) {
		struct synthetic_frame call = { event->site,
						.host = find_host(interleaver, event, is_final) };

		if (call.host == HOST_UNKNOWN)
			return false;
		call.entry_flags = event->flags & EVENT_RESUMED;
		call.items = keep_items(interleaver, annotations_of(event, annotations));
		vector_push(&interleaver->waiting, call);
	} else if (event->flags & SYNTHETIC_LEAVE) {
		take_leave(interleaver, event->site, event->flags & EVENT_SWITCHED,
			   annotations_of(event, annotations));
	} else if (event->flags & REGION_BEGIN) {
		open_call(interleaver, (struct synthetic_frame){ event->site, .is_region = true },
			  0);
	} else if (event->flags & REGION_END) {
		end_region(interleaver, event->site);
	} else {
		if (is_exit)
			displace_hosted_frames(interleaver, event->flags);
		emit_copy(&interleaver->out, event, annotations);
		if (!(event->flags & EVENT_PAUSE))
			interleaver->depth += is_exit ? -1 : 1;
	}
	catch_up(interleaver);
	return true;
}

static void take_held(struct interleaver *interleaver, bool is_final)
{
	struct held_events *held = &interleaver->held;
	struct cursor annotations = cursor_over(held->annotations.items, held->annotations.count);
	size_t taken = 0;

	while (taken < held->events.count &&
	       take_event(interleaver, &held->events.items[taken], &annotations, is_final))
		taken++;
	emitter_flush(&interleaver->out);
	const size_t bytes_taken = held->annotations.count - cursor_left(&annotations);

	vector_drop(&held->events, taken);
	vector_drop(&held->annotations, bytes_taken);
}

void interleaver_take(struct stage *stage, struct event *events, size_t count,
		      struct cursor *annotations)
{
	struct interleaver *interleaver = STAGE_OWNER(stage, struct interleaver, out.stage);

	if (likely(!interleaver->is_active)) {
		stage_pass_on(stage, events, count, annotations);
		return;
	}
	held_events_take(&interleaver->held, interleaver->out.batch);
	take_held(interleaver, false);
}

static void activate(struct interleaver *interleaver)
{
	if (likely(interleaver->is_active))
		return;
	emitter_flush(&interleaver->shadow->out);
	interleaver->is_active = true;
	interleaver->out.time = interleaver->shadow->out.time;
	vector_each(frame, &interleaver->shadow->frames)
		interleaver->depth += frame_is_output(frame);
}

void interleaver_add(struct interleaver *interleaver, uint32_t flags, uint32_t site)
{
	activate(interleaver);
	emit(&interleaver->shadow->out, site, flags);
}

/* With no machine call above the innermost frame, its host is that of each new one. */
static bool is_level(const struct interleaver *interleaver)
{
	return !interleaver->held.events.count && !interleaver->waiting.count &&
	       !interleaver->displaced.count && has_hosted_frame(interleaver);
}

/* Takes no more than the batch has room for. */
static size_t take_level(struct interleaver *interleaver, const struct ftr_event *events,
			 size_t count, const uint32_t *sites, size_t site_count)
{
	struct event *output = interleaver->out.batch->events;
	const uint32_t depth = interleaver->depth;
	size_t i = 0;

	count = MIN(count, EVENT_BATCH);
	vector_reserve(&interleaver->open, count);

	struct synthetic_frame *first = interleaver->open.items,
			       *top = &vector_last(&interleaver->open);

	for (; i < count && __atomic_load_n(&events[i].tag, __ATOMIC_ACQUIRE) == FTR_TAG_SYNTHETIC;
	     i++) {
		const uint32_t position = events[i].position,
			       index = position & ~FTR_SYNTHETIC_EXIT;
		const uint32_t site = index < site_count ? sites[index] : 0;

		if (unlikely(!site))
			break;
		if (position == index)
			*++top = (struct synthetic_frame){ site, .host = depth };
		else if (top > first && top->site == site && top[-1].host == depth &&
			 !top[-1].is_left)
			top--;
		else
			break;
		output[i] = (struct event){ events[i].time,
					    .plain_site = position == index ? site : 0 };
		__builtin_prefetch(&events[i + PREFETCH_EVENTS], 1);
	}
	interleaver->open.count = (size_t)(top - first) + 1;
	if (i)
		interleaver->shadow->out.time = interleaver->out.time = output[i - 1].time;
	return interleaver->out.batch->count = i;
}

size_t interleaver_take_plain(struct interleaver *interleaver, const struct ftr_event *events,
			      size_t count, const uint32_t *sites, size_t site_count)
{
	size_t taken = 0;

	emitter_flush(&interleaver->shadow->out);
	for (size_t more = EVENT_BATCH; more == EVENT_BATCH && is_level(interleaver);
	     taken += more) {
		more = take_level(interleaver, events + taken, count - taken, sites, site_count);
		emitter_flush(&interleaver->out);
	}
	return taken;
}

void interleaver_settle(struct interleaver *interleaver)
{
	if (!interleaver->is_active)
		return;
	emitter_flush(&interleaver->shadow->out);
	take_held(interleaver, true);
	resume_displaced(interleaver);
	emitter_flush(&interleaver->out);
}

void interleaver_suspend_above(struct interleaver *interleaver)
{
	struct shadow *shadow = interleaver->shadow;

	if (!shadow_top(shadow))
		return;
	interleaver_settle(interleaver);
	if (!interleaver->open.count || !vector_last(&interleaver->open).is_left)
		return;

	size_t index = shadow_top(shadow);

	for (uint32_t depth = interleaver->depth; depth > vector_last(&interleaver->open).host;)
		depth -= frame_is_output(&shadow->frames.items[index--]);
	shadow_suspend_above(shadow, index);
}

void interleaver_inherit(struct interleaver *interleaver, const struct shadow *parent,
			 const synthetic_stack *synthetic)
{
	if (synthetic->count)
		activate(interleaver);
	for (size_t i = synthetic->count; i--;)
		if (!synthetic->items[i].is_left)
			vector_push(&interleaver->displaced, synthetic->items[i]);
	shadow_inherit(interleaver->shadow, parent);
	interleaver_settle(interleaver);
}

void interleaver_unwind(struct interleaver *interleaver)
{
	interleaver_settle(interleaver);
	shadow_unwind(interleaver->shadow);
	if (!interleaver->is_active)
		return;
	emitter_flush(&interleaver->shadow->out);
	interleaver->out.time = interleaver->shadow->out.time;
	displace_hosted_frames(interleaver, EVENT_UNFINISHED);
	emitter_flush(&interleaver->out);
}

size_t interleaver_stack(struct interleaver *interleaver, uint64_t *sites, size_t max_sites)
{
	interleaver_settle(interleaver);

	size_t count = 0, synthetic = interleaver->open.count,
	       frame = shadow_top(interleaver->shadow);
	uint32_t depth = interleaver->depth;

	while (synthetic || frame) {
		uint32_t site = 0;

		if (synthetic && interleaver->open.items[synthetic - 1].host >= depth) {
			const struct synthetic_frame *call = &interleaver->open.items[--synthetic];

			site = call->is_left ? 0 : call->site;
		} else if (frame_is_output(&interleaver->shadow->frames.items[frame--])) {
			site = shadow_site(interleaver->shadow, frame + 1)->output;
			depth--;
		}
		if (site && count++ < max_sites)
			sites[count - 1] = site;
	}
	return count;
}
