#include "record/pipeline/repair.h"

#include <sys/param.h>

#include "base/error.h"

#define PREFETCH_EVENTS 192
#define POSITION_BITS 0xffffffff00000000
/* How far down to look for the frame that a site's last prediction named. */
#define REMEMBERED_DEPTH 32

/* One event on the slow path. */
struct step {
	struct repair *repair;
	struct shadow *shadow;
	const struct call_site *site; /* a copy, since the table may move */
	uint64_t word; /* position and tag */
};

void repair_deinit(struct repair *repair)
{
	vector_deinit(&repair->context.batch.annotations);
	vector_deinit(&repair->context.items);
	vector_deinit(&repair->predictions);
}

static uint32_t position_of(const struct step *step)
{
	return (uint32_t)(step->word >> 32);
}

static struct prediction *prediction_of(const struct step *step)
{
	return &step->repair->predictions.items[(uint32_t)step->word];
}

static struct frame *top_of(const struct step *step)
{
	return &vector_last(&step->shadow->frames);
}

static bool always_has_frame(const struct step *step, uint64_t host)
{
	return site_table_always_opens(step->repair->context.table, host);
}

static struct query query_for(const struct step *step, enum relation relation, bool innermost_only)
{
	return (struct query){ relation, step->site, position_of(step), innermost_only };
}

/* Makes the related frame the top, from among the open calls or the suspended ones. */
static bool go_to_related(const struct step *step, enum relation relation, bool innermost_only)
{
	struct shadow *shadow = step->shadow;
	struct query query = query_for(step, relation, innermost_only);
	struct match match = shadow_match(shadow, &query);
	bool leaving = relation != CALLED_FROM && relation != INLINED_IN && relation != JUMPED_FROM;

	/* So far off, only a huge frame's own callee is on the same stack. */
	if (match.distance > FAR && match.index != shadow_top(shadow))
		match.distance = NO_MATCH;

	/* A call that must have a frame, and has none here, is the first sign of a switch. */
	bool doubtful = shadow->suspended->switches_stacks ? match.distance > CLOSE :
			leaving				   ? match.distance > NEAR :
				  !innermost_only && match.distance == NO_MATCH;

	if (doubtful && shadow_resume(shadow, &query, match.distance))
		return true;
	if (match.distance == NO_MATCH)
		return false;
	shadow_abandon_above(shadow, match.index);
	return true;
}

static bool go_to_remembered(const struct step *step)
{
	const struct shadow *shadow = step->shadow;
	uint64_t key = step->word + prediction_of(step)->to_top;

	for (size_t i = shadow_top(shadow); i && shadow_top(shadow) - i < REMEMBERED_DEPTH; i--) {
		if (shadow->frames.items[i].key == key) {
			shadow_abandon_above(step->shadow, i);
			return true;
		}
	}
	return false;
}

/* A tail call to a function already in the chain closes back to it, so loops stay shallow. */
static bool place_tail_call(const struct step *step)
{
	struct shadow *shadow = step->shadow;

	if (!go_to_related(step, SAME_SLOT, true))
		return false;
	for (size_t i = shadow_top(shadow);
	     shadow->frames.items[i].site &&
	     frame_position(&shadow->frames.items[i]) == position_of(step);
	     i--) {
		if (shadow_site(shadow, i)->function == step->site->function) {
			while (shadow_top(shadow) >= i)
				shadow_pop(shadow, 0);
			break;
		}
	}
	return true;
}

