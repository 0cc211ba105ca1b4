/* Calls of libc with known results. */
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "traced.h"

static void on_signal(int number)
{
}

int main(void)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	char buffer[16] = "stale";
	struct timespec now;

	/* shows: open("x", O_RDWR|O_CREAT|O_TRUNC, 0644) = 3 */
	int file = open("x", O_RDWR | O_CREAT | O_TRUNC, 0644);

	USE(open("x", O_RDONLY | O_CLOEXEC)); /* shows: open("x", O_RDONLY|O_CLOEXEC) = 4 */
	/* shows: openat(AT_FDCWD, "none", O_RDONLY|O_DIRECTORY) = -1 */
	USE(openat(AT_FDCWD, "none", O_DIRECTORY));
	USE(write(file, "ab\0cdef", 4)); /* shows: write(3, "ab\x00c", 4) = 4 */
	USE(write(file, "ab", 0)); /* shows: write(3, "", 0) = 0 */
	USE(lseek(file, -2, SEEK_END)); /* shows: lseek(3, -2, SEEK_END) = 2 */
	USE(read(file, buffer, 9)); /* shows: read(3, ADDRESS, 9) = 2 */
	USE(fcntl(file, F_GETFD)); /* shows: fcntl(3, F_GETFD, ...) = 0 */
	USE(access("x", R_OK | W_OK)); /* shows: access("x", R_OK|W_OK) = 0 */
	USE(access("x", F_OK)); /* shows: access("x", F_OK) = 0 */
	/* shows: mmap(NULL, 4096, PROT_READ|PROT_WRITE, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0) = ADDRESS
	 */
	USE(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	/* shows: mmap(NULL, 0, PROT_NONE, MAP_SHARED, -1, 0) = MAP_FAILED */
	USE(mmap(NULL, 0, PROT_NONE, MAP_SHARED, -1, 0));
	USE(signal(SIGUSR1, SIG_IGN)); /* shows: signal(SIGUSR1, SIG_IGN) = SIG_DFL */
	USE(signal(SIGUSR1, on_signal)); /* shows: signal(SIGUSR1, &on_signal) = SIG_IGN */
	/* shows: socket(AF_UNIX, SOCK_STREAM|SOCK_CLOEXEC, 0) = 5 */
	USE(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
	/* shows: clock_gettime(CLOCK_MONOTONIC, ADDRESS) = 0 */
	USE(clock_gettime(CLOCK_MONOTONIC, &now));
	USE(strncmp("abcdef", "ab", 2)); /* shows: strncmp("ab", "ab", 2) = 0 */
	USE(strchr("a/b", '/')); /* shows: strchr("a/b", '/') = "/b" */
	USE(getenv("NO SUCH NAME")); /* shows: getenv("NO SUCH NAME") = NULL */
	/* shows: snprintf(ADDRESS, 16, "%d", ...) = 2 */
	USE(snprintf(buffer, sizeof(buffer), "%d", 12));
	USE(fwrite("abcdefgh", 2, 3, stdout)); /* shows: fwrite("abcdef", 2, 3, stdout) = 3 */
	USE(pow(2, 0.5)); /* shows: pow(2, 0.5) = 1.4142135623730951 */
	USE(sqrtl(6.25L)); /* shows: sqrtl(6.25) = 2.5 */
	USE(pthread_mutex_trylock(&mutex)); /* shows: pthread_mutex_trylock(ADDRESS) = 0 */
	USE(pthread_mutex_trylock(&mutex)); /* shows: pthread_mutex_trylock(ADDRESS) = EBUSY */
	return 0;
}
