/*
 * Takes out of a block's columns the untimed calls that have no timed callee. They are most of the
 * events where a compiler inlines much, and change no time but by the cost of their hooks. So a
 * reader that wants only times need not decode them.
 */
#pragma once

#include "trace/trace.h"

typedef VECTOR(uint16_t) token_list;

/* What omit_untimed needs of each token; or NULL if no site is untimed. The caller frees it. */
uint16_t *list_token_classes(const struct trace *trace);

/*
 * The columns have a token and an unpacked delta for each event. Returns how many events are left,
 * and gives their places for omitted_after, which need room for one more. The tokens of the omitted
 * entries are appended to the list, unless that is NULL.
 */
size_t omit_untimed(const uint16_t *classes, uint16_t *tokens, uint8_t *deltas, size_t count,
		    uint16_t *places, token_list *entries);

/* How many events were omitted after one that is left. Only a plain entry or exit has any. */
static inline uint16_t omitted_after(const uint16_t *places, size_t event)
{
	return (uint16_t)(places[event + 1] - places[event] - 1);
}
