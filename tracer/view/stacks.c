#include "view/stacks.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "view/heading.h"

static void describe_thread(FILE *text, const struct selection *selection, uint32_t number,
			    size_t max_frames)
{
	const struct trace_thread *thread = &selection->trace->threads.items[number];
	const struct trace_process *process = trace_thread_process(selection->trace, number);
	AUTO_FREE char *name = text_printable(thread->name);
	AUTO_FREE char *ending = ending_text(process->ending, process->signal);
	size_t shown = MIN(thread->last_stack.count, max_frames);

	fprintf(text, "process %" PRIu64 " %s%s; thread %" PRIu64 " (%s) was in:\n", process->pid,
		process->ending == ENDING_SIGNAL ? "was " : "", ending, thread->tid, name);
	for (size_t i = 0; i < shown; i++) {
		const struct names *names = &selection->names;
		const struct logical_function *function =
			&names->functions.items[names->by_site[thread->last_stack.items[i]]];

		fprintf(text, "  #%-2zu %s\n", i, function->label);
	}
	if (thread->open_calls > shown)
		fprintf(text, "  ... and %s\n",
			counted(thread->open_calls - shown, "outer call").text);
}

static bool has_died(const struct trace *trace, uint32_t thread)
{
	const struct trace_process *process = trace_thread_process(trace, thread);

	if (!trace->threads.items[thread].open_calls || process->ending < ENDING_SIGNAL)
		return false;
	if (process_was_terminated(process))
		vector_each(other, &trace->processes)
			if (other->pid && other->pid == process->parent_pid &&
			    other->run == process->run)
				return false;
	return true;
}

char *describe_deaths(const struct selection *selection, size_t max_threads, size_t max_frames)
{
	const struct trace *trace = selection->trace;
	char *result = NULL;
	size_t size, dead = 0;
	FILE *text = must(open_memstream(&result, &size));

	vector_each(thread, &selection->threads)
		if (has_died(trace, *thread) && dead++ < max_threads)
			describe_thread(text, selection, *thread, max_frames);
	if (dead > max_threads)
		fprintf(text, "... and %zu more thread%s, which 'ftr replay' lists at its end\n",
			dead - max_threads, plural(dead - max_threads));
	fclose(text);
	return must(result);
}
