/*
 * Each thread's block of counts; see struct ftr_count. A thread takes one when it first calls a
 * counted function. Where it can have none, such calls stay timed, so none is ever lost. A thread's
 * first call is always timed, so that the thread has a span and its samples have a caller. Safe in
 * hooks.
 */
#pragma once

#include <stdbool.h>

#include <ftr/protocol.h>

/* The thread's count with this index; or NULL. The session must be active. */
struct ftr_count *counts_find(uint32_t index);

/*
 * Counts a call, and grants the fast paths a new batch if they need one. The recorder is told of
 * each batch, by the tag of a site that the count is for. Returns false if it cannot be told.
 */
bool counts_add(struct ftr_count *count, uint32_t tag);
