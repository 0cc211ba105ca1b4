/* Preloaded, it refuses every thread as a limit on processes would, which root is exempt from. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
		   void *argument)
{
	return write(STDERR_FILENO, "refused\n", 8) < 0 ? EINVAL : EAGAIN;
}
