#include "record/stream/notices.h"

#include <sys/param.h>

#include "base/text.h"

struct process *notices_claim_process(const struct notice_receivers *to, uint32_t id, pid_t pid,
				      bool foreign_pids)
{
	struct process *process = processes_find(to->processes, id);

	if (process)
		return process;
	process = foreign_pids ? NULL : processes_find_pid(to->processes, pid);
	if (!process || !process->awaits_runtime)
		process = foreign_pids ? NULL : sampler_claim_process(to->sampler, pid);
	if (!process)
		process = processes_add(to->processes,
					(struct trace_process){ .pid = (uint32_t)pid });
	process->awaits_runtime = false;
	to->processes->has_foreigners |= foreign_pids;
	map_put(&to->processes->by_id, id, process->number);
	return process;
}

static void take_start(const struct notice_receivers *to, const struct ftr_notice *notice,
		       char **words)
{
	struct process *process =
		notices_claim_process(to, notice->process, notice->pid, notice->foreign_pids);
	const uint32_t module = notice->kind == FTR_NOTICE_STARTED ? notice->value : 0;

	processes_take_start(to->processes, process, notice, words,
			     symbolizer_module(to->output->symbolizer, module)->number);
}

bool notices_take(const struct notice_receivers *to, const struct ftr_notice *notice)
{
	char **words = words_split(notice->text, MIN(notice->text_length, sizeof(notice->text)));
	bool is_known = true;
	struct ftr_span span;

	switch (notice->kind) {
	case FTR_NOTICE_STARTED:
	case FTR_NOTICE_FORKED:
		take_start(to, notice, words);
		break;
	case FTR_NOTICE_SNAPSHOT:
		output_request_snapshot(to->output, "by ftr_snapshot()",
					timebase_ns(to->processes->timebase, notice->time), NULL);
		break;
	case FTR_NOTICE_ACTIONS:
		if (notice->value < FTR_MAX_SITES)
			segment_set_synthetic_actions(
				to->plans->segment, notice->value,
				actions_of_synthetic(to->plans->actions, notice->value));
		break;
	case FTR_NOTICE_WARNING:
		note_from_runtime(to->output->notes, words[0] ?: "");
		break;
	case FTR_NOTICE_UNAPPLIED:
		plans_note_failure(to->plans, notice->value, (uint32_t)notice->id);
		break;
	case FTR_NOTICE_TRAMPOLINE_AREA:
		memcpy(&span, notice->text, sizeof(span));
		if (!notice->foreign_pids)
			sampler_note_trampoline_area(to->sampler, notice->pid, span.start,
						     span.size);
		break;
	default:
		is_known = processes_take_notice(to->processes, notice, words[0] ?: "");
	}
	words_destroy(words);
	return is_known;
}
