#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

void *must(void *memory)
{
	if (!memory) {
		fputs("ftr: out of memory\n", stderr);
		_exit(EXIT_FAILURE);
	}
	return memory;
}

void *vector_enlarge(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(MAX(wanted, 8), 2 * *capacity);
	return must(reallocarray(items, *capacity, item_size));
}

void *vector_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
	if (wanted <= *count)
		return items;
	if (wanted > *capacity)
		items = vector_enlarge(items, capacity, wanted, item_size);
	memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
	*count = wanted;
	return items;
}
