/*
 * The filter's fast paths, for plain events, which have no flags; and the states that the slow path
 * shares with them.
 */
#pragma once

#include "filter/filter.h"

/*
 * A frame's state is the number of levels that may be shown below it, times LEVEL, plus these bits.
 * A site's kind has the same form: the bits that it sets, and any number of levels that it starts.
 */
#define SHOWN 1U
#define HAS_MATCH 2U /* the call has a filter_match */
#define HAS_PAUSES 4U /* pauses follow its entry, which is not committed */
#define ADMITTED 8U /* by -F, or because there is no -F */
#define CLOSED 16U /* by -N */
#define WANTED 32U /* by -C */
#define LEVEL 64U
#define MAX_LEVELS (UINT32_MAX / LEVEL)

#define SCOPE_ACTIONS (ACTION_FILTER | ACTION_NOTRACE | ACTION_CALLER | ACTION_DEPTH)

/* Whether a call may yet be dropped after its entry. */
static inline bool holds_back(const struct filter *filter)
{
	return filter->before_window || filter->setup->time ||
	       filter->setup->actions & (ACTION_TIME | ACTION_CALLER);
}

/* How long an ordinary call must take to be kept for its own sake. */
static inline uint64_t min_time(const struct filter *filter)
{
	return filter->before_window || filter->setup->actions & ACTION_CALLER ? FILTER_FOREVER :
										 filter->time;
}

static inline uint32_t only_if(bool condition, uint32_t bits)
{
	return bits & -(uint32_t)condition;
}

/* The state of a thread outside all calls. Any -F leaves it no levels. */
static inline uint32_t outermost_state(uint32_t actions, uint32_t depth)
{
	return actions & ACTION_FILTER ? 0 : depth * LEVEL | ADMITTED;
}

/* The state of a call's frame. Entries and exits alternate unpredictably, so this has no branch. */
static inline uint32_t state_under(uint32_t parent, uint32_t kind, bool on, uint32_t depth)
{
	uint32_t scope = (parent | kind) & (ADMITTED | CLOSED), levels = kind & -LEVEL;

	levels |= only_if(!levels & !!(kind & ADMITTED), depth * LEVEL);
	levels |= only_if(!levels, parent & -LEVEL);
	levels = only_if(scope == ADMITTED, levels);

	uint32_t shown = kind & on & (levels != 0);

	return (levels - shown * LEVEL) | scope | only_if(on & (scope == ADMITTED), kind & WANTED) |
	       shown;
}

/* Takes events up to the first that needs the slow path, and returns how many. */
size_t filter_take_plain(struct filter *filter, const struct event *events, size_t count);
