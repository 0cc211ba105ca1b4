#include "analysis/runs.h"

struct member {
	uint64_t run;
	uint32_t thread;
};

static int by_run_then_thread(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return COMPARE(a->run, b->run) ?: COMPARE(a->thread, b->thread);
}

void runs_init(struct runs *runs, const struct selection *selection)
{
	AUTO_FREE VECTOR(struct member) members = { 0 };

	vector_each(thread, &selection->threads)
		vector_push(&members,
			    (struct member){ trace_thread_process(selection->trace, *thread)->run,
					     *thread });
	vector_sort(&members, by_run_then_thread);
	*runs = (struct runs){ .numbers = NEW_ARRAY(uint64_t, members.count),
			       .threads = NEW_ARRAY(uint32_t, members.count),
			       .starts = NEW_ARRAY(size_t, members.count + 2) };
	for (size_t i = 0; i < members.count; i++) {
		if (!i || members.items[i].run != members.items[i - 1].run) {
			runs->numbers[runs->count] = members.items[i].run;
			runs->starts[runs->count++] = i;
		}
		runs->threads[i] = members.items[i].thread;
	}
	runs->count = runs->count ?: 1;
	runs->starts[runs->count] = members.count;
}

void runs_deinit(struct runs *runs)
{
	free(runs->numbers);
	free(runs->threads);
	free(runs->starts);
}

struct selection selection_of_run(const struct selection *whole, const struct runs *runs,
				  size_t index)
{
	struct selection part = *whole;

	part.threads.items = runs->threads + runs->starts[index];
	part.threads.count = part.threads.capacity = runs->starts[index + 1] - runs->starts[index];
	return part;
}
