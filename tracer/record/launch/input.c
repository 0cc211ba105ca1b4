#include "record/launch/input.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/temporary.h"
#include "base/text.h"
#include "record/launch/feeder.h"

static bool is_marked;
static off_t file_start = -1;
/* For a stream. The feeder of a run is a child of ours. */
static int source = -1, spool = -1, stop = -1;
static int creation_error, spool_error;
static pid_t feeder;

static bool is_stream(int fd)
{
	struct stat status;
	int type = 0;

	if (!fstat(fd, &status) && S_ISFIFO(status.st_mode))
		return (fcntl(fd, F_GETFL) & O_ACCMODE) != O_WRONLY;
	/* A socket that only listens has no peer. */
	return !getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) }) &&
	       type == SOCK_STREAM &&
	       !getpeername(fd, &(struct sockaddr){ 0 }, &(socklen_t){ sizeof(struct sockaddr) });
}

void input_keep(void)
{
	if (is_marked)
		return;
	is_marked = true;
	file_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (!is_stream(STDIN_FILENO))
		return;

	AUTO_FREE char *path = temporary_template("input");

	source = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	spool = mkostemp(path, O_CLOEXEC);
	if (spool < 0)
		creation_error = errno;
	else
		unlink(path);
}

void input_end_run(void)
{
	int status = 0;

	if (feeder <= 0)
		return;
	close(stop);
	waitpid(feeder, &status, __WCLONE);
	feeder = 0;
	spool_error = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
	dup2(source, STDIN_FILENO);
}

static bool start_feeder(void)
{
	int data[2], stops[2];

	if (pipe2(data, O_CLOEXEC) || pipe2(stops, O_CLOEXEC))
		return false;
	fcntl(data[0], F_SETFL, fcntl(source, F_GETFL) & O_NONBLOCK);

	sigset_t all, mask;

	/* Ctrl-C is for the program, which may go on reading. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &mask);
	/* With no exit signal, wait() passes over it. */
	feeder = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
	if (!feeder)
		_exit(feeder_run((struct feeder_files){ source, spool, data[1], stops[0] }));
	sigprocmask(SIG_SETMASK, &mask, NULL);
	stop = stops[1];
	if (feeder > 0)
		dup2(data[0], STDIN_FILENO);
	close(data[0]);
	close(data[1]);
	close(stops[0]);
	return feeder > 0;
}

bool input_can_repeat(void)
{
	input_end_run();
	return !spool_error || fail("cannot keep standard input for the next run, in $TMPDIR: %s",
				    strerror(creation_error ?: spool_error));
}

bool input_begin_run(void)
{
	if (file_start >= 0)
		lseek(STDIN_FILENO, file_start, SEEK_SET);
	return source < 0 || (input_can_repeat() &&
			      (start_feeder() || fail("cannot pass standard input on: %m")));
}
