/* `ftr top` on a terminal. */
#pragma once

#include "control/monitor.h"

struct top_request {
	uint64_t interval; /* nanoseconds */
	uint64_t count; /* of intervals; 0 for no limit */
	uint64_t rows; /* 0 for the default */
	enum monitor_order order;
};

/* A row's figures under TOP_TITLES, which the caller frees. */
#define TOP_TITLES "     Calls/s     Self    Total  "
#define TOP_COUNTED " [counted]"
char *top_figures(const struct monitor *monitor, const struct monitor_row *row);

/*
 * On the open terminal, until the user quits or the count is reached. False if the link ends first.
 */
bool top_show(struct monitor *monitor, struct top_request request);
