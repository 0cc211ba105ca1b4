/* Many threads, one after another, that each make ten calls. */
#include <pthread.h>
#include <stddef.h>

static void leaf(void)
{
}

static void *work(void *unused)
{
	for (int i = 0; i < 10; i++)
		leaf();
	return unused;
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 3000; i++)
		if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
			return 1;
	return 0;
}
