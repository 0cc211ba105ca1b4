/*
 * Obeys `ftr control` and informs `ftr top`. Like an output, it leaves the draining to the main
 * loop.
 */
#pragma once

#include "control/server.h"
#include "record/stream/streams.h"

/* Zero but for the first two fields to begin with. */
struct requests {
	struct server *server;
	struct streams *streams;
	uint64_t finish_asked_at; /* CLOCK_MONOTONIC; 0 if nobody has asked */
	/* The request in hand. */
	enum link_request kind;
	uint64_t asked_at; /* ticks */
	struct answer answer;
};

/* Begins the next request and returns its drain needs, or returns 0 if there is none. */
unsigned requests_begin_next(struct requests *requests);

/* Once those needs have been met, and the output has acted. */
void requests_answer(struct requests *requests);

/*
 * Tells whoever asked for the finish whether the trace at the path is complete, and takes no more.
 */
void requests_conclude(struct requests *requests, const char *path, bool is_written);
