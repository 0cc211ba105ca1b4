/* Threads that all live at once. A barrier wakes them together, and then each wakes the next. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t all_alive;

__attribute__((noinline)) static void ask(void)
{
	if (getpgid(0) < 0)
		abort();
}

static void *run(void *argument)
{
	sem_t *turn = argument;

	pthread_barrier_wait(&all_alive);
	ask();
	sem_wait(turn);
	ask();
	sem_post(turn + 1);
	return NULL;
}

int main(int argc, char **argv)
{
	const int count = (int)strtol(argv[1], NULL, 10);
	pthread_t threads[count];
	sem_t turns[count + 1];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	pthread_barrier_init(&all_alive, NULL, count);
	for (int i = 0; i <= count; i++)
		sem_init(&turns[i], 0, 0);
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], &small, run, &turns[i]))
			return 1;
	sem_post(turns);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
