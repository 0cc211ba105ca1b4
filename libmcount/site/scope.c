#include "site/scope.h"

#include "system/table.h"

#define MAX_CALLS 63
#define KEPT_OPEN (1ULL << MAX_CALLS)
/* Positions are aligned, so this bit of one is free. */
#define IN_CHAIN 1

PER_SESSION uint64_t scope_calls;
/* By bit. An entry is 0 before its bit is cleared, so no thread takes a stale one for its own. */
static PER_SESSION uintptr_t positions[MAX_CALLS];

/* The index of an open call with just this entry, or -1. */
static int find(uintptr_t entry)
{
	uint64_t calls = __atomic_load_n(&scope_calls, __ATOMIC_RELAXED);

	for (calls = calls & KEPT_OPEN ? 0 : calls; calls; calls &= calls - 1)
		if (__atomic_load_n(&positions[__builtin_ctzll(calls)], __ATOMIC_RELAXED) == entry)
			return __builtin_ctzll(calls);
	return -1;
}

static bool take_out(uintptr_t entry)
{
	const int index = find(entry);

	if (index < 0)
		return false;
	__atomic_store_n(&positions[index], 0, __ATOMIC_RELAXED);
	__atomic_and_fetch(&scope_calls, ~(1ULL << index), __ATOMIC_RELEASE);
	return true;
}

void scope_enter(uintptr_t position)
{
	/* Two open calls in one place are of fibers that copy their stacks, or one is dead. */
	if (find(position) >= 0 || find(position | IN_CHAIN) >= 0)
		scope_keep_open();

	uint64_t calls = __atomic_load_n(&scope_calls, __ATOMIC_RELAXED), bit;

	/* When all the other bits are taken, the lowest free one is KEPT_OPEN. */
	do {
		if (calls & KEPT_OPEN)
			return;
		bit = ~calls & (calls + 1);
	} while (!__atomic_compare_exchange_n(&scope_calls, &calls, calls | bit, true,
					      __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
	if (bit != KEPT_OPEN)
		__atomic_store_n(&positions[__builtin_ctzll(bit)], position, __ATOMIC_RELAXED);
}

void scope_note_tail_call(uintptr_t position)
{
	for (int index; (index = find(position)) >= 0;)
		__atomic_store_n(&positions[index], position | IN_CHAIN, __ATOMIC_RELAXED);
}

/* Fibers that copy their stacks share positions, so not any return there may end a call. */
void scope_leave(uintptr_t position, bool has_opened)
{
	if (!has_opened || !take_out(position))
		take_out(position | IN_CHAIN);
}

void scope_keep_open(void)
{
	if (!(__atomic_load_n(&scope_calls, __ATOMIC_RELAXED) & KEPT_OPEN))
		__atomic_or_fetch(&scope_calls, KEPT_OPEN, __ATOMIC_RELAXED);
}
