#include "thunk.h"

#include "arch.h"
#include "code_pages.h"
#include "site.h"

#define PER_PAGE (FTR_PAGE / THUNK_SIZE)
#define PAGES (THUNKS_SIZE / FTR_PAGE)

_Static_assert(sizeof(struct thunk) == THUNK_SIZE && !offsetof(struct thunk, target), "layout.h");

extern uint8_t thunk_code[] __attribute__((visibility("hidden")));
extern struct thunk thunks[] __attribute__((visibility("hidden")));

static const struct thunk_set *owners[PAGES];
static size_t pages_ready;

static bool take_page(struct thunk_set *set)
{
	size_t page = 0;

	while (page < pages_ready && owners[page])
		page++;
	if (page == pages_ready) {
		if (page == PAGES || !code_install(thunk_code + page * FTR_PAGE, FTR_PAGE,
						   THUNK_SIZE, arch_write_thunk))
			return false;
		pages_ready++;
	}
	owners[page] = set;
	set->next = (uint32_t)(page * PER_PAGE);
	return true;
}

struct thunk *thunk_add(struct thunk_set *set)
{
	return set->next % PER_PAGE || take_page(set) ? &thunks[set->next++] : NULL;
}

uintptr_t thunk_entry(const struct thunk *thunk)
{
	return (uintptr_t)thunk_code + (size_t)(thunk - thunks) * THUNK_SIZE;
}

void thunk_drop_all(struct thunk_set *set)
{
	for (size_t page = 0; page < pages_ready; page++) {
		uintptr_t code = (uintptr_t)thunk_code + page * FTR_PAGE;

		if (owners[page] == set) {
			site_forget(code, code + FTR_PAGE);
			owners[page] = NULL;
		}
	}
	set->next = 0;
}

struct thunk *thunk_at(uintptr_t address)
{
	uintptr_t offset = address - (uintptr_t)thunk_code;

	return offset < THUNKS_SIZE ? &thunks[offset / THUNK_SIZE] : NULL;
}