/* Returns KEY_INLINED, with KEY_SILENT for a second hook, if the call joins a machine frame. */
static uint32_t place_inlined_call(const struct step *step)
{
	struct shadow *shadow = step->shadow;
	const struct call_site *site = step->site;

	if (site->opens_host) {
		/* It begins a machine frame, unless that has begun with another hook. */
		struct query query = query_for(step, INLINED_IN, true);
		struct match match = shadow_match(shadow, &query);
		size_t first = match.index;

		if (match.distance > FAR)
			return 0;
		while (shadow->frames.items[first].key & KEY_INLINED &&
		       !(shadow->frames.items[first].key & KEY_SILENT))
			first--;
		if (shadow_site(shadow, first)->place == site->place)
			return 0;
		shadow_abandon_above(shadow, match.index);
		if (shadow_site(shadow, match.index)->role == ROLE_STUBBED)
			return KEY_INLINED | KEY_SILENT;
	} else if (!go_to_related(step, INLINED_IN, !always_has_frame(step, site->host))) {
		return 0;
	}
	/* If this copy is open already, it was left by a jump or a throw. */
	for (size_t i = shadow_top(shadow);
	     shadow->frames.items[i].site &&
	     frame_position(&shadow->frames.items[i]) == position_of(step);
	     i--) {
		if (shadow_site(shadow, i)->place == site->place) {
			uint32_t bits = shadow->frames.items[i].key & KEY_INLINED;

			shadow_abandon_above(shadow, i - 1);
			return bits;
		}
	}
	return KEY_INLINED;
}

/* On small adjacent stacks, position alone would take each new fiber for a callback of the last. */
static bool starts_fiber(const struct step *step)
{
	int64_t below = height(frame_position(top_of(step)), position_of(step));

	if (step->site->flags & FTR_SITE_UNCALLED)
		return true;
	return site_table_starts_fibers(step->repair->context.table, step->site->caller) &&
	       (below <= 0 || below > CLOSE) && !always_has_frame(step, step->site->caller_host);
}

static void place_call(const struct step *step)
{
	const struct call_site *site = step->site;

	if (site->flags & FTR_SITE_SIGNAL || starts_fiber(step)) {
		shadow_begin_segment(step->shadow,
				     site->flags & FTR_SITE_SIGNAL ? SEGMENT_SIGNAL : SEGMENT_FIBER,
				     position_of(step));
		return;
	}

	if (site->role == ROLE_ENTER && site->flags & FTR_SITE_TAIL &&
	    go_to_related(step, JUMPED_FROM, true))
		return;

	bool certain = always_has_frame(step, site->caller_host);

	/* Among recursive calls of the caller, the last prediction knows the right distance. */
	if (certain && go_to_remembered(step))
		return;
	if (site->caller_host && go_to_related(step, CALLED_FROM, !certain))
		return;
	if (shadow_move_to(step->shadow, position_of(step)) && !certain)
		site_table_add_fiber_starter(step->repair->context.table, site->caller);
}

static void enter(const struct step *step)
{
	const struct call_site *site = step->site;
	uint32_t bits = 0;

	if (site->role == ROLE_STUBBED && site->flags & FTR_SITE_TAIL && place_tail_call(step))
		bits = KEY_TAIL;
	else if (site->role == ROLE_ENTER)
		bits = place_inlined_call(step);
	if (!bits)
		place_call(step);

	const struct frame *parent = top_of(step);
	uint32_t place = KEY_FRAME | bits | site->place;
	/* Whether a tail call closes a loop depends on the whole chain, not just on the top. */
	bool repeatable = bits != KEY_TAIL || (!(parent->key & KEY_TAIL) &&
					       frame_position(parent) == position_of(step));

	if ((parent->site || !shadow_top(step->shadow)) && repeatable && !(bits & KEY_SILENT))
		*prediction_of(step) =
			(struct prediction){ parent->key - step->word, place - (uint32_t)step->word,
					     site->output };
	shadow_push(step->shadow,
		    (struct frame){ (step->word & POSITION_BITS) | place,
				    .site = (uint32_t)step->word / 2 },
		    0);
}

static bool go_to_leaving(const struct step *step)
{
	if (step->site->role == ROLE_STUBBED)
		return go_to_related(step, SAME_SLOT, true);
	if (step->site->flags & FTR_SITE_TAIL && go_to_related(step, LEFT_BY_JUMP, false))
		return true;
	if (go_to_related(step, LEFT_BY, false))
		return true;

	/* Arguments left on the stack can put an entry hook a little below its exit hook. */
	const struct call_site *open = shadow_site(step->shadow, shadow_top(step->shadow));

	return open->role == ROLE_ENTER && open->function == step->site->function &&
	       height(position_of(step), frame_position(top_of(step))) < CLOSE;
}

