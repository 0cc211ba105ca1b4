#include "control/monitor.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "symbols/demangle/demangle.h"

#define MAX_FUNCTIONS (1 << 24)

void monitor_deinit(struct monitor *monitor)
{
	vector_each(function, &monitor->functions)
		free(function->name);
	vector_deinit(&monitor->functions);
	vector_deinit(&monitor->rows);
	link_deinit(&monitor->link);
}

static void take_row(struct monitor *monitor, struct cursor *answer, double ns_per_tick)
{
	uint64_t number = take_varint(answer);
	struct function_figures now;

	now.calls = take_varint(answer);
	now.self = take_varint(answer);
	now.total = take_varint(answer);
	now.is_counted = take_varint(answer);

	const char *symbol = take_string(answer);

	if (answer->overrun || number >= MAX_FUNCTIONS)
		return;
	vector_grow(&monitor->functions, number + 1);

	struct watched_function *function = &monitor->functions.items[number];
	const struct function_figures before = function->so_far;

	function->name = function->name ?: demangle(symbol, DEMANGLE_SIMPLE);
	/* A sample may move more time to a counted function than its host has had since. */
	now.self = MAX((int64_t)now.self, (int64_t)before.self);
	function->so_far = now;
	if (!monitor->length || (now.calls == before.calls && now.total == before.total))
		return;
	vector_push(
		&monitor->rows,
		(struct monitor_row){ function->name, now.calls - before.calls,
				      (uint64_t)((double)(now.self - before.self) * ns_per_tick),
				      (uint64_t)((double)(now.total - before.total) * ns_per_tick),
				      now.is_counted });
	monitor->calls += vector_last(&monitor->rows).calls;
	monitor->time += vector_last(&monitor->rows).self;
}

bool monitor_refresh(struct monitor *monitor)
{
	struct cursor answer;

	if (!link_ask(&monitor->link, REQUEST_FIGURES, &answer) || !take_byte(&answer))
		return false;

	uint64_t end = take_varint(&answer), ticks = take_varint(&answer);

	monitor->length = monitor->ticks ? end - monitor->end : 0;
	monitor->end = end;
	monitor->state = take_varint(&answer);
	monitor->threads = take_varint(&answer);
	monitor->rows.count = monitor->calls = monitor->time = 0;
	while (cursor_left(&answer))
		take_row(monitor, &answer,
			 (double)monitor->length / (double)MAX(ticks - monitor->ticks, 1));
	monitor->ticks = ticks;
	return true;
}

static int by_order(const void *left, const void *right, void *argument)
{
	const struct monitor_row *a = left, *b = right;
	const enum monitor_order *order = argument;
	const int results[] = { [MONITOR_BY_SELF] = COMPARE(b->self, a->self),
				[MONITOR_BY_TOTAL] = COMPARE(b->total, a->total),
				[MONITOR_BY_CALLS] = COMPARE(b->calls, a->calls),
				[MONITOR_BY_NAME] = 0 };

	return results[*order] ?: strcmp(a->name, b->name);
}

void monitor_sort(struct monitor *monitor, enum monitor_order order)
{
	if (monitor->rows.count)
		qsort_r(monitor->rows.items, monitor->rows.count, sizeof(*monitor->rows.items),
			by_order, &order);
}

double monitor_per_second(const struct monitor *monitor, uint64_t count)
{
	return monitor->length ? (double)count * NS_PER_SECOND / (double)monitor->length : 0;
}

const char *monitor_state_name(const struct monitor *monitor)
{
	return monitor->state == TRACING_ON  ? "on" :
	       monitor->state == TRACING_OFF ? "off" :
					       "finished";
}

char *monitor_summary(const struct monitor *monitor)
{
	AUTO_FREE char *hint = monitor->state == TRACING_OFF ? text_format(" ('ftr control %d on')",
									   monitor->link.recorder) :
							       text_copy("");

	return text_format("At %s: tracing is %s%s; %s thread%s, %s call%s in %s",
			   duration_text(monitor->end).text, monitor_state_name(monitor), hint,
			   count_text(monitor->threads).text, plural(monitor->threads),
			   count_text(monitor->calls).text, plural(monitor->calls),
			   duration_text(monitor->length).text);
}
