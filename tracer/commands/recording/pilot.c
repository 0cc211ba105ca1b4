#include "commands/recording/pilot.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/overhead/budget.h"
#include "analysis/overhead/overhead.h"
#include "base/temporary.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "commands/recording/narrow.h"
#include "options/numbers.h"
#include "record/launch/input.h"

#define KILLED_STATUS 128
#define MAX_DECIMALS 6

const struct option_spec pilot_specs[] = {
	{ "max-overhead", 0, "P%",
	  "run the program twice: a pilot picks the long\nfunctions that can be traced within P% of its time",
	  set_share, .offset = offsetof(struct pilot, share) },
	{ 0 },
};

/* Requests to end are held back until the pilot's trace is gone. */
struct held_signals {
	sigset_t set, inherited_mask;
	struct sigaction inherited_child;
};

static void hold_signals(struct held_signals *held)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	sigemptyset(&held->set);
	sigaddset(&held->set, SIGCHLD);
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		struct sigaction action;

		if (!sigaction(endings[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&held->set, endings[i]);
	}
	sigprocmask(SIG_BLOCK, &held->set, &held->inherited_mask);
	/* If it were ignored, the pilot's status would be lost. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &held->inherited_child);
}

static void release_signals(const struct held_signals *held)
{
	sigaction(SIGCHLD, &held->inherited_child, NULL);
	sigprocmask(SIG_SETMASK, &held->inherited_mask, NULL);
}

static _Noreturn void be_pilot(struct record_request *request, const char *path, pid_t parent)
{
	int nowhere = open("/dev/null", O_WRONLY);
	struct record_result result;

	if (nowhere < 0 || dup2(nowhere, STDOUT_FILENO) < 0) {
		log_message("cannot discard the pilot's output: %m");
		_exit(STATUS_TRACER_FAILED);
	}
	close(nowhere);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	widen_for_pilot(request);
	request->path = path;
	request->counters.count = 0;
	request->syscalls = false;
	request->aggregates = false;
	record_program(request, &result);
	if (getppid() != parent)
		unlink(path);
	_exit(result.status ?: input_can_repeat() ? 0 : STATUS_TRACER_FAILED);
}

/* Returns the pilot's status as a shell gives it, or that of a request to end. */
static int await_pilot(pid_t child, const struct held_signals *held)
{
	int status = 0, ending = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		siginfo_t details;
		int number = sigwaitinfo(&held->set, &details);

		if (number <= 0 || number == SIGCHLD)
			continue;
		ending = KILLED_STATUS + number;
		/* What a terminal sends has reached the whole group. */
		if (details.si_code != SI_KERNEL)
			kill(child, number);
	}
	return ending			   ?:
		       WIFSIGNALED(status) ? KILLED_STATUS + WTERMSIG(status) :
					     WEXITSTATUS(status);
}

/* Returns a status. The trace, which has no name by then, is given only with 0. */
static int fly(struct record_request *request, const struct held_signals *held,
	       struct trace **trace)
{
	AUTO_FREE char *path = temporary_create("pilot");
	int status = STATUS_TRACER_FAILED;

	if (!path)
		return status;

	pid_t parent = getpid(), child = fork();

	if (!child) {
		release_signals(held);
		be_pilot(request, path, parent);
	}
	if (child < 0)
		log_message("cannot start the pilot: %m");
	else if ((status = await_pilot(child, held)))
		log_message("the pilot ended with status %d, so nothing was recorded", status);
	else if (!(*trace = trace_open(path)))
		status = STATUS_TRACER_FAILED;
	unlink(path);
	return status;
}

/* Takes over the trace. The user's filters say which functions are worth their cost. */
static bool select_as_recorded(struct selection *selection, struct trace *trace,
			       const struct rules *rules)
{
	struct selection_request wanted = { .rules = *rules };

	memset(&wanted.rules.all, 0, sizeof(wanted.rules.all));
	/* The recording will warn of those that match nothing. */
	vector_each(rule, &rules->all) {
		vector_push(&wanted.rules.all, *rule);
		vector_last(&wanted.rules.all).matched = true;
	}

	bool selected = selection_init(selection, trace, &wanted);

	vector_deinit(&wanted.rules.all);
	return selected;
}

static bool apply_pilot(struct pilot *pilot, struct record_request *request, struct trace *trace)
{
	AUTO_SELECTION selection = { 0 };
	CLEANUP(budget_deinit) struct budget budget = { 0 };

	if (!select_as_recorded(&selection, trace, &request->rules) ||
	    !budget_init(&budget, &selection, pilot->share))
		return fail("the pilot gave no choice of functions, so nothing was recorded");
	if (budget_percent(&budget, budget.least_cost) > 100 * pilot->share)
		warning("hooks that cannot be removed are expected to cost %.1f%% by themselves",
			budget_percent(&budget, budget.least_cost));
	pilot->kept = budget.kept;
	pilot->functions = budget.candidates.count;
	pilot->unseen_share = budget_percent(&budget, budget.unseen_cost) / 100;
	return narrow_to_budget(request, &budget, pilot->share);
}

int pilot_run(struct pilot *pilot, struct record_request *request)
{
	if (pilot->share <= 0)
		return 0;

	struct held_signals held;
	struct trace *trace = NULL;

	log_message("--max-overhead %s a pilot, whose standard output is discarded",
		    pilot->is_for_comparison ? "first runs the old command as" :
					       "runs the program twice; first");
	input_keep();
	patch_if_bare(request);
	hold_signals(&held);

	int status = fly(request, &held, &trace);

	release_signals(&held);
	return status ?: apply_pilot(pilot, request, trace) ? 0 : STATUS_TRACER_FAILED;
}

static double rounded_percent(double share, int decimals)
{
	return round(100 * share * pow(10, decimals)) / pow(10, decimals);
}

/* Figures that are over the budget get enough decimals to look it. */
static int decimals_for(const struct pilot *pilot, double measured)
{
	int decimals = 1;

	while (measured + pilot->unseen_share > pilot->share && decimals < MAX_DECIMALS &&
	       rounded_percent(measured, decimals) +
			       rounded_percent(pilot->unseen_share, decimals) <=
		       100 * pilot->share)
		decimals++;
	return decimals;
}

void pilot_report(const struct pilot *pilot, const char *path)
{
	AUTO_SELECTION selection = { 0 };

	if (pilot->share <= 0 ||
	    !open_selection(&selection, path, &(struct selection_options){ 0 }))
		return;

	struct overhead overhead = overhead_of(&selection);
	double measured = (double)overhead.tracer / (double)(overhead.span - overhead.tracer ?: 1);
	int decimals = decimals_for(pilot, measured);
	double unseen = rounded_percent(pilot->unseen_share, decimals);
	AUTO_FREE char *hidden =
		text_format(", and about %.*f%% more that cannot be measured", decimals, unseen);
	AUTO_FREE char *figure = text_format("%.*f%% of the program's own time%s", decimals,
					     100 * measured, unseen > 0 ? hidden : "");

	log_message("kept %s of %s function%s; measured overhead: %s", count_text(pilot->kept).text,
		    count_text(pilot->functions).text, plural(pilot->functions),
		    overhead.is_known ? figure : "unknown");
	if (measured + pilot->unseen_share > pilot->share)
		warning("the overhead is over the budget of %g%%", 100 * pilot->share);
}
