/* Every call in the order in which it happened. */
#pragma once

#include "analysis/selection.h"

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
};

void print_replay(const struct selection *selection, const struct replay_style *style);