/*
 * Either setjmp has returned again, or swapcontext has in a fiber whose calls are still in another
 * thread's events. Then a caller that is far off belongs to some other fiber.
 */
static void place_library_return(const struct step *step)
{
	struct shadow *shadow = step->shadow;

	if (always_has_frame(step, step->site->caller_host)) {
		struct query query = query_for(step, CALLED_FROM, false);
		struct match match = shadow_match(shadow, &query);
		bool doubtful = shadow->suspended->switches_stacks ? match.distance > CLOSE :
								     match.distance == NO_MATCH;

		if (doubtful && shadow_resume(shadow, &query, MIN(match.distance, NEAR)))
			return;
		if (match.distance < NEAR) {
			shadow_abandon_above(shadow, match.index);
			return;
		}
	}
	shadow_move_to(shadow, position_of(step));
}

static void leave(const struct step *step)
{
	struct shadow *shadow = step->shadow;

	if (!go_to_leaving(step)) {
		if (step->site->flags & FTR_SITE_NO_RETURN)
			return;
		if (step->site->is_library_call)
			place_library_return(step);
		emit(&shadow->out, step->site->output, EVENT_RESUMED);
		emit(&shadow->out, 0, 0);
		shadow_annotate(shadow, (uint32_t)step->word / 2, true);
		return;
	}

	uint64_t key = top_of(step)->key;
	/* The runtime has only noticed that such a call is over. */
	uint32_t flags = step->site->flags & FTR_SITE_NO_RETURN ? EVENT_INFERRED : 0;

	if (!flags && !(key & (KEY_SILENT | KEY_TAIL)))
		*prediction_of(step) = (struct prediction){ .to_top = key - step->word };
	shadow_pop(shadow, flags);
	/* One return ends a whole chain of tail calls. */
	while (key & KEY_TAIL && top_of(step)->site &&
	       frame_position(top_of(step)) == position_of(step) &&
	       shadow_site(shadow, shadow_top(shadow))->role == ROLE_STUBBED) {
		key = top_of(step)->key;
		shadow_pop(shadow, flags);
	}
}

/*
 * Resumes the coroutine whose code is running above the position, unless it has a frame. Its own
 * stack pointer is unknown, so it takes all the room below its resumer's.
 */
static void resume_coroutine(struct repair *repair, struct shadow *shadow, uint32_t index,
			     uint32_t position)
{
	const struct call_site *site = site_table_find(repair->context.table, 2 * index);

	if (!site)
		return;

	const struct call_site callee = { .caller_host = site->host };
	const uint32_t place = site->place;

	if (shadow_match(shadow, &(struct query){ CALLED_FROM, &callee, position - 1, true })
		    .distance != NO_MATCH)
		return;
	shadow_move_to(shadow, position);
	/* With no call of resume() between them, one coroutine has jumped to the other. */
	if (vector_last(&shadow->frames).site && !shadow_site(shadow, shadow_top(shadow))->caller &&
	    shadow_site(shadow, shadow_top(shadow))->role == ROLE_ENTER)
		shadow_pop(shadow, EVENT_INFERRED);

	const struct frame *top = &vector_last(&shadow->frames);
	const int64_t room = top->site ? height(frame_position(top), position) - 1 : NEAR;

	position += (uint32_t)MAX(MIN(room, NEAR), 0);
	shadow_push(shadow,
		    (struct frame){ (uint64_t)position << 32 | KEY_FRAME | place, .site = index },
		    EVENT_RESUMED);
}

static void take_slowly(struct repair *repair, struct shadow *shadow, const struct ftr_event *event,
			uint64_t word)
{
	const struct call_site *found = site_table_find(repair->context.table, (uint32_t)word);
	const struct call_site site = found ? *found : (struct call_site){ 0 };
	const struct step step = { repair, shadow, &site, word };

	shadow_trim(shadow);
	if (unlikely(site.within || (site.called_within && word % 2 == 0))) {
		/* It was resumed just after the last event, as a rule the entry of resume(). */
		shadow->out.time = shadow->out.time ?: event->time;
		resume_coroutine(repair, shadow, site.within ?: site.called_within,
				 (uint32_t)(word >> 32) + !site.within);
	}
	shadow->out.time = event->time ?: shadow->out.time;
	if (!site.role) {
		repair->nonsense++;
		return;
	}
	if ((uint32_t)word >= repair->predictions.count)
		vector_grow(&repair->predictions, (size_t)(uint32_t)word + 1);
	(word % 2 ? leave : enter)(&step);
}

