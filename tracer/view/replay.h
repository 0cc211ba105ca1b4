/* Every call in the order in which it happened. */
#pragma once

#include "analysis/read/selection.h"

/* Deeper calls show their depth as a number, or output would grow with the square of the depth. */
#define MAX_INDENTED_LEVELS 1000

/* In the order of their columns. */
enum replay_field {
	REPLAY_DURATION,
	REPLAY_TID,
	REPLAY_ADDR,
	REPLAY_TIME,
	REPLAY_DELTA,
	REPLAY_ELAPSED,
	REPLAY_TASK,
	REPLAY_MODULE,
	REPLAY_FIELDS
};

struct replay_style {
	uint32_t fields; /* a bit for each */
	bool no_merge;
	bool no_comment;
	bool no_args;
	bool collapse_repeats;
	bool srcline, libname;
	int format; /* it is always text */
	bool task_newline;
	bool column_view;
	uint32_t column_offset; /* in levels; if it is not 0, column_view is implied */
};

void print_replay(const struct selection *selection, const struct replay_style *style);
