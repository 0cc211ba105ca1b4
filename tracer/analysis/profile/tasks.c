#include "analysis/profile/tasks.h"

#include "base/map.h"

void tasks_init(struct tasks *tasks, const struct selection *selection, bool by_process)
{
	const struct trace *trace = selection->trace;
	CLEANUP(map_deinit) struct map rows = { 0 };

	*tasks = (struct tasks){ .rows = NEW_ARRAY(uint32_t, selection->threads.count) };
	vector_grow(&tasks->threads, 1);
	for (size_t i = 0; i < selection->threads.count; i++) {
		const uint32_t thread = selection->threads.items[i];
		const struct trace_process *image = trace_thread_process(trace, thread);
		const uint64_t key =
			by_process ? map_key((uint32_t)image->run, (uint32_t)image->pid) : i;

		if (!map_get(&rows, key)) {
			map_put(&rows, key, (uint32_t)tasks->threads.count);
			vector_push(&tasks->threads, thread);
		}
		tasks->rows[i] = map_get(&rows, key);
		if (image > trace_thread_process(trace, tasks->threads.items[tasks->rows[i]]))
			tasks->threads.items[tasks->rows[i]] = thread;
	}
}

void tasks_deinit(struct tasks *tasks)
{
	free(tasks->rows);
	vector_deinit(&tasks->threads);
}

const char *process_host(const struct trace *trace, const struct trace_process *process)
{
	return process->part ? process->host : trace->runs.items[process->run].host;
}
