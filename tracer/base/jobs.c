#include "base/jobs.h"

#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>

/* The kernel refuses a mask that is smaller than its own, which has at most 8,192 CPUs. */
#define MAX_CPUS 8192

/*
 * malloc reserves up to 128 MB of addresses for each thread. Under a limit, most must be left for
 * the command itself.
 */
#define ADDRESSES_PER_THREAD (1ULL << 30)

static struct {
	pthread_mutex_t lock; /* of all this, and of each job's state and link */
	pthread_cond_t queued, ended;
	struct job *first;
	size_t waiting; /* jobs in the queue */
	size_t threads, idle;
	size_t most_workers; /* with the caller; 0 until it is known */
} pool = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER };

/* It respects the affinity mask, as taskset and cpusets set it. */
static size_t usable_cpus(void)
{
	cpu_set_t masks[MAX_CPUS / CPU_SETSIZE];

	return sched_getaffinity(0, sizeof(masks), masks) ?
		       1 :
		       (size_t)CPU_COUNT_S(sizeof(masks), masks);
}

/* It needs the lock. */
static size_t most_threads(void)
{
	struct rlimit addresses;

	if (!pool.most_workers) {
		pool.most_workers = MIN(usable_cpus(), MAX_WORKERS);
		if (!getrlimit(RLIMIT_AS, &addresses))
			pool.most_workers = MIN(pool.most_workers,
						1 + addresses.rlim_cur / ADDRESSES_PER_THREAD);
	}
	return pool.most_workers - 1;
}

size_t job_threads(void)
{
	pthread_mutex_lock(&pool.lock);

	const size_t count = most_threads();

	pthread_mutex_unlock(&pool.lock);
	return count;
}

/* The place in the queue that holds the job; for NULL, the queue's end. */
static struct job **link_to(const struct job *job)
{
	struct job **link = &pool.first;

	while (*link != job)
		link = &(*link)->next;
	return link;
}

static void dequeue(struct job *job)
{
	*link_to(job) = job->next;
	job->state = JOB_IDLE;
	pool.waiting--;
}

/* It releases the lock meanwhile. */
static void run_first(void)
{
	struct job *job = pool.first;

	dequeue(job);
	job->state = JOB_RUNNING;
	pthread_mutex_unlock(&pool.lock);
	job->run(job);
	pthread_mutex_lock(&pool.lock);
	job->state = JOB_IDLE;
	pthread_cond_broadcast(&pool.ended);
}

static void *serve(void *unused)
{
	pthread_mutex_lock(&pool.lock);
	for (;;) {
		while (!pool.first)
			pthread_cond_wait(&pool.queued, &pool.lock);
		pool.idle--;
		run_first();
		pool.idle++;
	}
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

static void add_thread(void)
{
	pthread_t thread;

	if (!start_thread(&thread, serve, NULL)) {
		pool.most_workers = pool.threads + 1;
		return;
	}
	pthread_detach(thread);
	pool.threads++;
	pool.idle++;
}

void job_start(struct job *job)
{
	pthread_mutex_lock(&pool.lock);
	job->state = JOB_QUEUED;
	job->next = NULL;
	*link_to(NULL) = job;
	if (++pool.waiting > pool.idle && pool.threads < most_threads())
		add_thread();
	pthread_mutex_unlock(&pool.lock);
	pthread_cond_signal(&pool.queued);
}

void job_finish(struct job *job)
{
	pthread_mutex_lock(&pool.lock);
	while (job->state != JOB_IDLE) {
		if (pool.first)
			run_first();
		else
			pthread_cond_wait(&pool.ended, &pool.lock);
	}
	pthread_mutex_unlock(&pool.lock);
}

void job_cancel(struct job *job)
{
	pthread_mutex_lock(&pool.lock);
	if (job->state == JOB_QUEUED)
		dequeue(job);
	while (job->state != JOB_IDLE)
		pthread_cond_wait(&pool.ended, &pool.lock);
	pthread_mutex_unlock(&pool.lock);
}
