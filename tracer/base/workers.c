#include "base/workers.h"

#include <assert.h>
#include <signal.h>
#include <sys/param.h>
#include <time.h>

#include "base/units.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t called = PTHREAD_COND_INITIALIZER, changed = PTHREAD_COND_INITIALIZER;

/* The mutex guards these. The atomic ones are also read without it. */
static struct {
	worker_job *job;
	void *context;
	size_t openings; /* for helpers that have yet to wake */
	size_t joined, working, running; /* all so far; those in the job; those not waiting */
	_Atomic size_t excluders; /* that wait for their turn, or have it */
	bool is_excluded;
	_Atomic bool winds_up;
} phase;

static pthread_t threads[MAX_WORKERS - 1];
static size_t thread_count;
static bool has_helpers, stops, cannot_grow;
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

/* It is called with the mutex, and returns with it. */
static void work(void)
{
	const size_t number = phase.joined++;

	phase.working++;
	begin_sharing();
	pthread_mutex_unlock(&mutex);
	begin_parallel_time();
	phase.job(phase.context, number);
	if (state == SHARING)
		end_parallel_time();
	pthread_mutex_lock(&mutex);
	phase.openings = 0;
	phase.winds_up = true;
	phase.working--;
	step_aside();
}

static void *help(void *unused)
{
	pthread_mutex_lock(&mutex);
	while (!stops) {
		if (!phase.openings) {
			pthread_cond_wait(&called, &mutex);
			continue;
		}
		/* Each wakes the next, so that the first worker begins at once. */
		if (--phase.openings)
			pthread_cond_signal(&called);
		work();
	}
	pthread_mutex_unlock(&mutex);
	return NULL;
}

bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, old;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);

	const int error = pthread_create(thread, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return !error;
}

void workers_run(size_t helpers, worker_job *job, void *context)
{
	assert(state == OUTSIDE);
	helpers = MIN(helpers, MAX_WORKERS - 1);
	/* Under a limit on threads, fewer do the same work. */
	while (thread_count < helpers && !cannot_grow) {
		cannot_grow = !start_thread(&threads[thread_count], help, NULL);
		thread_count += !cannot_grow;
	}
	pthread_mutex_lock(&mutex);
	phase.job = job;
	phase.context = context;
	phase.openings = MIN(helpers, thread_count);
	phase.joined = 0;
	phase.winds_up = false;
	has_helpers = phase.openings;
	if (has_helpers)
		pthread_cond_signal(&called);
	work();
	while (phase.working)
		pthread_cond_wait(&changed, &mutex);
	pthread_mutex_unlock(&mutex);
}

void workers_stop(void)
{
	pthread_mutex_lock(&mutex);
	stops = true;
	pthread_cond_broadcast(&called);
	pthread_mutex_unlock(&mutex);
	while (thread_count)
		pthread_join(threads[--thread_count], NULL);
	stops = false;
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

	taken += all;
	parallel_time = 0;
	return (struct workers_usage){ all, all - MIN(all, parallel), thread_count + 1 };
}
