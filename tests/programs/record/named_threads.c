/* Names its threads in each of the ways there are. */
#include <pthread.h>
#include <sys/prctl.h>

static pthread_barrier_t barrier;

static void *name_self(void *name)
{
	prctl(PR_SET_NAME, name);
	return NULL;
}

static void *await_name(void *unused)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return NULL;
}

int main(void)
{
	pthread_t first, second;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&first, NULL, name_self, "by itself, at length");
	pthread_create(&second, NULL, await_name, NULL);
	pthread_barrier_wait(&barrier);
	pthread_setname_np(second, "by \"main\"");
	pthread_barrier_wait(&barrier);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	return 0;
}
