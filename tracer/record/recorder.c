#include "record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "record/destination.h"
#include "record/diagnose.h"
#include "record/drain.h"
#include "record/launch.h"
#include "record/machine.h"
#include "record/signals.h"
#include "record/supervise.h"

struct job {
	const struct record_request *request;
	const char *path; /* of the program */
	struct program program;
	const char *preload;
	struct destination destination;
};

static int refuse_program(const char *name)
{
	int error = errno;

	if (error == ENOENT && !strchr(name, '/'))
		say("cannot run %s: not found in PATH%s", name,
		    access(name, X_OK) ? "" :
					 "; to run the one in this directory, put ./ before it");
	else if (error == ENOENT && !access(name, F_OK))
		say("cannot run %s: its interpreter is missing", name);
	else
		say("cannot run %s: %s", name, strerror(error));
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
	recording->plans.choice = &request->patching;
	recording->plans.actions = &recording->actions;
	trace_writer_init(&recording->writer, fd);
	recording->catalog.shared = recording->segment.shared;
	recording->catalog.writer = &recording->writer;
	actions_init(&recording->actions, &request->rules, &recording->catalog);
	recording->repair.describe = actions_describe;
	recording->repair.describe_argument = &recording->actions;
	timebase_init(&recording->timebase, clock);
	return recording;
}

static void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	vector_deinit(&recording->streams);
	vector_deinit(&recording->posts);
	forks_deinit(&recording->forks);
	processes_deinit(&recording->processes);
	repair_deinit(&recording->repair);
	vector_deinit(&recording->payload);
	vector_deinit(&recording->annotations);
	actions_deinit(&recording->actions);
	plans_deinit(&recording->plans);
	catalog_deinit(&recording->catalog);
	trace_writer_deinit(&recording->writer);
	timebase_deinit(&recording->timebase);
	segment_deinit(&recording->segment);
	free(recording);
}

/* Every module's file stays open. The program has been started, so it keeps its own limit. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static struct trace_end describe_end(struct recording *recording,
				     const struct supervision *supervision)
{
	const struct ftr_shared *shared = recording->segment.shared;
	struct trace_end end = supervision->usage;
	int status = supervision->wait_status;

	end.time = timebase_ns(&recording->timebase, supervision->ended_at);
	end.ending = WIFSIGNALED(status) ? ENDING_SIGNAL : ENDING_EXIT;
	end.status = (uint64_t)(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
	end.paused = recording->paused;
	end.lost[LOSS_OVERWRITTEN] = recording->overwritten + recording->repair.nonsense;
	if (recording->header_overwritten) {
		/* How many is unknown, but the trace must not pass for whole. */
		end.lost[LOSS_OVERWRITTEN]++;
	} else {
		end.lost[LOSS_NO_BUFFER] = shared->lost_calls[FTR_LOSS_NO_CHUNK];
		end.lost[LOSS_NO_SITE] = shared->lost_calls[FTR_LOSS_NO_SITE];
	}
	return end;
}

static void finish(struct recording *recording, const struct job *job,
		   const struct supervision *supervision, struct record_result *result)
{
	struct trace_writer *writer = &recording->writer;

	drain_finish(recording, supervision->all_gone);
	processes_finish(recording, supervision->all_gone);
	catalog_locate_functions(&recording->catalog);
	diagnose(recording, job->request->command[0], job->program.kind);
	result->end = describe_end(recording, supervision);
	trace_writer_finish(writer, &result->end);
	result->status = (int)result->end.status + (result->end.ending == ENDING_SIGNAL ? 128 : 0);
	result->calls = writer->calls_written;
	result->threads = recording->threads;
	result->processes = recording->processes.all.count;
	result->size = writer->size;
	vector_each(process, &recording->processes.all)
		result->crashed |= (*process)->record.ending >= ENDING_SIGNAL;
	if (writer->error)
		say("cannot write %s: %s; the trace ends early", job->request->path,
		    strerror(writer->error));
}

static bool run(struct recording *recording, struct job *job, struct record_result *result)
{
	char **command = job->request->command;
	/* Their loaders would complain of the runtime, or refuse to start. */
	bool preloadable = job->program.kind != PROGRAM_32_BIT &&
			   job->program.kind != PROGRAM_FOREIGN &&
			   job->program.kind != PROGRAM_PRIVILEGED;

	if (recording->writer.error)
		return fail("cannot write %s: %s", job->request->path,
			    strerror(recording->writer.error));
	/* Orphans become our children, so we know when the last process has ended. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	struct supervision supervision = { 0 };
	AUTO_FREE pid_list strangers = children_list();

	supervision.program =
		launch(job->path, command, preloadable ? job->preload : NULL, &recording->segment);
	if (supervision.program < 0) {
		result->status = refuse_program(job->path);
		return false;
	}
	signals_start(&recording->segment);
	allow_many_files();

	bool in_place = destination_commit(&job->destination);

	processes_expect_exec(&recording->processes, supervision.program, job->path);
	machine_write_run(&recording->writer, &recording->timebase, command, job->request->filters);
	supervise(recording, &supervision, &strangers);
	finish(recording, job, &supervision, result);
	if (!result->status && (recording->writer.error || !in_place))
		result->status = STATUS_TRACER_FAILED;
	return in_place;
}

/* Or the trace could become our stderr. The program finds them closed, as we did. */
static void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

void record_request_deinit(struct record_request *request)
{
	patch_choice_deinit(&request->patching);
	rules_deinit(&request->rules);
	words_destroy(request->filters);
}

bool record_program(struct record_request *request, struct record_result *result)
{
	occupy_standard_descriptors();

	AUTO_FREE char *path = program_find(request->command[0]);

	*result = (struct record_result){ .status = STATUS_TRACER_FAILED };
	if (!path) {
		result->status = refuse_program(request->command[0]);
		return false;
	}

	struct job job = { .request = request, .path = path, .program = program_inspect(path) };
	AUTO_FREE char *preload = launch_find_runtime(&job.program);
	struct recording *recording = NULL;

	if (!preload)
		return false;
	job.preload = preload;
	signals_init();
	if (destination_init(&job.destination, request->path))
		recording = recording_create(request, job.destination.fd);

	bool recorded = recording && run(recording, &job, result);

	destination_deinit(&job.destination);
	signals_deinit();
	recording_destroy(recording);
	return recorded;
}
