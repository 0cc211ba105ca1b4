/* `ftr top` on a terminal. */
#pragma once

#include "control/monitor.h"

struct top_request {
	uint64_t interval; /* nanoseconds */
	uint64_t count; /* of rounds; 0 for no limit */
	uint64_t rows; /* 0 for the default */
	enum round_order order;
};

/* A row's figures under TOP_TITLES, which the caller frees. */
#define TOP_TITLES "     Calls/s     Self    Total  "
char *top_figures(const struct rounds *rounds, const struct round_row *row);

/* On the open terminal, until the user quits or the count is reached. False if the link ends first.
 */
bool top_show(struct rounds *rounds, struct top_request request);
