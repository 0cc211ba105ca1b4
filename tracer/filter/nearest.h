/* Chooses, from many names, the few that someone most likely meant to type. */
#pragma once

#include <stddef.h>

#define NEAREST_COUNT 3

/* The caller sets typed, and leaves the rest zero. */
struct nearest {
	const char *typed;
	struct near_name {
		char *name;
		unsigned cost;
	} best[NEAREST_COUNT]; /* the likeliest first */
	size_t count;
};

void nearest_deinit(struct nearest *nearest);

/*
 * Keeps a copy of the name if it is near enough. Its last parts, after "::" or "/", are compared
 * too.
 */
void nearest_offer(struct nearest *nearest, const char *name);
