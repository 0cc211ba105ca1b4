#include "site/stash.h"

#define ENTRY_BITS 12

/* The check ties the word to its key, so an entry that two writers have torn is not accepted. */
static struct entry {
	uint64_t word, check;
} entries[1 << ENTRY_BITS];

static uint64_t scramble(uint64_t key)
{
	return key * 0x9e3779b97f4a7c15;
}

static struct entry *entry_of(uint64_t key)
{
	return &entries[scramble(key) >> (64 - ENTRY_BITS)];
}

void stash_put(uint64_t key, uint64_t word)
{
	__atomic_store_n(&entry_of(key)->word, word, __ATOMIC_RELAXED);
	__atomic_store_n(&entry_of(key)->check, word ^ scramble(key), __ATOMIC_RELAXED);
}

uint64_t stash_find(uint64_t key)
{
	uint64_t word = __atomic_load_n(&entry_of(key)->word, __ATOMIC_RELAXED);
	uint64_t check = __atomic_load_n(&entry_of(key)->check, __ATOMIC_RELAXED);

	return (word ^ check) == scramble(key) ? word : 0;
}
