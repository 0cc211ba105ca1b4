#include "site/thunk.h"

#include "arch.h"
#include "session/session.h"
#include "site/site.h"
#include "system/bytes.h"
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

/* A file asks for its thunks in the same order each time, so the search begins at the last. */
static struct thunk *find(const struct thunk_set *set, uintptr_t slot)
{
	static size_t last;
	const size_t count = groups_ready * PER_GROUP;

	for (size_t i = 0; i < count; i++) {
		const size_t index = (last + i) % count;

		if (thunks[index].slot == slot && (!set || owners[index / PER_GROUP] == set))
			return &thunks[last = index];
	}
	return NULL;
}

struct thunk *thunk_of_slot(uintptr_t slot)
{
	return find(NULL, slot);
}

void thunk_retire_all(struct thunk_set *set)
{
	for (size_t group = 0; group < groups_ready; group++) {
		for (size_t i = 0; owners[group] == set && i < PER_GROUP; i++)
			thunks[group * PER_GROUP + i].is_hooked = true;
		set->has_retired |= owners[group] == set;
	}
}

struct thunk *thunk_add(struct thunk_set *set, uintptr_t slot)
{
	struct thunk *retired = set->has_retired ? find(set, slot) : NULL;

	if (retired)
		return retired;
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
			bytes_clear(&thunks[group * PER_GROUP], GROUP_SIZE);
			/* A budget may have taken hooks out, and the next owner needs them. */
			if (shared->stepping == FTR_STEPS_COUNT)
				table_install_code((uint8_t *)(code & -arch_page_size()),
						   arch_page_size(), THUNK_SIZE, arch_write_thunk);
		}
	}
	*set = (struct thunk_set){ 0 };
}

struct thunk *thunk_at(uintptr_t address)
{
	uintptr_t offset = address - (uintptr_t)thunk_code;

	return offset < THUNKS_SIZE ? &thunks[offset / THUNK_SIZE] : NULL;
}
