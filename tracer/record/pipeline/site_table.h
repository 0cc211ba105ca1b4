/*
 * What stack repair knows of the runtime's sites and their hosts. All workers read one table, and
 * whoever learns something excludes the others first. So a pointer to a site lasts only until the
 * next event is emitted or the next site is described.
 */
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "record/symbolize/call_site.h"

/* An entry's tag is twice its site's index, and an exit's is one more. */
#define TAG_LIMIT (2 * FTR_MAX_SITES)

/* Fills in a site that has not been seen before, or leaves it zero if there is no such site. */
typedef void site_describer(void *argument, uint32_t index, struct call_site *site);

/* Zero but for the first two fields to begin with. */
struct site_table {
	site_describer *describe;
	void *describe_argument;
	VECTOR(struct call_site) sites; /* by shared index */
	struct map opened_hosts;
	struct map fiber_starters; /* return addresses that were seen at the base of a new stack */
};

void site_table_deinit(struct site_table *table);

/* The site of a tag that is an entry's or an exit's, described if it is new; or else NULL. */
const struct call_site *site_table_find(struct site_table *table, uint32_t tag);

/* Only then must a running call of the host have a frame, so that frames above it are dead. */
bool site_table_always_opens(const struct site_table *table, uint64_t host);

/* From now on, the host may be called without an event. */
void site_table_forget_host(struct site_table *table, uint64_t host);

void site_table_add_fiber_starter(struct site_table *table, ftr_address caller);

static inline bool site_table_starts_fibers(const struct site_table *table, ftr_address caller)
{
	return map_get(&table->fiber_starters, caller);
}
