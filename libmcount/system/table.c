#include "system/table.h"

#include "system/kernel.h"

extern char table_arena[] __attribute__((visibility("hidden")));

static size_t arena_used;

bool table_open(void *start, size_t size)
{
	const size_t before = (uintptr_t)start % arch_page_size();

	return !SYSCALL(SYS_mprotect, (char *)start - before, before + size,
			PROT_READ | PROT_WRITE);
}

void *table_take(size_t size)
{
	size = align_up(size, FTR_CACHE_LINE);

	const size_t start = __atomic_fetch_add(&arena_used, size, __ATOMIC_RELAXED);

	return start + size <= ARENA_SIZE && table_open(table_arena + start, size) ?
		       table_arena + start :
		       NULL;
}
