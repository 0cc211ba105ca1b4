#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "patch/late_hooks.h"
#include "record/attach.h"
#include "record/core/notes.h"
#include "record/diagnose/diagnose.h"
#include "record/diagnose/sampling.h"
#include "record/launch/input.h"
#include "record/launch/orphans.h"
#include "record/launch/python.h"
#include "record/launch/signals.h"
#include "record/output/destination.h"
#include "record/output/ring.h"
#include "record/run.h"

#define FILLED "filled the trace"

struct job {
	struct record_request *request;
	struct program program;
	struct launch launch;
	struct destination destination;
	bool in_place; /* the finished trace has its name */
	struct trace_end end; /* of the last run, not yet written */
};

static int refuse_program(const char *name)
{
	int error = errno;

	if (error == ENOENT && !strchr(name, '/'))
		log_message("cannot run %s: not found in PATH%s", name,
			    access(name, X_OK) ?
				    "" :
				    "; to run the one in this directory, put ./ before it");
	else if (error == ENOENT && !access(name, F_OK))
		log_message("cannot run %s: its interpreter is missing", name);
	else
		log_message("cannot run %s: %s", name, strerror(error));
	return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static struct recording *recording_create(struct record_request *request, int fd)
{
	enum ftr_clock clock = request->clock		    ?:
				       counter_is_trusted() ? FTR_CLOCK_COUNTER :
							      FTR_CLOCK_MONOTONIC;
	struct recording *recording = NEW(struct recording);

	if (!segment_init(&recording->segment, clock)) {
		free(recording);
		return NULL;
	}
	recording->segment.shared->planning = planning_for(&request->patching);
	recording->segment.shared->keeps_returns = request->patching.keeps_returns;
	recording->tracees.were_wanted = request->syscalls;
	recording->plans.choice = &request->patching;
	recording->plans.actions = &recording->actions;
	if (request->aggregates)
		aggregate_init(recording, request->max_paths ?: DEFAULT_MAX_PATHS);
	else if (request->ring_size)
		trace_writer_init_in_memory(&recording->writer);
	else
		trace_writer_init(&recording->writer, fd);
	recording->limit.max_size = request->max_size;
	limit_is_reached(recording, monotonic_ns());
	recording->symbolizer.shared = recording->segment.shared;
	recording->symbolizer.writer = &recording->writer;
	actions_init(&recording->actions, &request->rules, &recording->symbolizer);
	recording->repair.describe = actions_describe;
	recording->repair.describe_argument = &recording->actions;
	timebase_init(&recording->timebase, clock);
	if (recording->actions.starts_dormant)
		ftr_toggle(recording->segment.shared, false, 0);
	control_open(&recording->control);
	recording->waiters.writer = &recording->writer;
	recording->waiters.origin = recording->timebase.origin;
	sampler_init(&recording->sampler, recording, &request->counters);
	recording->segment.shared->is_sampled = request->counters.count;
	return recording;
}

static void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	snapshots_destroy(recording->snapshots);
	vector_deinit(&recording->streams);
	vector_deinit(&recording->posts);
	control_close(&recording->control);
	vector_deinit(&recording->turns.times);
	vector_deinit(&recording->tally.rows);
	aggregate_deinit(&recording->aggregate);
	sampler_deinit(&recording->sampler);
	syscall_kinds_deinit(&recording->tracees.kinds);
	waiters_deinit(&recording->waiters);
	forks_deinit(&recording->forks);
	processes_deinit(&recording->processes);
	repair_deinit(&recording->repair);
	vector_deinit(&recording->payload);
	vector_deinit(&recording->annotations);
	actions_deinit(&recording->actions);
	plans_deinit(&recording->plans);
	symbolizer_deinit(&recording->symbolizer);
	trace_writer_deinit(&recording->writer);
	timebase_deinit(&recording->timebase);
	segment_deinit(&recording->segment);
	free(recording);
}

/* Every module's file stays open. Returns the old limit, which the program is to keep. */
static struct rlimit allow_many_files(void)
{
	struct rlimit old = { 0 };

	getrlimit(RLIMIT_NOFILE, &old);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ old.rlim_max, old.rlim_max });
	return old;
}

