#include "record/pipeline/site_table.h"

#include "base/error.h"
#include "base/workers.h"

enum {
	HOST_ALWAYS_OPENED = 1,
	HOST_NO_LONGER_OPENED,
};

void site_table_deinit(struct site_table *table)
{
	vector_deinit(&table->sites);
	map_deinit(&table->opened_hosts);
	map_deinit(&table->fiber_starters);
}

static bool is_known(const struct site_table *table, uint32_t index)
{
	return index < table->sites.count && table->sites.items[index].role;
}

static bool describe(struct site_table *table, uint32_t index)
{
	struct call_site site = { 0 };

	workers_exclude();
	if (is_known(table, index))
		return true;
	table->describe(table->describe_argument, index, &site);
	if (!site.role)
		return false;
	vector_set(&table->sites, index, site);
	if (site.opens_host && !map_get(&table->opened_hosts, site.host))
		map_put(&table->opened_hosts, site.host, HOST_ALWAYS_OPENED);
	return true;
}

const struct call_site *site_table_find(struct site_table *table, uint32_t tag)
{
	const uint32_t index = tag / 2;

	if (unlikely(!is_known(table, index)) &&
	    (!index || tag >= TAG_LIMIT || !describe(table, index)))
		return NULL;

	const struct call_site *site = &table->sites.items[index];

	return site->role == (tag % 2 ? ROLE_ENTER : ROLE_LEAVE) ? NULL : site;
}

bool site_table_always_opens(const struct site_table *table, uint64_t host)
{
	return map_get(&table->opened_hosts, host) == HOST_ALWAYS_OPENED;
}

void site_table_forget_host(struct site_table *table, uint64_t host)
{
	workers_exclude();
	map_put(&table->opened_hosts, host, HOST_NO_LONGER_OPENED);
}

void site_table_add_fiber_starter(struct site_table *table, ftr_address caller)
{
	if (site_table_starts_fibers(table, caller))
		return;
	workers_exclude();
	map_put(&table->fiber_starters, caller, 1);
}
