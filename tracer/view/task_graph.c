#include "view/task_graph.h"

#include <sys/param.h>

#include "analysis/profile/outline.h"
#include "view/heading.h"
#include "view/report_rows.h"

#define MAX_LEVELS_SHOWN 100

/* A process's first thread stands for it, and is the parent of its other threads and its children.
 */
static void build_family(struct tree *tree, const struct report *report)
{
	const struct trace *trace = report->selection->trace;
	CLEANUP(map_deinit) struct map by_pid = { 0 };

	tree_init(tree);
	vector_each(row, &report->rows) {
		const struct trace_process *process = &trace->processes.items[row->thread->process];
		const uint64_t own = map_key((uint32_t)process->run, (uint32_t)process->pid);
		const uint64_t parent =
			map_key((uint32_t)process->run, (uint32_t)process->parent_pid);
		const uint32_t node =
			tree_add_child(tree, map_get(&by_pid, own) ?: map_get(&by_pid, parent),
				       (uint32_t)(row - report->rows.items));

		if (!map_get(&by_pid, own))
			map_put(&by_pid, own, node);
	}
}

static int by_start(const void *left, const void *right)
{
	const struct report_row *a = left, *b = right;

	return COMPARE(a->thread->start, b->thread->start) ?: COMPARE(a->thread, b->thread);
}

bool print_task_graph(const struct selection *selection)
{
	const struct report_style style = { .group_by = GROUP_BY_THREAD,
					    .fields = FIELD(TOTAL) | FIELD(SELF) | FIELD(CALLS) };
	CLEANUP(report_deinit) struct report report;
	CLEANUP(outline_deinit) struct outline outline = { 0 };
	struct document document = { 0 };
	AUTO_TREE tree = { 0 };

	if (!report_init(&report, selection, &style))
		return false;
	vector_sort(&report.rows, by_start);
	build_family(&tree, &report);
	document_heading(&document, selection, unmissed_samples(selection));
	outline_init(&outline, &tree, ORDER_FIRST_CALL, 0);

	struct table *table = table_open(&document, "threads", TABLE_RULED);

	for (struct outline_line line; outline_next(&outline, &line);) {
		if (!line.depth)
			continue;

		const struct report_row *row = &report.rows.items[tree.nodes.items[line.node].key];
		const struct trace_process *process =
			&selection->trace->processes.items[row->thread->process];
		AUTO_FREE char *name = text_format(
			"%*s%s%s", 2 * (int)MIN(line.depth - 1, MAX_LEVELS_SHOWN), "",
			row->thread->name, row->thread->tid == process->pid ? "" : " [thread]");

		table_row(table);
		table_duration(table, row->values[REPORT_TOTAL], "Total time");
		table_duration(table, row->values[REPORT_SELF], "Self time");
		table_number(table, row->values[REPORT_CALLS], "Calls");
		table_number(table, row->thread->tid, "TID");
		table_text(table, name, "Task");
	}
	table_close(table);
	document_end(&document);
	return true;
}
