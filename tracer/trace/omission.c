#include "trace/omission.h"

#include <sys/param.h>

/* Events are judged in windows, with a bit of a word for each. */
#define WINDOW 64

/* The two bits lie a byte apart, so that shifting and adding eight classes gives two masks. */
enum token_class {
	CLASS_TIMED,
	CLASS_UNTIMED = 1 << 0,
	CLASS_EXIT = 1 << 8,
	CLASS_UNUSUAL = CLASS_UNTIMED | CLASS_EXIT
};

uint16_t *list_token_classes(const struct trace *trace)
{
	const size_t tokens = (size_t)UINT16_MAX + 1;
	uint16_t *classes = NULL;

	for (size_t site = 1; site < MIN(trace->sites.count, tokens - TOKEN_EXIT); site++) {
		if (trace->sites.items[site].flags & SITE_UNTIMED) {
			classes = classes ?: NEW_ARRAY(uint16_t, tokens);
			classes[site + TOKEN_EXIT] = CLASS_UNTIMED;
		}
	}
	for (size_t token = 0; classes && token <= TOKEN_EXIT; token++)
		classes[token] = token == TOKEN_EXIT ? CLASS_EXIT : CLASS_UNUSUAL;
	return classes;
}

/* Which events have the time of a plain event before them, and are untimed entries, or exits. */
struct candidates {
	uint64_t entries, exits;
};

static inline struct candidates find_candidates(const uint16_t *classes, const uint16_t *tokens,
						const uint8_t *deltas)
{
	uint64_t low = 0, high = 0, later = 0;

	for (size_t first = WINDOW; first;) {
		uint64_t both = 0, word;

		first -= 8;
#pragma GCC unroll 8
		for (size_t i = 8; i--;)
			both = 2 * both + classes[tokens[first + i]];
		low = low << 8 | (uint8_t)both;
		high = high << 8 | both >> 8;
		/* This sets a bit in each byte that is not 0, and gathers those bits. */
		memcpy(&word, deltas + first, sizeof(word));
		word = (word + 0x0f0f0f0f0f0f0f0f) & 0x1010101010101010;
		later = later << 8 | word * 0x0010204081020408 >> 56;
	}
	/* An unusual event may not be wanted, so what follows it must stay. */
	return (struct candidates){ low & ~high & ~later & ~((low & high) << 1),
				    high & ~low & ~later };
}

/* For each bit, the nearest lower one that is not in the gaps. */
static inline uint64_t step_back(uint64_t bits, uint64_t gaps)
{
	uint64_t reached = bits >> 1, passable = gaps;

#pragma GCC unroll 6
	for (int distance = 1; distance < WINDOW; distance *= 2) {
		reached |= (reached & passable) >> distance;
		passable &= passable << distance;
	}
	return reached & ~gaps;
}

/* The events of whole calls. Each round finds those whose callees have all been found. */
static inline uint64_t find_calls(struct candidates candidates)
{
	uint64_t found = 0;

	for (;;) {
		/* The carry runs from each entry across the callees that were found. */
		const uint64_t next = ((candidates.entries & ~found) << 1) + found;
		const uint64_t exits = next & ~found & candidates.exits;

		if (!exits)
			return found;
		found |= exits | step_back(exits, found);
	}
}

size_t omit_untimed(const uint16_t *classes, uint16_t *tokens, uint8_t *deltas, size_t count,
		    uint16_t *places, token_list *entries)
{
	size_t kept = 0, i = 0;

	if (entries)
		vector_reserve(entries, count / 2);
	while (i + WINDOW <= count) {
		struct candidates candidates = find_candidates(classes, tokens + i, deltas + i);

		/* The last test keeps the distance between two places within their range. */
		if (!kept || tokens[kept - 1] < TOKEN_EXIT ||
		    (uint16_t)(i - places[kept - 1]) > INT16_MAX)
			candidates.entries &= ~1ULL;

		const uint64_t omitted = find_calls(candidates);
		/* Calls still open at the end may yet be omitted, so they are left over. */
		const uint64_t staying = ~omitted & ~candidates.entries;
		const int undecided = staying >> WINDOW / 2 ? __builtin_clzll(staying) : 0;
		const uint64_t decided = UINT64_MAX >> undecided;

		if (entries) {
			uint16_t *end = entries->items + entries->count;

			for (uint64_t rest = omitted & candidates.entries & decided; rest;
			     rest &= rest - 1)
				*end++ = tokens[i + (size_t)__builtin_ctzll(rest)];
			entries->count = (size_t)(end - entries->items);
		}
		for (uint64_t rest = ~omitted & decided; rest; rest &= rest - 1) {
			const size_t place = i + (size_t)__builtin_ctzll(rest);

			tokens[kept] = tokens[place];
			deltas[kept] = deltas[place];
			places[kept++] = (uint16_t)place;
		}
		i += WINDOW - (size_t)undecided;
	}
	for (; i < count; i++) {
		tokens[kept] = tokens[i];
		deltas[kept] = deltas[i];
		places[kept++] = (uint16_t)i;
	}
	places[kept] = (uint16_t)count;
	return kept;
}
