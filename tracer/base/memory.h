/* Allocation that cannot fail (the process ends instead), and growable arrays. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns its argument, the result of an allocation. If that is NULL, ends the process. */
__attribute__((returns_nonnull)) void *must(void *memory);

#define NEW_ARRAY(type, count) ((type *)must(calloc((count) ?: 1, sizeof(type))))
#define NEW(type) NEW_ARRAY(type, 1)

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointee)

/* A growable array. All zero is empty. Growing moves the items. AUTO_FREE works on a vector too. */
#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/*
 * These serve the macros below, and return the items' new address. The second zeroes the new items.
 */
void *vector_enlarge(void *items, size_t *capacity, size_t wanted, size_t item_size);
void *vector_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for more items. */
#define vector_reserve(vector, more)                                                           \
	((vector)->capacity - (vector)->count >= (more) ?                                      \
		 (void)0 :                                                                     \
		 (void)((vector)->items = vector_enlarge((vector)->items, &(vector)->capacity, \
							 (vector)->count + (more),             \
							 sizeof(*(vector)->items))))

#define vector_push(vector, ...) \
	(vector_reserve(vector, 1), (vector)->items[(vector)->count++] = (__VA_ARGS__))

/* Grows the vector to at least this many items. The new items are zero. */
#define vector_grow(vector, wanted)                                                              \
	((vector)->items = vector_extend((vector)->items, &(vector)->count, &(vector)->capacity, \
					 wanted, sizeof(*(vector)->items)))

/* Sets an item, and grows the vector to hold it. */
#define vector_set(vector, index, ...) \
	(vector_grow(vector, (size_t)(index) + 1), (vector)->items[index] = (__VA_ARGS__))

/* Appends copies of this many items. */
#define vector_append(vector, from, more)                          \
	((more) ? (vector_reserve(vector, more),                   \
		   memcpy((vector)->items + (vector)->count, from, \
			  (more) * sizeof(*(vector)->items)),      \
		   (void)((vector)->count += (more))) :            \
		  (void)0)

/* Removes this many items from the front. */
#define vector_drop(vector, dropped)                                         \
	(((vector)->count -= (dropped)) ?                                    \
		 (void)memmove((vector)->items, (vector)->items + (dropped), \
			       (vector)->count * sizeof(*(vector)->items)) : \
		 (void)0)

/* Removes the items for which the condition is false, and keeps the order of the others. */
#define vector_filter(item, vector, condition)                      \
	do {                                                        \
		size_t left_ = 0;                                   \
		vector_each(item, vector)                           \
			if (condition)                              \
				(vector)->items[left_++] = *(item); \
		(vector)->count = left_;                            \
	} while (0)

#define vector_last(vector) ((vector)->items[(vector)->count - 1])

#define vector_each(item, vector)                 \
	for (__auto_type(item) = (vector)->items; \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                          \
	((vector)->count ?                                                                    \
		 qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) : \
		 (void)0)

#define vector_deinit(vector) \
	(free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

/* For comparison functions: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
