#include "system/table.h"

#include "system/kernel.h"

extern char table_arena[] __attribute__((visibility("hidden")));

static size_t arena_used;
static bool code_is_refused;

bool table_open(void *start, size_t size)
{
	const size_t before = (uintptr_t)start % arch_page_size();

	return !SYSCALL(SYS_mprotect, (char *)start - before, before + size,
			PROT_READ | PROT_WRITE);
}

bool table_open_once(void *start, size_t size, bool *is_open)
{
	if (__atomic_load_n(is_open, __ATOMIC_ACQUIRE))
		return true;
	if (!table_open(start, size))
		return false;
	__atomic_store_n(is_open, true, __ATOMIC_RELEASE);
	return true;
}

uint32_t table_take_index(uint32_t *last, uint32_t limit)
{
	if (__atomic_load_n(last, __ATOMIC_RELAXED) >= limit)
		return 0;

	const uint32_t index = __atomic_add_fetch(last, 1, __ATOMIC_RELAXED);

	return index < limit ? index : 0;
}

void table_link(uint32_t *head, uint32_t *next, uint32_t entry)
{
	*next = __atomic_load_n(head, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(head, next, entry, false, __ATOMIC_SEQ_CST,
					    __ATOMIC_RELAXED))
		;
}

void *table_take(size_t size)
{
	size = align_up(size, FTR_CACHE_LINE);

	const size_t start = __atomic_fetch_add(&arena_used, size, __ATOMIC_RELAXED);

	return start + size <= ARENA_SIZE && table_open(table_arena + start, size) ?
		       table_arena + start :
		       NULL;
}

/*
 * The code is written elsewhere and moved into place, so it is never writable and executable at
 * once, and threads that race here replace it with the same bytes.
 */
bool table_install_code(uint8_t *pages, size_t size, size_t piece,
			void (*write)(uint8_t *code, uintptr_t address))
{
	uint8_t *code = code_is_refused ? NULL : kernel_allocate(size);

	if (!code)
		return false;
	for (size_t offset = 0; offset < size; offset += piece)
		write(code + offset, (uintptr_t)pages + offset);
	code_is_refused = SYSCALL(SYS_mprotect, code, size, PROT_READ | PROT_EXEC) != 0;
	if (!code_is_refused && !kernel_failed(SYSCALL(SYS_mremap, code, size, size,
						       MREMAP_MAYMOVE | MREMAP_FIXED, pages)))
		return true;
	kernel_free(code, size);
	return false;
}
