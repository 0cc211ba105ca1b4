#include "export/tracks.h"

#include <inttypes.h>

#include "base/map.h"
#include "view/heading.h"

/* Linux stops at 4,194,304. */
#define FIRST_STAND_IN 10000000

struct ids {
	struct map taken;
	uint32_t stand_ins;
};

struct shown_process {
	uint32_t pid;
	bool has_main_thread;
};

static uint32_t claim(struct ids *ids, uint64_t id)
{
	if (!id || id >= FIRST_STAND_IN || map_get(&ids->taken, id))
		return FIRST_STAND_IN + ++ids->stand_ins;
	map_put(&ids->taken, id, true);
	return (uint32_t)id;
}

static char *name_with_id(const char *name, const char *kind, uint64_t id, uint32_t shown_id)
{
	AUTO_FREE char *text =
		id == shown_id ? NULL : text_format("%s (%s %" PRIu64 ")", name, kind, id);

	return text_printable(text ?: name);
}

static char *process_name(const struct trace *trace, const struct trace_process *process,
			  uint32_t shown_pid)
{
	AUTO_FREE char *command = abridged_command(process->command);
	const char *name =
		*command ? command : text_basename(trace->modules.items[process->module].path);
	AUTO_FREE char *text =
		process->part ? text_format("%s (%s on %s)", name, process->origin, process->host) :
		trace_has_several_runs(trace) ?
				text_format("run %" PRIu64 ": %s", process->run, name) :
				NULL;

	return name_with_id(text ?: name, "pid", process->pid, shown_pid);
}

track_list tracks_of(const struct selection *selection)
{
	const struct trace *trace = selection->trace;
	AUTO_FREE struct shown_process *processes =
		NEW_ARRAY(struct shown_process, trace->processes.count);
	struct ids ids = { 0 };
	track_list tracks = { 0 };

	vector_each(number, &selection->threads) {
		const struct trace_thread *thread = &trace->threads.items[*number];
		const struct trace_process *process = trace_thread_process(trace, *number);
		struct shown_process *shown = &processes[thread->process];
		struct track track = { .thread = *number };
		bool is_main = thread->tid == process->pid && !shown->has_main_thread;

		if (!shown->pid) {
			shown->pid = claim(&ids, process->pid);
			track.process_name = process_name(trace, process, shown->pid);
		}
		shown->has_main_thread |= is_main;
		track.pid = shown->pid;
		track.tid = is_main ? shown->pid : claim(&ids, thread->tid);
		track.name = name_with_id(thread->name, "tid", thread->tid, track.tid);
		vector_push(&tracks, track);
	}
	map_deinit(&ids.taken);
	return tracks;
}

void tracks_deinit(track_list *tracks)
{
	vector_each(track, tracks) {
		free(track->name);
		free(track->process_name);
	}
	vector_deinit(tracks);
}
