#include "analysis/profile/process_summary.h"

#include <sys/param.h>

#include "base/map.h"

static void add_time(struct time_summary *sum, const struct time_summary *more)
{
	sum->time.median += more->time.median;
	sum->on_cpu += more->on_cpu;
	sum->blocked += more->blocked;
	sum->preempted += more->preempted;
	sum->error += more->error;
}

static void add_thread(struct summary_row *sum, const struct summary_row *more)
{
	sum->is_present |= more->is_present;
	add_time(&sum->total, &more->total);
	add_time(&sum->self, &more->self);
	sum->calls.median += more->calls.median;
	sum->samples += more->samples;
	sum->count += more->count;
	sum->sampled += more->sampled;
	sum->faults.total += more->faults.total;
	sum->faults.self += more->faults.self;
}

static void find_imbalance(struct process_rows *processes, const struct summary *summary)
{
	unsigned __int128 sum = 0;

	processes->least = summary->rows.count ? UINT64_MAX : 0;
	vector_each(row, &summary->rows) {
		sum += row->self.time.median;
		processes->least = MIN(processes->least, row->self.time.median);
		processes->most = MAX(processes->most, row->self.time.median);
	}
	processes->mean = (uint64_t)(sum / (summary->rows.count ?: 1));
}

void process_rows_init(struct process_rows *processes, struct summary *summary,
		       const struct selection *selection)
{
	CLEANUP(map_deinit) struct map by_pid = { 0 };
	struct summary_row *rows = summary->rows.items;

	*processes = (struct process_rows){ 0 };
	/* In place, since no process comes later than its first thread. */
	for (size_t i = 0; i < summary->rows.count; i++) {
		const struct trace_process *image =
			trace_thread_process(selection->trace, selection->threads.items[i]);
		uint64_t key = image->run << 32 | (uint32_t)image->pid;
		uint32_t number = map_get(&by_pid, key);

		if (number && processes->images.items) {
			add_thread(&rows[number - 1], &rows[i]);
			if (image > processes->images.items[number - 1])
				processes->images.items[number - 1] = image;
		} else {
			rows[processes->images.count] = rows[i];
			vector_push(&processes->images, image);
			map_put(&by_pid, key, (uint32_t)processes->images.count);
		}
	}
	summary->rows.count = processes->images.count;
	find_imbalance(processes, summary);
}

void process_rows_deinit(struct process_rows *processes)
{
	vector_deinit(&processes->images);
}

const char *process_host(const struct trace *trace, const struct trace_process *process)
{
	return process->part ? process->host : trace->runs.items[process->run].host;
}
