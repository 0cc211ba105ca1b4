#include "filter/nearest.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"

#define MAX_LENGTH 255
#define MIN_FRAGMENT 3
#define FAR UINT_MAX

enum cost {
	COST_SCOPE = 1, /* the scope was left out, or is not the name's */
	COST_CASE = 2,
	COST_EDIT = 10,
	COST_FRAGMENT = 15, /* plus one for each character that was left out */
	COST_SPREAD = 15, /* a name this much worse than the best is noise */
};

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/*
 * Counts insertions, deletions, changes and swaps of neighbours. Any result over the limit may
 * stand for a greater one.
 */
static size_t count_edits(const char *a, const char *b, size_t limit)
{
	size_t height = strlen(a), width = strlen(b);
	unsigned rows[3][MAX_LENGTH + 1];

	if (MAX(height, width) > MAX_LENGTH || MAX(height, width) - MIN(height, width) > limit)
		return limit + 1;
	for (unsigned j = 0; j <= MAX_LENGTH; j++)
		rows[0][j] = j;
	for (unsigned i = 1; i <= height; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];
		unsigned minimum = row[0] = i;

		for (size_t j = 1; j <= width; j++) {
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], older[j - 2] + 1);
			minimum = MIN(minimum, row[j]);
		}
		if (minimum > limit)
			return minimum;
	}
	return rows[height % 3][width];
}

static unsigned cost_of_spelling(const char *typed, const char *name)
{
	size_t length = strlen(typed), limit = MIN((length + 1) / 4 + (length == 2), 3);
	size_t edits = count_edits(typed, name, limit);
	unsigned cost = FAR;

	if (!edits)
		return strcmp(typed, name) != 0 ? COST_CASE : 0;
	if (edits <= limit && edits < strlen(name))
		cost = (unsigned)edits * COST_EDIT;
	if (length >= MIN_FRAGMENT && strcasestr(name, typed))
		cost = MIN(cost, COST_FRAGMENT + (unsigned)(strlen(name) - length));
	return cost;
}

/* What follows the first scope or directory, or NULL. */
static const char *inner_part(const char *name)
{
	const char *end = strpbrk(name, ":/");

	return end ? end + strspn(end, ":/") : NULL;
}

static unsigned cost_of(const char *typed, const char *name)
{
	const char *typed_last = typed, *last = name;
	unsigned best = cost_of_spelling(typed, name);

	for (const char *part; (part = inner_part(last)); last = part) {
		unsigned cost = cost_of_spelling(typed, part);

		if (cost != FAR)
			best = MIN(best, cost + COST_SCOPE);
	}
	while (inner_part(typed_last))
		typed_last = inner_part(typed_last);
	if (typed_last != typed && !strcasecmp(typed_last, last))
		best = MIN(best, COST_EDIT + COST_SCOPE);
	return best;
}

static void truncate_to(struct nearest *nearest, size_t count)
{
	while (nearest->count > count)
		free(nearest->best[--nearest->count].name);
}

void nearest_deinit(struct nearest *nearest)
{
	truncate_to(nearest, 0);
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	struct near_name *best = nearest->best;
	unsigned cost = cost_of(nearest->typed, name);
	size_t at = 0;

	if (cost == FAR)
		return;
	for (; at < nearest->count; at++) {
		int order = COMPARE(cost, best[at].cost) ?: strcmp(name, best[at].name);

		if (!order)
			return;
		if (order < 0)
			break;
	}
	if (at == NEAREST_COUNT)
		return;
	truncate_to(nearest, NEAREST_COUNT - 1);
	memmove(best + at + 1, best + at, (nearest->count++ - at) * sizeof(*best));
	best[at] = (struct near_name){ text_copy(name), cost };
	while (best[nearest->count - 1].cost > best[0].cost + COST_SPREAD)
		truncate_to(nearest, nearest->count - 1);
}
