#include "base/workers.h"

#include <assert.h>
#include <sys/param.h>
#include <time.h>

#include "base/units.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

/* The mutex guards these. The atomic ones are also read without it. */
static struct {
	worker_job *job;
	void *context;
	size_t wanted, called; /* helpers */
	size_t joined, running; /* workers: all so far, and those not waiting */
	_Atomic size_t excluders; /* that wait for their turn, or have it */
	bool is_excluded;
	_Atomic bool winds_up;
} phase;

static struct job helpers[MAX_WORKERS - 1];
static size_t most_helpers;
static bool has_helpers;
static _Atomic uint64_t parallel_time;

static _Thread_local enum {
	OUTSIDE,
	SHARING,
	EXCLUDING
} state;

static uint64_t cpu_time(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static _Thread_local uint64_t parallel_since;

static void begin_parallel_time(void)
{
	parallel_since = cpu_time(CLOCK_THREAD_CPUTIME_ID);
}

static void end_parallel_time(void)
{
	parallel_time += cpu_time(CLOCK_THREAD_CPUTIME_ID) - parallel_since;
}

/* These two need the mutex. */
static void begin_sharing(void)
{
	while (phase.excluders)
		pthread_cond_wait(&changed, &mutex);
	phase.running++;
	state = SHARING;
}

static void step_aside(void)
{
	if (state == EXCLUDING) {
		phase.is_excluded = false;
		phase.excluders--;
	} else {
		phase.running--;
	}
	state = OUTSIDE;
	if (!phase.running)
		pthread_cond_broadcast(&changed);
}

static void help(struct job *job);

/* Each helper calls the next, so that the first worker begins at once. It needs the mutex. */
static void call_helper(void)
{
	if (phase.called == phase.wanted)
		return;
	helpers[phase.called].run = help;
	job_start(&helpers[phase.called++]);
}

/* It is called with the mutex, and releases it. */
static void work(void)
{
	const size_t number = phase.joined++;

	call_helper();
	begin_sharing();
	pthread_mutex_unlock(&mutex);
	begin_parallel_time();
	phase.job(phase.context, number);
	if (state == SHARING)
		end_parallel_time();
	pthread_mutex_lock(&mutex);
	phase.wanted = phase.called;
	phase.winds_up = true;
	step_aside();
	pthread_mutex_unlock(&mutex);
}

static void help(struct job *job)
{
	pthread_mutex_lock(&mutex);
	if (phase.winds_up)
		pthread_mutex_unlock(&mutex);
	else
		work();
}

void workers_run(size_t wanted, worker_job *job, void *context)
{
	assert(state == OUTSIDE);
	pthread_mutex_lock(&mutex);
	phase.job = job;
	phase.context = context;
	phase.wanted = MIN(wanted, job_threads());
	phase.called = phase.joined = 0;
	phase.winds_up = false;
	has_helpers = phase.wanted;
	most_helpers = MAX(most_helpers, phase.wanted);
	work();
	for (size_t i = 0; i < phase.called; i++)
		job_cancel(&helpers[i]);
}

void workers_exclude(void)
{
	if (state != SHARING)
		return;
	end_parallel_time();
	pthread_mutex_lock(&mutex);
	phase.excluders++;
	step_aside();
	while (phase.running || phase.is_excluded)
		pthread_cond_wait(&changed, &mutex);
	phase.is_excluded = true;
	state = EXCLUDING;
	pthread_mutex_unlock(&mutex);
}

bool workers_safepoint(void)
{
	if (state == OUTSIDE)
		return true;
	if (phase.excluders) {
		if (state == EXCLUDING)
			begin_parallel_time();
		pthread_mutex_lock(&mutex);
		step_aside();
		begin_sharing();
		pthread_mutex_unlock(&mutex);
	}
	return !phase.winds_up;
}

bool worker_is_alone(void)
{
	return state != SHARING || !has_helpers;
}

void workers_lock(void)
{
	if (state != SHARING)
		return;
	pthread_mutex_lock(&lock);
	end_parallel_time();
}

void workers_unlock(void)
{
	if (state != SHARING)
		return;
	begin_parallel_time();
	pthread_mutex_unlock(&lock);
}

struct workers_usage workers_take_usage(void)
{
	static uint64_t taken;
	const uint64_t all = cpu_time(CLOCK_PROCESS_CPUTIME_ID) - taken, parallel = parallel_time;
	const struct workers_usage usage = { all, all - MIN(all, parallel), most_helpers + 1 };

	taken += all;
	parallel_time = 0;
	most_helpers = 0;
	return usage;
}
