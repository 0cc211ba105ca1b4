#include "record/symbolize/kernel_names.h"

#include <stdio.h>
#include <string.h>

#include "base/order.h"
#include "base/text.h"

static int by_address(const void *left, const void *right)
{
	const struct kernel_query *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

/* "ADDRESS TYPE NAME", in no sure order. Addresses are 0 for those who may not see them. */
static void offer_to_next_query(kernel_queries *queries, char *line)
{
	uint64_t start = strtoull(line, &line, 16);
	size_t next = vector_count_leading(entry, queries, entry->address < start);

	if (next == queries->count || start <= queries->items[next].start ||
	    strlen(line) <= strlen(" t ") || !strchr("tTwW", line[1]))
		return;

	struct kernel_query *query = &queries->items[next];
	char *name = line + strlen(" t ");

	name[strcspn(name, "\t\n")] = '\0';
	free(query->name);
	query->name = text_copy(name);
	query->start = start;
}

void kernel_names_find(kernel_queries *queries)
{
	FILE *file = queries->count ? fopen("/proc/kallsyms", "re") : NULL;
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	if (!file)
		return;
	vector_sort(queries, by_address);
	while (getline(&line, &capacity, file) > 0)
		offer_to_next_query(queries, line);
	fclose(file);
	for (struct kernel_query *query = queries->items + 1;
	     query < queries->items + queries->count; query++) {
		if (!query->name && query[-1].name) {
			query->name = text_copy(query[-1].name);
			query->start = query[-1].start;
		}
	}
}