/*
 * The runtime stores the tag last, so with a tag comes the rest. The word after a chunk is loaded
 * and not used, though another worker may be clearing it.
 */
__attribute__((no_sanitize("thread"))) static inline uint64_t load_word(
	const struct ftr_event *event)
{
	typedef uint64_t __attribute__((may_alias)) word;

	return __atomic_load_n((const word *)&event->tag, __ATOMIC_ACQUIRE);
}

/* Takes events for as long as their predictions hold, with no branch between entries and exits. */
__attribute__((noinline)) static size_t take_quickly(struct repair *repair, struct shadow *shadow,
						     const struct ftr_event *events, size_t count)
{
	struct shadow_context *context = &repair->context;

	count = MIN(count, EVENT_BATCH - context->batch.count);
	vector_reserve(&shadow->frames, count);

	const struct prediction *predictions = repair->predictions.items;
	const size_t tags = repair->predictions.count;
	struct frame *top = &vector_last(&shadow->frames);
	struct event *output = context->batch.events + context->batch.count;
	uint64_t time = shadow->out.time;
	size_t i = 0;

	/*
	 * Where speculative store bypass is off, as in many virtual machines, a load waits for the
	 * addresses of all earlier stores. So top follows from the tag alone, which is loaded
	 * early.
	 */
#pragma GCC unroll 4
	for (uint64_t word, next = count ? load_word(events) : 0; i < count; i++) {
		word = next;

		const size_t tag = (uint32_t)word;

		if (unlikely(tag >= tags))
			break;

		const struct prediction prediction = predictions[tag];

		if (unlikely(top->key != word + prediction.to_top))
			break;
		next = load_word(&events[i + 1]);
		/* An untimed event takes the time of the one before. */
		output[i].time = time = events[i].time ? events[i].time : time;
		output[i].plain_site = prediction.output;
		top[1].key = word + prediction.to_key;
		top[1].site = (uint32_t)tag / 2;
		top += 1 - 2 * (ptrdiff_t)(tag % 2);
		/* The chunk was written by another core. */
		__builtin_prefetch(&events[i + PREFETCH_EVENTS], 1);
	}
	shadow->frames.count = (size_t)(top - shadow->frames.items) + 1;
	context->batch.count += i;
	shadow->out.time = time;
	return i;
}

size_t repair_feed(struct repair *repair, struct shadow *shadow, const struct ftr_event *events,
		   size_t count)
{
	size_t taken = 0;

	while ((taken += take_quickly(repair, shadow, events + taken, count - taken)) < count) {
		if (repair->context.batch.count == EVENT_BATCH) {
			emitter_flush(&shadow->out);
			continue;
		}

		uint64_t word = load_word(&events[taken]);

		if (!(uint32_t)word || (uint32_t)word >= TAG_LIMIT)
			break;
		take_slowly(repair, shadow, &events[taken++], word);
	}
	return taken;
}

size_t repair_feed_expected(struct repair *repair, struct shadow *shadow,
			    const struct ftr_event *events, size_t count)
{
	if (repair->context.batch.count == EVENT_BATCH)
		emitter_flush(&shadow->out);
	return take_quickly(repair, shadow, events, count);
}

void repair_feed_annotated(struct repair *repair, struct shadow *shadow,
			   const struct ftr_event *event, annotator *annotate, void *argument)
{
	repair->context.annotate = annotate;
	repair->context.annotate_argument = argument;
	take_slowly(repair, shadow, event, load_word(event));
	repair->context.annotate = NULL;
}

void repair_feed_late(struct repair *repair, struct shadow *shadow, uint32_t tag)
{
	const struct call_site *site = site_table_find(repair->context.table, tag);

	if (site && tag % 2 == 0) {
		emit(&shadow->out, site->output, 0);
		emit(&shadow->out, 0, EVENT_INFERRED);
	}
}
