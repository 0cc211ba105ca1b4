#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "record/attach/attachment.h"
#include "record/diagnose/diagnose.h"
#include "record/launch/input.h"
#include "record/launch/python.h"
#include "record/launch/signals.h"
#include "record/launch/supervise.h"
#include "record/loop.h"
#include "record/output/aggregate.h"
#include "record/output/file.h"
#include "record/output/ring.h"
#include "record/perf/interrupt_cost.h"
#include "record/symbolize/locator.h"

#define FILLED "filled the trace"

/* Owns the parts of a recording. Each part is given what it needs, and none sees this struct. */
struct recorder {
	struct record_request *request;
	struct record_result *result;
	struct program program;
	bool implies_python; /* so there may well be no other calls */
	struct launch launch;
	struct destination destination;
	struct shared_segment segment;
	struct timebase timebase;
	struct trace_writer writer;
	struct notes notes;
	struct toggles toggles;
	struct costs costs;
	struct processes processes;
	struct symbolizer symbolizer;
	struct actions actions;
	struct plans plans;
	struct budget budget;
	struct output *output;
	struct counters counters; /* the request's, and those that it has by default */
	struct sampler *sampler;
	struct waiters *waiters;
	struct streams streams;
	struct drain *drain;
	struct tracees tracees;
	struct requests requests;
	struct trace_end end; /* of the last run, not yet written */
	pid_t survivor; /* the program, if `ftr control` has finished its trace */
	bool in_place; /* the finished trace has its name */
};

static int refuse_program(const char *name)
{
	int error = errno;

	if (error == ENOENT && !strchr(name, '/'))
		log_message("cannot run %s: not found in PATH", name);
	else if (error == ENOENT && !access(name, F_OK))
		log_message("cannot run %s: its interpreter is missing", name);
	else
		log_message("cannot run %s: %s", name, strerror(error));
	return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static struct output *create_output(struct recorder *r)
{
	const struct record_request *request = r->request;
	const struct output base = { &r->destination, &r->writer, &r->processes,     &r->toggles,
				     &r->symbolizer,  &r->notes,  .costs = &r->costs };

	if (request->aggregates)
		return aggregate_output_create(base, request->max_paths);
	if (request->ring_size)
		return ring_output_create(base, request->ring_size, request->max_snapshots,
					  &r->actions.setup);
	return file_output_create(base, request->max_size);
}

static void take_preset(void *budget, uint64_t key, enum ftr_step_kind step)
{
	budget_preset(budget, key, step);
}

static void create_budget(struct recorder *r)
{
	const struct record_request *request = r->request;

	r->budget = (struct budget){ request->max_overhead, &r->actions, &r->costs,
				     &r->streams.shared.table,
				     .is_settled = request->steps_are_settled };
	if (!request->steps.count)
		return;
	r->plans.presets = &request->steps;
	r->plans.take_preset = take_preset;
	r->plans.preset_context = &r->budget;
	/*
	 * Each process then waits for a file's plan, and so for its steps, before it runs a hook
	 * there.
	 */
	r->segment.shared->has_actions = true;
}

/* From the bottom up, in the order of the folders. The segment exists. */
static void create_parts(struct recorder *r)
{
	struct record_request *request = r->request;
	struct ftr_shared *shared = r->segment.shared;

	timebase_init(&r->timebase, shared->clock);
	r->notes = (struct notes){ .writer = &r->writer };
	r->toggles = (struct toggles){ &r->segment, .timebase = &r->timebase };
	r->costs = (struct costs){ shared, .timebase = &r->timebase };
	r->processes = (struct processes){ &r->writer, .timebase = &r->timebase };
	r->symbolizer = (struct symbolizer){ shared, .writer = &r->writer };
	actions_init(&r->actions, &request->rules, &r->symbolizer, request->max_overhead > 0);
	r->plans = (struct plans){ &request->patching, &r->actions, &r->symbolizer,
				   .segment = &r->segment };
	create_budget(r);
	r->output = create_output(r);
	r->counters = request->counters;
	r->counters.samples_blocked = r->counters.count && r->counters.items->kind->is_time &&
				      !request->no_waits && !r->output->ops->write_sample;
	r->counters.bursts_late = r->implies_python && request->max_overhead <= 0;
	/* Samples on the way into and out of ptrace's stops would pass for the program's. */
	if (!request->no_samples && !request->syscalls &&
	    (!request->pid || record_request_needs_runtime(request)))
		counters_add_default(&r->counters);
	if (request->max_overhead > 0)
		budget_fit_samples(&r->budget, &r->counters, measure_interrupt_cost());
	r->sampler = sampler_create(&r->counters, r->output);
	r->budget.sampler = r->sampler;
	r->waiters = waiters_create(&r->toggles);
	const struct pipeline_shared pipelines = {
		&r->timebase, &r->toggles, &r->actions, &r->costs, r->output, .budget = &r->budget
	};
	const struct notice_receivers receivers = { &r->processes, r->sampler, &r->plans,
						    r->output };

	streams_init(&r->streams, pipelines, r->sampler, r->waiters);
	r->drain = drain_create(&r->streams, receivers);
	r->tracees = (struct tracees){ r->drain, &r->streams, &r->processes, .notes = &r->notes };
	r->requests = (struct requests){ server_create(request->pid), .streams = &r->streams };

	shared->planning = planning_for(&request->patching);
	shared->keeps_returns = request->patching.keeps_returns;
	shared->is_sampled = r->counters.count;
	shared->is_attached = request->pid;
	shared->rebinds_hooks = record_request_traces_machine_code(request);
	if (r->actions.starts_disabled)
		ftr_toggle(shared, false, 0);
}

static void destroy_parts(struct recorder *r)
{
	server_destroy(r->requests.server);
	syscall_kinds_deinit(&r->tracees.kinds);
	drain_destroy(r->drain);
	streams_deinit(&r->streams);
	waiters_destroy(r->waiters);
	sampler_destroy(r->sampler);
	output_destroy(r->output);
	budget_deinit(&r->budget);
	plans_deinit(&r->plans);
	actions_deinit(&r->actions);
	symbolizer_deinit(&r->symbolizer);
	processes_deinit(&r->processes);
	vector_deinit(&r->toggles.times);
	timebase_deinit(&r->timebase);
	segment_deinit(&r->segment);
}

/* Every module's file stays open. Returns the old limit, which the program is to keep. */
static struct rlimit allow_many_files(void)
{
	struct rlimit old = { 0 };

	getrlimit(RLIMIT_NOFILE, &old);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ old.rlim_max, old.rlim_max });
	return old;
}

