/* Serves four requests. With an argument, it then waits for locks that another thread holds. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum kind {
	SMALL,
	LARGE = 4
};

struct command {
	const char *name;
	int flags;
};

struct request {
	struct command *command;
	enum kind kind;
	double share;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t taken;
static void *volatile kept;

static int store(int size)
{
	free(kept = malloc(size));
	return size > 100 ? -1 : 0;
}

static int handle(const char *method, int size, struct request *request, void *opaque)
{
	if (!strcmp(method, "PUT"))
		return store(size);
	free(kept = calloc(size, 2));
	return 1;
}

static void flush(void)
{
	pthread_mutex_lock(&mutex);
	pthread_rwlock_wrlock(&rwlock);
	sem_post(&taken);
	usleep(100000);
	pthread_mutex_unlock(&mutex);
	usleep(100000);
	pthread_rwlock_unlock(&rwlock);
}

static void *background(void *unused)
{
	flush();
	return NULL;
}

static void update(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

static void query(void)
{
	pthread_rwlock_rdlock(&rwlock);
	pthread_rwlock_unlock(&rwlock);
}

int main(int argc, char **argv)
{
	struct command get = { "get", 1 }, put = { "put, \"now\"; or later", 6 };
	struct request reading = { &get, SMALL, 0.5 }, writing = { &put, LARGE, 2.5 };
	pthread_t thread;

	handle("GET", 5, &reading, &reading);
	handle("PUT", 50, &writing, &writing);

	const char *size = getenv("SIZE");

	handle("PUT", size ? (int)strtol(size, NULL, 10) : 500, &writing, &writing);
	handle("GET", 700, &reading, &reading);
	if (argc < 2)
		return 0;
	sem_init(&taken, 0, 0);
	pthread_create(&thread, NULL, background, NULL);
	sem_wait(&taken);
	update();
	query();
	return pthread_join(thread, NULL);
}
