#include "record/run.h"

#include <sys/param.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/units.h"
#include "record/stream/drain.h"
#include "record/machine.h"
#include "record/launch/signals.h"
#include "record/ptrace/stops.h"

enum launch_outcome run_launch(struct program_run *run, struct recording *recording,
			       const struct launch *launch, const struct record_request *request,
			       bool warms_up)
{
	const bool with_samples = request->counters.count && !warms_up;
	struct held_child child;

	*run = (struct program_run){ .strangers = children_list(), .waits = WAITS_OFF };
	run->is_held = request->syscalls && !warms_up && !program_is_privileged(launch->path);
	recording->tracees.libraries = launch->preload;
	signals_block();
	if (!launch_hold(&child, launch, &recording->segment))
		return LAUNCH_FAILED;
	if (run->is_held && !stops_seize(recording, child.pid)) {
		launch_abandon(&child);
		return LAUNCH_REFUSED;
	}
	/* First, in case locked memory is too short for both. */
	if (with_samples && !sampler_await(&recording->sampler, child.pid, launch->command)) {
		launch_abandon(&child);
		return LAUNCH_REFUSED;
	}
	if (!request->no_waits && !warms_up)
		run->waits = switch_rings_open(&recording->waiters.rings, child.pid,
					       &run->waits_remark) ?
				     WAITS_RECORDED :
				     WAITS_REFUSED;
	/* The kernel can take milliseconds over that, which are no part of the run. */
	run->start = monotonic_ns() - recording->timebase.origin;
	if (run->is_held)
		run->loaded_at = stops_await_exec(&child);
	if (!launch_release(&child))
		return LAUNCH_FAILED;
	signals_start(&recording->segment);
	run->supervision.program = child.pid;
	processes_expect_exec(&recording->processes, child.pid, launch->path);
	return LAUNCHED;
}

void run_deinit(struct program_run *run)
{
	vector_deinit(&run->strangers);
	free(run->waits_remark);
	free(run->directory);
}

void run_write_record(const struct program_run *run, struct recording *recording,
		      const struct record_request *request)
{
	machine_write_run(&recording->writer, &recording->timebase, recording->run,
			  (struct trace_run){ .command = request->command,
					      .directory = run->directory,
					      .filters = request->filters,
					      .start = run->start,
					      .waits = run->waits,
					      .waits_remark = run->waits_remark,
					      .warmups = request->warmups,
					      .pinned = (char *)request->pinning.text });
}

void run_follow(struct program_run *run, struct recording *recording,
		const struct record_request *request)
{
	recording->run += !recording->writer.is_warming_up;
	recording->processes.first_of_run = recording->processes.all.count;
	run_write_record(run, recording, request);
	if (run->is_held)
		stops_begin(recording, run->supervision.program,
			    recording->timebase.origin + run->start, run->loaded_at);
	supervise(recording, &run->supervision, &run->strangers);
	stops_finish(recording);
}

void run_count_losses(const struct recording *recording, struct trace_end *end)
{
	const struct ftr_shared *shared = recording->segment.shared;

	end->paused = recording->paused;
	end->lost[LOSS_OVERWRITTEN] = recording->overwritten + recording->repair.nonsense;
	if (recording->header_overwritten) {
		/* How many is unknown, but the trace must not pass for whole. */
		end->lost[LOSS_OVERWRITTEN]++;
	} else {
		end->lost[LOSS_NO_BUFFER] = shared->lost_calls[FTR_LOSS_NO_CHUNK];
		end->lost[LOSS_NO_SITE] = shared->lost_calls[FTR_LOSS_NO_SITE];
	}
}

static struct trace_end describe_end(struct recording *recording,
				     const struct supervision *supervision)
{
	struct trace_end end = supervision->usage;
	int status = supervision->wait_status;

	end.time = timebase_ns(&recording->timebase, supervision->ended_at);
	end.ending = WIFSIGNALED(status) ? ENDING_SIGNAL : ENDING_EXIT;
	end.status = (uint64_t)(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
	if (supervision->program)
		end.ending = ENDING_DETACHED;
	run_count_losses(recording, &end);
	return end;
}

static void write_triggered_finish(struct recording *recording, uint64_t run_end)
{
	const uint64_t *finish = &recording->actions.setup.finish;

	if (!recording->actions.filters || recording->writer.is_warming_up)
		return;
	actions_take_switches(&recording->actions, &recording->timebase);
	if (*finish != FILTER_FOREVER)
		trace_writer_add(&recording->writer, BLOCK_GAPS,
				 &(struct trace_gap){ GAP_TRIGGER, .start = *finish,
						      .end = MAX(*finish, run_end) });
}

static void reset_triggers(struct actions *actions, struct ftr_shared *shared)
{
	shared->finished = 0;
	shared->triggered_off = actions->setup.starts_off;
	actions->last_switch = shared->last_trigger;
	actions->setup.finish = FILTER_FOREVER;
	actions->setup.switches.count = actions->setup.switches_dropped = 0;
}

static void prepare_for_next(struct recording *recording)
{
	struct ftr_shared *shared = recording->segment.shared;

	reset_triggers(&recording->actions, shared);
	ftr_toggle(shared, !recording->actions.starts_dormant, timebase_now(&recording->timebase));
	recording->writer.uses_margin = false;
	costs_restart(&recording->costs);
	memset(shared->lost_calls, 0, sizeof(shared->lost_calls));
	shared->closed_chunks = recording->drained_chunks = 0;
	recording->paused = recording->overwritten = recording->repair.nonsense = 0;
	if (recording->writer.is_warming_up) {
		processes_deinit(&recording->processes);
		recording->processes = (struct processes){ 0 };
		recording->threads = 0;
		trace_writer_end_warm_up(&recording->writer);
	}
}

struct trace_end run_finish(struct program_run *run, struct recording *recording,
			    const struct record_request *request, bool is_last)
{
	recording->writer.uses_margin = true;
	drain_finish(recording, run->supervision.all_gone, is_last);
	processes_finish(recording, run->supervision.all_gone);
	if (run->waits == WAITS_RECORDED && recording->waiters.has_foreigners) {
		free(run->waits_remark);
		run->waits_remark = text_copy("threads in another PID namespace have none");
		run_write_record(run, recording, request);
	}

	struct trace_end end = describe_end(recording, &run->supervision);

	end.lost_switches =
		recording->limit.lost_switches + switch_rings_close(&recording->waiters.rings);
	end.lost_samples = recording->limit.lost_samples + sampler_finish(&recording->sampler);
	write_triggered_finish(recording, end.time);
	if (!is_last)
		prepare_for_next(recording);
	return end;
}
