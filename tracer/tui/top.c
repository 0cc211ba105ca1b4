#include "tui/top.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "tui/painter.h"

#define HEAD_ROWS 2

static const struct {
	char key;
	const char *name;
} orders[] = {
	[MONITOR_BY_SELF] = { 's', "self" },
	[MONITOR_BY_TOTAL] = { 't', "total" },
	[MONITOR_BY_CALLS] = { 'c', "calls" },
	[MONITOR_BY_NAME] = { 'n', "name" },
};

char *top_figures(const struct monitor *monitor, const struct monitor_row *row)
{
	double rate = monitor_per_second(monitor, row->calls);

	return text_format("%12s %8s %8s  ",
			   (rate < 10 ? decimal_text(rate) : count_text((uint64_t)rate)).text,
			   percent_text(row->self, monitor->time).text,
			   percent_text(MIN(row->total, monitor->time), monitor->time).text);
}

static void draw_keys(enum monitor_order order)
{
	struct painter painter = painter_on_row(terminal_height() - 1, INK_PLAIN);

	draw_text(&painter, "q quit   sort by:", INK_FAINT);
	for (size_t i = 0; i < COUNT_OF(orders); i++) {
		AUTO_FREE char *text = text_format("  %c %s", orders[i].key, orders[i].name);

		draw_text(&painter, text, i == order ? INK_BOLD : INK_FAINT);
	}
}

static void draw(struct monitor *monitor, const struct top_request *request)
{
	const size_t max_rows = terminal_height() - MIN(terminal_height(), HEAD_ROWS + 1);
	const size_t count = MIN(MIN(max_rows, monitor->rows.count), request->rows ?: SIZE_MAX);
	AUTO_FREE char *summary = monitor_summary(monitor);
	struct painter painter = painter_on_row(0, INK_BOLD);

	monitor_sort(monitor, request->order);
	terminal_erase();
	draw_text(&painter, monitor->length ? summary : "Counting...", INK_PLAIN);
	painter = painter_on_row(1, INK_REVERSE);
	draw_text(&painter, TOP_TITLES "Function", INK_PLAIN);
	draw_rest(&painter);
	for (size_t i = 0; i < count; i++) {
		const struct monitor_row *row = &monitor->rows.items[i];
		AUTO_FREE char *figures = top_figures(monitor, row);

		painter = painter_on_row(HEAD_ROWS + i, INK_PLAIN);
		draw_text(&painter, figures, ink_of_share(row->self, monitor->time));
		draw_text(&painter, row->name, INK_PLAIN);
		draw_text(&painter, row->is_counted ? TOP_COUNTED : "", INK_PLAIN);
	}
	if (terminal_height() > HEAD_ROWS)
		draw_keys(request->order);
	terminal_show();
}

/* False if the user quits first. */
static bool show_interval(struct monitor *monitor, struct top_request *request)
{
	const uint64_t start = monotonic_ns();

	for (uint64_t waited = 0; waited < request->interval; waited = monotonic_ns() - start) {
		draw(monitor, request);
		terminal_limit_wait(request->interval - waited);

		int press = terminal_press();

		if (press == 'q' || press == PRESS_ESCAPE || press == PRESS_HANG_UP)
			return false;
		if (press == PRESS_CONTROL('l'))
			terminal_forget();
		for (size_t i = 0; i < COUNT_OF(orders); i++)
			if (press == orders[i].key)
				request->order = i;
	}
	return true;
}

bool top_show(struct monitor *monitor, struct top_request request)
{
	for (uint64_t taken = 0; show_interval(monitor, &request); taken++) {
		if (request.count && taken == request.count)
			break;
		if (!monitor_refresh(monitor))
			return false;
	}
	return true;
}