static void explain(struct recorder *r, const char *program)
{
	const struct rules *rules = &r->request->rules;
	const struct evidence evidence = {
		.program = program,
		.kind = r->program.kind,
		.wants_python = r->request->python,
		.wants_syscalls = r->request->syscalls,
		.counters = &r->request->counters,
		.symbolizer = &r->symbolizer,
		.plans = &r->plans,
		.processes = &r->processes,
		.sampled = sampler_totals(r->sampler),
		.threads = r->streams.hooked_threads,
		.was_toggled = r->toggles.times.count,
		.lost_switches = r->result->end.lost_switches + r->end.lost_switches,
		.lost_samples = r->result->end.lost_samples + r->end.lost_samples,
	};

	diagnose(&r->notes, &evidence);
	if (r->budget.last_count && (rules->depth || rules->time ||
				     rules_actions(rules) & ACTIONS_BY_CONTEXT & ~ACTION_FINISH))
		note(&r->notes,
		     "the calls of [counted] functions include those that the recording's filters would have dropped");
	if (!r->survivor || output_is_cut(r->output))
		return;
	note(&r->notes,
	     "the trace ends early: ftr control finished it after %s, and the program ran on",
	     duration_text(r->end.time).text);
	trace_writer_add(&r->writer, BLOCK_GAPS,
			 &(struct trace_gap){ GAP_CONTROL, .start = r->end.time });
}

/* An abrupt end may have been any of these. */
static bool has_faulted(const struct trace_process *process)
{
	const uint64_t faults =
		1 << SIGSEGV | 1 << SIGBUS | 1 << SIGILL | 1 << SIGTRAP | 1 << SIGABRT;

	return process->ending == ENDING_ABRUPT ||
	       (process->ending == ENDING_SIGNAL && process->signal < 64 &&
		faults >> process->signal & 1);
}

static void fill_result(const struct recorder *r, struct output_result written)
{
	const struct sampler_totals sampled = sampler_totals(r->sampler);
	struct record_result *result = r->result;

	result->runs = r->processes.run;
	result->calls = written.calls;
	result->threads = r->streams.threads + sampled.threads;
	result->faults = sampled.faults;
	result->samples = sampled.samples - sampled.faults;
	result->processes = r->processes.all.count;
	result->size = written.size;
	result->is_unsaved = !written.is_saved;
	vector_each(process, &r->processes.all) {
		result->crashed |= (*process)->record.ending >= ENDING_SIGNAL;
		result->crashed_with_stubs |=
			r->symbolizer.has_stubs && has_faulted(&(*process)->record);
	}
}

