#include "control/monitor.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "symbols/demangle/demangle.h"

#define MAX_FUNCTIONS (1 << 24)

void rounds_deinit(struct rounds *rounds)
{
	vector_each(function, &rounds->functions)
		free(function->name);
	vector_deinit(&rounds->functions);
	vector_deinit(&rounds->rows);
	link_deinit(&rounds->link);
}

static void take_row(struct rounds *rounds, struct cursor *answer, double ns_per_tick)
{
	uint64_t number = take_varint(answer);
	struct tally_row now;

	now.calls = take_varint(answer);
	now.self = take_varint(answer);
	now.total = take_varint(answer);

	const char *symbol = take_string(answer);

	if (answer->overrun || number >= MAX_FUNCTIONS)
		return;
	vector_grow(&rounds->functions, number + 1);

	struct watched_function *function = &rounds->functions.items[number];
	const struct tally_row before = function->so_far;

	function->name = function->name ?: demangle(symbol, DEMANGLE_SIMPLE);
	function->so_far = now;
	if (!rounds->length || (now.calls == before.calls && now.total == before.total))
		return;
	vector_push(
		&rounds->rows,
		(struct round_row){ function->name, now.calls - before.calls,
				    (uint64_t)((double)(now.self - before.self) * ns_per_tick),
				    (uint64_t)((double)(now.total - before.total) * ns_per_tick) });
	rounds->calls += vector_last(&rounds->rows).calls;
	rounds->time += vector_last(&rounds->rows).self;
}

bool rounds_take(struct rounds *rounds)
{
	struct cursor answer;

	if (!link_ask(&rounds->link, REQUEST_FIGURES, &answer) || !take_byte(&answer))
		return false;

	uint64_t end = take_varint(&answer), ticks = take_varint(&answer);

	rounds->length = rounds->ticks ? end - rounds->end : 0;
	rounds->end = end;
	rounds->state = take_varint(&answer);
	rounds->threads = take_varint(&answer);
	rounds->rows.count = rounds->calls = rounds->time = 0;
	while (cursor_left(&answer))
		take_row(rounds, &answer,
			 (double)rounds->length / (double)MAX(ticks - rounds->ticks, 1));
	rounds->ticks = ticks;
	return true;
}

static int by_order(const void *left, const void *right, void *argument)
{
	const struct round_row *a = left, *b = right;
	const enum round_order *order = argument;
	const int results[] = { [ROUND_BY_SELF] = COMPARE(b->self, a->self),
				[ROUND_BY_TOTAL] = COMPARE(b->total, a->total),
				[ROUND_BY_CALLS] = COMPARE(b->calls, a->calls),
				[ROUND_BY_NAME] = 0 };

	return results[*order] ?: strcmp(a->name, b->name);
}

void rounds_sort(struct rounds *rounds, enum round_order order)
{
	if (rounds->rows.count)
		qsort_r(rounds->rows.items, rounds->rows.count, sizeof(*rounds->rows.items),
			by_order, &order);
}

double rounds_per_second(const struct rounds *rounds, uint64_t count)
{
	return rounds->length ? (double)count * NS_PER_SECOND / (double)rounds->length : 0;
}

const char *rounds_state_name(const struct rounds *rounds)
{
	return rounds->state == TRACING_ON  ? "on" :
	       rounds->state == TRACING_OFF ? "off" :
					      "finished";
}

char *rounds_summary(const struct rounds *rounds)
{
	AUTO_FREE char *hint = rounds->state == TRACING_OFF ? text_format(" ('ftr control %d on')",
									  rounds->link.recorder) :
							      text_copy("");

	return text_format("At %s: tracing is %s%s; %s thread%s, %s call%s in %s",
			   duration_text(rounds->end).text, rounds_state_name(rounds), hint,
			   count_text(rounds->threads).text, plural(rounds->threads),
			   count_text(rounds->calls).text, plural(rounds->calls),
			   duration_text(rounds->length).text);
}
