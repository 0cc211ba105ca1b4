#include "site/thunk.h"

#include "arch.h"
#include "session/session.h"
#include "site/site.h"
#include "system/table.h"

/* Thunks are given out in groups, and each group belongs to one file. */
#define GROUP_SIZE 4096
#define PER_GROUP (GROUP_SIZE / THUNK_SIZE)
#define GROUPS (THUNKS_SIZE / GROUP_SIZE)

_Static_assert(sizeof(struct thunk) == THUNK_SIZE && !offsetof(struct thunk, target), "layout.h");

extern uint8_t thunk_code[] __attribute__((visibility("hidden")));
extern struct thunk thunks[] __attribute__((visibility("hidden")));

static const struct thunk_set *owners[GROUPS];
static size_t groups_ready;

static bool take_group(struct thunk_set *set)
{
	size_t group = 0;

	while (group < groups_ready && owners[group])
		group++;
	if (group == groups_ready) {
		if (group == GROUPS || !table_open(&thunks[group * PER_GROUP], arch_page_size()) ||
		    !table_install_code(thunk_code + group * GROUP_SIZE, arch_page_size(),
					THUNK_SIZE, arch_write_thunk))
			return false;
		groups_ready += arch_page_size() / GROUP_SIZE;
	}
	owners[group] = set;
	set->next = (uint32_t)(group * PER_GROUP);
	return true;
}

struct thunk *thunk_add(struct thunk_set *set)
{
	return set->next % PER_GROUP || take_group(set) ? &thunks[set->next++] : NULL;
}

uintptr_t thunk_entry(const struct thunk *thunk)
{
	return (uintptr_t)thunk_code + (size_t)(thunk - thunks) * THUNK_SIZE;
}

void thunk_drop_all(struct thunk_set *set)
{
	for (size_t group = 0; group < groups_ready; group++) {
		uintptr_t code = (uintptr_t)thunk_code + group * GROUP_SIZE;

		if (owners[group] == set) {
			site_forget(code, code + GROUP_SIZE);
			owners[group] = NULL;
			/* A budget may have taken hooks out, and the next owner needs them. */
			if (shared->stepping == FTR_STEPS_COUNT)
				table_install_code((uint8_t *)(code & -arch_page_size()),
						   arch_page_size(), THUNK_SIZE, arch_write_thunk);
		}
	}
	set->next = 0;
}

struct thunk *thunk_at(uintptr_t address)
{
	uintptr_t offset = address - (uintptr_t)thunk_code;

	return offset < THUNKS_SIZE ? &thunks[offset / THUNK_SIZE] : NULL;
}