static void finish(struct recorder *r, const char *program)
{
	const char *path = r->request->path;
	int *status = &r->result->status;

	locator_catch_up(&r->symbolizer);
	sampler_name_kernel(r->sampler);
	explain(r, program);
	const struct output_result written = r->output->ops->finish(r->output, &r->end);

	end_add(&r->result->end, &r->end);
	fill_result(r, written);
	if (r->writer.was_overwritten)
		log_message("the trace is lost: another program wrote to %s during the recording",
			    path);
	else if (written.error)
		log_message("cannot write %s: %s%s", path, strerror(written.error),
			    written.is_saved ? "; the trace ends early" : "");
	r->in_place = destination_settle(&r->destination) && !r->writer.was_overwritten;
	if (!*status && (written.error || !r->in_place))
		*status = STATUS_TRACER_FAILED;
	requests_conclude(&r->requests, path, !written.error && r->in_place);
	if (r->survivor)
		*status = supervise_survivor(&r->toggles, r->survivor) ?: *status;
}

static struct run new_run(struct recorder *r)
{
	const struct record_request *request = r->request;
	const struct run_parts parts = { &r->segment, &r->timebase, &r->processes,
					 r->sampler,  r->waiters,   &r->tracees,
					 r->drain,    r->output,    request->max_overhead > 0 };

	return (struct run){ .parts = parts,
			     .record = { .command = request->command,
					 .filters = request->filters,
					 .waits = WAITS_OFF,
					 .warmups = request->warmups,
					 .pinned = (char *)request->pinning.text } };
}

static void end_run(struct recorder *r, struct run *run, bool is_last)
{
	r->end = run->end;
	drain_end_run(r->drain, &r->end, run->all_gone, is_last);

	const struct workers_usage usage = workers_take_usage();

	r->end.recorder_time = usage.cpu_time;
	r->end.serial_time = usage.serial_time;
	r->end.workers = usage.workers;
	if (run->record.waits == WAITS_RECORDED && r->streams.has_foreigners) {
		free(run->record.waits_remark);
		run->record.waits_remark = text_copy("threads in another PID namespace have none");
		run_write_record(run);
	}
	if (!is_last)
		drain_restart(r->drain);
}

/* Why no run can follow this one, or NULL. */
static const char *obstacle_after(const struct recorder *r, const struct supervision *supervision)
{
	if (supervision->asked_to_end || signals_relay(0))
		return "was interrupted";
	if (r->requests.finish_asked_at)
		return "was finished by ftr control";
	if (supervision->wait_status)
		return "failed";
	if (!segment_is_intact(&r->segment))
		return "overwrote the tracer's memory";
	if (r->output->stopped_at)
		return FILLED;
	return r->writer.error ? "could not be written" : NULL;
}

/* The index counts from 0, with the warm-ups. False if this run is the last. */
static bool run_once(struct recorder *r, uint32_t index)
{
	const struct record_request *request = r->request;
	const uint32_t repeats = request->repeats ?: 1;
	const bool warms_up = index < request->warmups;
	struct record_result *result = r->result;
	CLEANUP(supervision_deinit) struct supervision supervision = { .run = new_run(r) };

	r->launch.waits = !request->no_waits && !warms_up;
	r->launch.samples = r->counters.count && !warms_up;
	r->launch.syscalls = request->syscalls && !warms_up;
	const enum launch_outcome outcome =
		input_begin_run() ? supervision_launch(&supervision, &r->launch) : LAUNCH_REFUSED;

	if (outcome != LAUNCHED) {
		result->status = outcome == LAUNCH_FAILED ? refuse_program(r->launch.path) :
							    STATUS_TRACER_FAILED;
		return false;
	}
	/* An end is written only now, so that a series that is cut short never looks whole. */
	if (r->processes.run) {
		trace_writer_add(&r->writer, BLOCK_ENDS, &r->end);
		end_add(&result->end, &r->end);
	} else if (!warms_up) {
		destination_commit(&r->destination);
	}
	r->writer.is_warming_up = warms_up;
	processes_begin_run(&r->processes, r->processes.run + !warms_up);
	run_write_record(&supervision.run);
	supervision_begin(&supervision);
	loop_follow(&supervision.run, r->output, &r->requests);
	r->survivor = supervision.program;

	const bool wants_more = warms_up || r->processes.run < repeats;
	const char *obstacle = wants_more ? obstacle_after(r, &supervision) : NULL;

	end_run(r, &supervision.run, !wants_more || obstacle);
	/*
	 * The runs that count must be alike, so steps are taken only in the warm-ups or the first.
	 */
	r->budget.is_settled |= index + 1 >= request->warmups;
	/* The run's last blocks may have filled the trace. */
	if (wants_more && !obstacle && !warms_up && r->writer.is_full)
		obstacle = FILLED;
	result->status = (int)r->end.status + (r->end.ending == ENDING_SIGNAL ? 128 : 0);
	if (obstacle && warms_up) {
		log_message("warm-up run %" PRIu32 " %s, so nothing was recorded", index + 1,
			    obstacle);
		result->status = result->status ?: STATUS_TRACER_FAILED;
	} else if (obstacle) {
		note(&r->notes, "run %" PRIu32 " of %" PRIu32 " %s, so it is the last",
		     r->processes.run, repeats, obstacle);
	}
	return wants_more && !obstacle;
}

