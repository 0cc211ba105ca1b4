#include "site/globals.h"

#include <link.h>

#include "session/module.h"
#include "session/session.h"
#include "system/kernel.h"
#include "system/table.h"

#define MAX_LIBRARIES 512

struct range {
	uintptr_t start, end;
};

/*
 * Only the thread that has set is_busy adds to these. They merely say when module_find() is worth
 * asking, so a reader that sees a range half written loses no more than a name or some time.
 */
static struct range libraries[MAX_LIBRARIES];
static PER_SESSION struct range all_libraries;
static PER_SESSION uint32_t library_count, modules_seen;
static bool is_busy;

/* The executable is never unloaded. Its end is stored (release) after its other fields. */
static PER_SESSION struct module executable;

static bool holds(const struct range *range, uintptr_t pointer)
{
	return pointer < __atomic_load_n(&range->end, __ATOMIC_RELAXED) &&
	       pointer >= __atomic_load_n(&range->start, __ATOMIC_RELAXED);
}

static void set_range(struct range *range, uintptr_t start, uintptr_t end)
{
	__atomic_store_n(&range->start, start, __ATOMIC_RELAXED);
	__atomic_store_n(&range->end, end, __ATOMIC_RELAXED);
}

static void set_executable(struct module module)
{
	if (executable.end)
		return;
	executable.start = module.start;
	executable.bias = module.bias;
	executable.index = module.index;
	__atomic_store_n(&executable.end, module.end, __ATOMIC_RELEASE);
}

bool globals_are_listed(void)
{
	return __atomic_load_n(&shared->last_module, __ATOMIC_RELAXED) ==
	       __atomic_load_n(&modules_seen, __ATOMIC_RELAXED);
}

/* Another thread may free an entry of the loader's list, so the kernel copies each. */
void globals_list(void)
{
	struct link_map *previous = NULL, map = { 0 };
	struct range all = { UINTPTR_MAX, 0 };
	uint32_t count = 0;

	if (__atomic_exchange_n(&is_busy, true, __ATOMIC_ACQUIRE))
		return;
	for (struct link_map *entry = _r_debug.r_map;
	     entry && count < MAX_LIBRARIES && kernel_read(&map, (uintptr_t)entry, sizeof(map)) &&
	     map.l_prev == previous;
	     previous = entry, entry = map.l_next) {
		/* A static program has no dynamic section, but the runtime is a part of it. */
		const struct module module =
			module_find((uintptr_t)map.l_ld ?: (uintptr_t)libraries);

		if (!previous) {
			set_executable(module);
		} else if (module.index) {
			set_range(&libraries[count++], module.start, module.end);
			all.start = module.start < all.start ? module.start : all.start;
			all.end = module.end > all.end ? module.end : all.end;
		}
	}
	set_range(&all_libraries, all.start, all.end);
	__atomic_store_n(&library_count, count, __ATOMIC_RELAXED);
	__atomic_store_n(&modules_seen, __atomic_load_n(&shared->last_module, __ATOMIC_RELAXED),
			 __ATOMIC_RELAXED);
	__atomic_store_n(&is_busy, false, __ATOMIC_RELEASE);
}

__attribute__((noinline)) static ftr_file_page find_in_libraries(uintptr_t pointer)
{
	const uint32_t count = __atomic_load_n(&library_count, __ATOMIC_RELAXED);

	for (struct range *range = libraries; range < libraries + count; range++) {
		if (!holds(range, pointer))
			continue;

		const struct module module = module_find(pointer);

		/* The library has been unloaded. */
		if (!module.index)
			set_range(range, 0, 0);
		return ftr_file_page_make(module.index, pointer - module.bias);
	}
	return 0;
}

ftr_file_page globals_find(uintptr_t pointer)
{
	if (pointer < __atomic_load_n(&executable.end, __ATOMIC_ACQUIRE) &&
	    pointer >= executable.start)
		return ftr_file_page_make(executable.index, pointer - executable.bias);
	return holds(&all_libraries, pointer) ? find_in_libraries(pointer) : 0;
}
