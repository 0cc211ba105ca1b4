#include "filter/name_list.h"

#include <string.h>

#include "base/order.h"

void name_list_deinit(name_list *list)
{
	vector_each(name, list)
		free(*name);
	vector_deinit(list);
}

void name_list_sort(name_list *list)
{
	size_t kept = 0;

	vector_sort(list, compare_texts);
	vector_each(name, list) {
		if (kept && !strcmp(*name, list->items[kept - 1]))
			free(*name);
		else
			list->items[kept++] = *name;
	}
	list->count = kept;
}