static void run_all(struct recorder *r)
{
	pinning_keep_off(&r->request->pinning);
	if (r->request->repeats > 1 || r->request->warmups)
		input_keep();
	for (uint32_t index = 0; run_once(r, index); index++)
		continue;
	if (r->processes.run)
		finish(r, r->request->command[0]);
	input_end_run();
}

static void run_attached(struct recorder *r)
{
	const struct record_request *request = r->request;
	const bool needs_runtime = record_request_needs_runtime(request);
	CLEANUP(attachment_deinit)
	struct attachment attachment = { new_run(r),
					 request->pid,
					 request->duration,
					 r->counters.count,
					 !request->no_waits && (needs_runtime || request->syscalls),
					 { &r->plans, needs_runtime, request->python,
					   .with_syscalls = request->syscalls },
					 .notes = &r->notes };

	attachment.run.record.command = NULL;
	if (!attachment_start(&attachment)) {
		segment_stop(&r->segment);
		attachment_restore(&attachment);
		return;
	}
	destination_commit(&r->destination);
	run_write_record(&attachment.run);
	attachment.ready_fd = request->ready_fd;
	loop_follow(&attachment.run, r->output, &r->requests);
	end_run(r, &attachment.run, true);
	attachment_restore(&attachment);
	r->result->status = 0;
	finish(r, attachment.run.record.command[0] ?: "the process");
}

static bool record(struct recorder *r)
{
	const struct record_request *request = r->request;
	const enum ftr_clock clock =
		request->clock ?: (counter_is_trusted() ? FTR_CLOCK_COUNTER : FTR_CLOCK_MONOTONIC);

	const pid_t guest = record_request_needs_runtime(request) ? request->pid : 0;

	signals_init(request->syscalls || guest);
	r->launch.files = allow_many_files();
	const bool is_ready = destination_init(&r->destination, request->path) &&
			      segment_init(&r->segment, clock, guest);

	if (is_ready) {
		create_parts(r);
		if (r->writer.error)
			log_message("cannot write %s: %s", request->path,
				    strerror(r->writer.error));
		else
			(request->pid ? run_attached : run_all)(r);
	}
	destination_deinit(&r->destination);
	signals_deinit();
	if (is_ready)
		destroy_parts(r);
	return r->in_place;
}

/* The loaders of these kinds would complain of the runtime, or refuse to start. */
static bool is_preloadable(enum program_kind kind)
{
	return kind != PROGRAM_32_BIT && kind != PROGRAM_OTHER_LIBC && kind != PROGRAM_PRIVILEGED;
}

static bool record_command(struct recorder *r, bool is_script)
{
	struct record_request *request = r->request;
	AUTO_FREE char *path = program_find(request->command[0]);

	if (!path) {
		r->result->status = refuse_program(request->command[0]);
		return false;
	}

	r->program = program_inspect(path);
	/* execvp would give it to the shell as a script. */
	if (r->program.kind == PROGRAM_OTHER_CPU) {
		r->result->status = STATUS_CANNOT_RUN;
		return fail("cannot run %s: it %s", request->command[0],
			    program_obstacle(r->program.kind));
	}

	const bool with_python = record_request_wants_python(request, path, is_script);
	AUTO_FREE char *preload = launch_find_runtime(&r->program, with_python);

	if (!preload)
		return false;
	r->implies_python = with_python && !request->python;
	record_request_fit_program(request, path, with_python);
	r->launch = (struct launch){ .path = path,
				     .command = request->command,
				     .preload = is_preloadable(r->program.kind) ? preload : NULL,
				     .pinning = &request->pinning,
				     .fixes_addresses = request->fixes_addresses };
	return record(r);
}

bool record_program(struct record_request *request, struct record_result *result)
{
	AUTO_FREE struct recorder *r = NEW(struct recorder);

	r->request = request;
	r->result = result;
	*result = (struct record_result){ .status = STATUS_TRACER_FAILED };
	if (request->pid) {
		record_request_fit_process(request);
		return record(r);
	}

	char **given = request->command, **for_script = python_command(given);

	request->command = for_script ?: given;

	bool recorded = record_command(r, for_script);

	request->command = given;
	words_destroy(for_script);
	return recorded;
}
