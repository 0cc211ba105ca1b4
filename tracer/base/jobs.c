#include "base/jobs.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/cpus.h"
#include "base/workers.h"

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
	bool is_refused; /* a thread could not be made */
} pool = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER };

size_t job_threads(void)
{
	static size_t with_caller;
	struct rlimit addresses;

	if (!with_caller) {
		with_caller = MIN(usable_cpus(), MAX_WORKERS);
		if (!getrlimit(RLIMIT_AS, &addresses))
			with_caller =
				MIN(with_caller, 1 + addresses.rlim_cur / ADDRESSES_PER_THREAD);
	}
	return pool.is_refused ? pool.threads : with_caller - 1;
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
	pthread_cond_signal(&pool.ended);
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

static bool add_thread(void)
{
	pthread_t thread;

	if (!start_thread(&thread, serve, NULL))
		return false;
	pthread_detach(thread);
	pool.threads++;
	pool.idle++;
	return true;
}

void job_start(struct job *job)
{
	pthread_mutex_lock(&pool.lock);
	job->state = JOB_QUEUED;
	job->next = NULL;
	*link_to(NULL) = job;
	if (++pool.waiting > pool.idle && pool.threads < job_threads())
		pool.is_refused = !add_thread();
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
