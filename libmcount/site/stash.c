#include "site/stash.h"

#define PLACE_BITS 12

/* The check ties the word to its key, so an entry that two writers have torn is not accepted. */
static struct place {
	uint64_t word, check;
} places[1 << PLACE_BITS];

static uint64_t scramble(uint64_t key)
{
	return key * 0x9e3779b97f4a7c15;
}

static struct place *place_of(uint64_t key)
{
	return &places[scramble(key) >> (64 - PLACE_BITS)];
}

void stash_put(uint64_t key, uint64_t word)
{
	__atomic_store_n(&place_of(key)->word, word, __ATOMIC_RELAXED);
	__atomic_store_n(&place_of(key)->check, word ^ scramble(key), __ATOMIC_RELAXED);
}

uint64_t stash_find(uint64_t key)
{
	uint64_t word = __atomic_load_n(&place_of(key)->word, __ATOMIC_RELAXED);
	uint64_t check = __atomic_load_n(&place_of(key)->check, __ATOMIC_RELAXED);

	return (word ^ check) == scramble(key) ? word : 0;
}
