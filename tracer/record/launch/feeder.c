#include "record/launch/feeder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* What a pipe holds by default. */
#define PIECE 65536
/* Some kernels do not signal every read. */
#define RECHECK_MS 10

enum {
	SOURCE,
	SINK,
	STOP,
	SPOOL,
};

struct feeder {
	int scratch[2]; /* a pipe */
	int reads; /* becomes readable when the program has read */
	off_t spooled;
	int error;
	bool is_stopped;
	char piece[PIECE];
};

/* False if the run is over. */
static bool await(struct feeder *feeder, int fd, short events, int timeout)
{
	struct pollfd wanted[] = { { STOP, POLLIN, 0 }, { fd, events, 0 } };

	poll(wanted, 2, timeout);
	feeder->is_stopped |= wanted[0].revents != 0;
	return !feeder->is_stopped;
}

/* Returns how many of the piece's bytes were sent before the run was over. */
static ssize_t send_piece(struct feeder *feeder, ssize_t size)
{
	ssize_t sent = 0;

	while (sent < size && await(feeder, SINK, POLLOUT, -1)) {
		const ssize_t written = write(SINK, feeder->piece + sent, (size_t)(size - sent));

		sent += MAX(written, 0);
		feeder->is_stopped |= written < 0 && errno != EAGAIN;
	}
	return sent;
}

/* Returns how many bytes the program has left unread. */
static int await_reading(struct feeder *feeder)
{
	struct signalfd_siginfo unused;
	int unread = 0;

	while (!ioctl(SINK, FIONREAD, &unread) && unread && !feeder->is_stopped)
		if (await(feeder, feeder->reads, POLLIN, RECHECK_MS))
			while (read(feeder->reads, &unused, sizeof(unused)) > 0)
				continue;
	return unread;
}

/* Copies the source's next bytes to the piece, and leaves them in the source. */
static ssize_t peek(struct feeder *feeder)
{
	const ssize_t size = tee(SOURCE, feeder->scratch[1], PIECE, SPLICE_F_NONBLOCK);

	if (size < 0 && errno == EINVAL)
		return recv(SOURCE, feeder->piece, PIECE, MSG_PEEK | MSG_DONTWAIT);
	return size > 0 ? read(feeder->scratch[0], feeder->piece, (size_t)size) : size;
}

/* Moves the start of the piece from the source to the spool. */
static void take(struct feeder *feeder, ssize_t size)
{
	for (ssize_t done = 0, written; done < size && !feeder->error; done += written) {
		written = pwrite(SPOOL, feeder->piece + done, (size_t)(size - done),
				 feeder->spooled + done);
		feeder->error = written < 0 ? errno : 0;
	}
	feeder->spooled += size;
	/* Another reader of the source may have been quicker. */
	if (size && poll(&(struct pollfd){ SOURCE, POLLIN, 0 }, 1, 0) > 0 &&
	    read(SOURCE, feeder->piece, (size_t)size) < 0)
		feeder->is_stopped = true;
}

static void feed(struct feeder *feeder)
{
	ssize_t size;

	while (!feeder->is_stopped &&
	       (size = pread(SPOOL, feeder->piece, PIECE, feeder->spooled)) > 0)
		feeder->spooled += send_piece(feeder, size);
	while (await(feeder, SOURCE, POLLIN, -1)) {
		size = peek(feeder);
		if (!size || (size < 0 && errno != EAGAIN))
			return;

		const ssize_t sent = send_piece(feeder, size), unread = await_reading(feeder);

		take(feeder, MAX(sent - unread, 0));
	}
}

int feeder_run(struct feeder_files files)
{
	static struct feeder feeder;
	sigset_t reads;

	dup2(files.source, SOURCE);
	dup2(files.sink, SINK);
	dup2(files.stop, STOP);
	/* The lack of a spool is an error only if the program reads. */
	dup2(files.spool >= 0 ? files.spool : STOP, SPOOL);
	closefrom(SPOOL + 1);
	sigemptyset(&reads);
	sigaddset(&reads, SIGIO);
	feeder.reads = signalfd(-1, &reads, SFD_NONBLOCK);
	if (pipe(feeder.scratch))
		return errno;
	fcntl(SINK, F_SETOWN, getpid());
	fcntl(SINK, F_SETFL, O_NONBLOCK | O_ASYNC);
	feed(&feeder);
	return feeder.error;
}
