/* The two ways in which an interpreter reports calls. All functions here need the GIL. */
#pragma once

#include "api.h"

#pragma GCC visibility push(hidden)

struct events {
	/* Makes a new or a running interpreter report its calls. Returns false if it will not. */
	bool (*start)(bool is_running);
	/* Undoes that, for the first thread to find the session over, or for a later one. */
	void (*stop)(bool is_first);
	/* Sees each later audit event, of any interpreter. It may be NULL. */
	void (*audit)(const char *event);
	/*
	 * Is called when all interpreters are gone, though another may start. It does not need the
	 * GIL.
	 */
	void (*finish)(void);
};

/* Up to 3.11 there is a profile function, of which each thread has one. */
extern const struct events profile_events;
/* From 3.12 there is sys.monitoring, which covers all threads and has room for several tools. */
extern const struct events monitoring_events;

static inline const struct events *events_of_version(void)
{
	return py.minor < MONITORING_MINOR ? &profile_events : &monitoring_events;
}

/* These are for the current interpreter. The first to start also measures the hooks. */
void events_start(bool is_first, bool is_running);
void events_stop(void);

/* Puts the key in the dictionary, which may be NULL, and returns whether the key is new there. */
bool events_first_visit(struct object *dictionary, const char *key);

/* Whether the current interpreter has been made to report its calls. */
bool events_interpreter_is_traced(void);

#pragma GCC visibility pop
