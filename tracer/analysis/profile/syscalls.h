/* The selected system calls by name, with their errors. Of several runs, figures are medians. */
#pragma once

#include "analysis/read/selection.h"

enum syscall_figure {
	SYSCALL_TIME,
	SYSCALL_CALLS, /* the calls that returned, which alone have time */
	SYSCALL_ERRORS,
	SYSCALL_UNFINISHED, /* calls that the thread or the trace ended in, as exit_group always */
	SYSCALL_FIGURES
};

#define ERROR_NAME_SIZE 24
/* More than the kernel has; a damaged trace's further ones are counted, but not named. */
#define MAX_ERROR_NAMES 160

struct syscall_error {
	char name[ERROR_NAME_SIZE]; /* of capitals, digits and underscores */
	uint64_t count;
	size_t row; /* of the counts, while they are taken */
};

struct syscall_row {
	const char *name; /* without the prefix; not safe to print */
	uint64_t figures[SYSCALL_FIGURES];
	VECTOR(struct syscall_error) errors; /* the commonest first */
};

/* Must not outlive its selection. */
struct syscall_table {
	VECTOR(struct syscall_row) rows;
	uint64_t totals[SYSCALL_FIGURES]; /* of the rows */
	size_t runs;
};

void syscall_table_init(struct syscall_table *table, const struct selection *selection);
void syscall_table_deinit(struct syscall_table *table);

/* The greatest first; SYSCALL_FIGURES sorts by name. */
void syscall_table_sort(struct syscall_table *table, enum syscall_figure key);