static void explain_asked_finish(struct recording *recording, uint64_t time)
{
	note(recording,
	     "the trace ends early: ftr control finished it after %s, and the program ran on",
	     duration_text(time).text);
	trace_writer_add(&recording->writer, BLOCK_GAPS,
			 &(struct trace_gap){ GAP_CONTROL, .start = time });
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

static void finish(struct recording *recording, struct job *job, struct record_result *result)
{
	struct trace_writer *writer = &recording->writer;

	symbolizer_locate_functions(&recording->symbolizer);
	resolver_name_kernel(&recording->sampler.resolver);
	/* The Python library's own warning names the cause better. */
	if (job->request->python && !recording->symbolizer.synthetic.module &&
	    !recording->warnings[0])
		note(recording,
		     "no Python calls: no process ran CPython 3.9 to 3.13, unless it loaded libpython with dlopen; then name that file in LD_PRELOAD");
	diagnose(recording, job->request->command[0], job->program.kind);
	if (job->request->syscalls && job->program.kind == PROGRAM_PRIVILEGED)
		note(recording,
		     "no system calls: under ptrace, %s would run without its privileges",
		     job->request->command[0]);

	uint64_t lost_switches = result->end.lost_switches + job->end.lost_switches;

	if (lost_switches)
		note(recording,
		     "lost at least %s context-switch record%s, so some waits count as time on the CPU",
		     count_text(lost_switches).text, plural(lost_switches));
	diagnose_samples(recording, result->end.lost_samples + job->end.lost_samples);
	if (!limit_explain(recording) && recording->control.survivor)
		explain_asked_finish(recording, job->end.time);
	if (job->request->aggregates)
		aggregate_save_last(recording, &job->end);
	else if (recording->snapshots)
		snapshots_finish(recording, &job->end);
	else
		trace_writer_finish(writer, &job->end);
	end_add(&result->end, &job->end);
	result->runs = recording->run;
	result->calls = writer->calls_written;
	result->threads =
		recording->threads + recording->sampler.threads + recording->tracees.bare_threads;
	result->faults = recording->sampler.faults;
	result->samples = recording->sampler.samples - result->faults;
	result->processes = recording->processes.all.count;
	result->size = writer->size;
	result->is_unsaved = writer->error && writer->records;
	vector_each(process, &recording->processes.all) {
		result->crashed |= (*process)->record.ending >= ENDING_SIGNAL;
		result->crashed_with_stubs |=
			recording->symbolizer.has_stubs && has_faulted(&(*process)->record);
	}
	if (writer->was_overwritten)
		log_message("the trace is lost: another program wrote to %s during the recording",
			    job->request->path);
	else if (writer->error)
		log_message("cannot write %s: %s%s", job->request->path, strerror(writer->error),
			    writer->records ? "" : "; the trace ends early");
	job->in_place = destination_settle(&job->destination) && !writer->was_overwritten;
	if (!result->status && (writer->error || !job->in_place))
		result->status = STATUS_TRACER_FAILED;
	control_conclude(&recording->control, job->request->path, !writer->error && job->in_place);
	if (recording->control.survivor)
		result->status = supervise_survivor(recording) ?: result->status;
}

/* Why no run can follow this one, or NULL. */
static const char *obstacle_after(const struct program_run *run, const struct recording *recording)
{
	if (run->supervision.asked_to_end || signals_relay(0))
		return "was interrupted";
	if (recording->control.finish_asked_at)
		return "was finished by ftr control";
	if (run->supervision.wait_status)
		return "failed";
	if (!segment_is_intact(&recording->segment))
		return "overwrote the tracer's memory";
	if (recording->limit.stopped_at)
		return FILLED;
	return recording->writer.error ? "could not be written" : NULL;
}

/* Counts from 0, with the warm-ups. False if it is the last. */
static bool run_once(struct recording *recording, struct job *job, uint32_t index,
		     struct record_result *result)
{
	const struct record_request *request = job->request;
	const uint32_t repeats = request->repeats ?: 1;
	const bool warms_up = index < request->warmups;
	CLEANUP(run_deinit) struct program_run run = { 0 };
	enum launch_outcome outcome =
		input_begin_run() ? run_launch(&run, recording, &job->launch, request, warms_up) :
				    LAUNCH_REFUSED;

	if (outcome != LAUNCHED) {
		result->status = outcome == LAUNCH_FAILED ? refuse_program(job->launch.path) :
							    STATUS_TRACER_FAILED;
		return false;
	}
	/* An end is written only now, so that a series that is cut short never looks whole. */
	if (recording->run) {
		trace_writer_add(&recording->writer, BLOCK_ENDS, &job->end);
		end_add(&result->end, &job->end);
	} else if (!warms_up) {
		destination_commit(&job->destination);
		aggregate_set_destination(&recording->aggregate, &job->destination);
	}
	recording->writer.is_warming_up = warms_up;
	run_follow(&run, recording, request);

	bool wants_more = warms_up || recording->run < repeats;
	const char *obstacle = wants_more ? obstacle_after(&run, recording) : NULL;

	job->end = run_finish(&run, recording, request, !wants_more || obstacle);
	/* Its last blocks may have done that. */
	if (wants_more && !obstacle && !warms_up && recording->writer.is_full)
		obstacle = FILLED;
	result->status = (int)job->end.status + (job->end.ending == ENDING_SIGNAL ? 128 : 0);
	if (obstacle && warms_up) {
		log_message("warm-up run %" PRIu32 " %s, so nothing was recorded", index + 1,
			    obstacle);
		result->status = result->status ?: STATUS_TRACER_FAILED;
	} else if (obstacle) {
		note(recording, "run %" PRIu32 " of %" PRIu32 " %s, so it is the last",
		     recording->run, repeats, obstacle);
	}
	return wants_more && !obstacle;
}

static void run_all(struct recording *recording, struct job *job, struct record_result *result)
{
	orphans_adopt();
	pinning_keep_off(&job->request->pinning);
	if (job->request->repeats > 1 || job->request->warmups)
		input_keep();
	for (uint32_t index = 0; run_once(recording, job, index, result); index++)
		continue;
	if (recording->run)
		finish(recording, job, result);
	input_end_run();
}

static void run_attached(struct recording *recording, struct job *job, struct record_result *result)
{
	CLEANUP(attachment_deinit) struct attachment attachment;

	if (!attachment_init(&attachment, recording, job->request))
		return;
	destination_commit(&job->destination);
	job->end = attachment_follow(&attachment, recording, job->request);
	result->status = 0;
	finish(recording, job, result);
	job->request->command = NULL;
}

static bool do_job(struct job *job, struct record_result *result)
{
	struct record_request *request = job->request;
	struct recording *recording = NULL;

	signals_init(request->syscalls);
	job->launch.files = allow_many_files();
	if (destination_init(&job->destination, request->path))
		recording = recording_create(request, job->destination.fd);
	if (recording && request->ring_size)
		snapshots_start(recording, &job->destination, request->ring_size,
				request->max_snapshots);
	if (recording && recording->writer.error)
		log_message("cannot write %s: %s", request->path,
			    strerror(recording->writer.error));
	else if (recording)
		(request->pid ? run_attached : run_all)(recording, job, result);
	destination_deinit(&job->destination);
	signals_deinit();
	recording_destroy(recording);
	return job->in_place;
}

/* The loaders of the others would complain of the runtime, or refuse to start. */
static bool is_preloadable(enum program_kind kind)
{
	return kind != PROGRAM_32_BIT && kind != PROGRAM_OTHER_LIBC && kind != PROGRAM_PRIVILEGED;
}

void record_request_deinit(struct record_request *request)
{
	patch_choice_deinit(&request->patching);
	rules_deinit(&request->rules);
	words_destroy(request->filters);
}

static bool record_command(struct record_request *request, bool is_python,
			   struct record_result *result)
{
	AUTO_FREE char *path = program_find(request->command[0]);

	if (!path) {
		result->status = refuse_program(request->command[0]);
		return false;
	}

	struct job job = { .request = request, .program = program_inspect(path) };

	/* execvp would give it to the shell as a script. */
	if (job.program.kind == PROGRAM_OTHER_CPU) {
		result->status = STATUS_CANNOT_RUN;
		return fail("cannot run %s: it %s", request->command[0],
			    program_obstacle(job.program.kind));
	}

	AUTO_FREE char *preload =
		launch_find_runtime(&job.program, is_python || python_is_script(path));

	if (!preload)
		return false;
	request->patching.expects_late_hooks = program_may_have_late_hooks(path);
	job.launch = (struct launch){ .path = path,
				      .command = request->command,
				      .preload = is_preloadable(job.program.kind) ? preload : NULL,
				      .pinning = &request->pinning };
	return do_job(&job, result);
}

bool record_program(struct record_request *request, struct record_result *result)
{
	*result = (struct record_result){ .status = STATUS_TRACER_FAILED };
	if (request->pid)
		return do_job(&(struct job){ .request = request }, result);

	char **given = request->command, **for_script = python_command(given);

	request->command = for_script ?: given;

	bool recorded = record_command(request, request->python || for_script, result);

	request->command = given;
	words_destroy(for_script);
	return recorded;
}
