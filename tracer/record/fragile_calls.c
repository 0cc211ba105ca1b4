#include "record/fragile_calls.h"

#include <errno.h>
#include <linux/aio_abi.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "record/proc.h"

/* The flags of io_uring_enter, most of which are newer than some systems' headers. */
enum {
	URING_WAITS = 1 << 0,
	URING_HAS_STRUCTURE = 1 << 3,
	URING_LIMIT_IS_ABSOLUTE = 1 << 5,
	URING_STRUCTURE_IS_REGISTERED = 1 << 6,
};

/* Of the pointer to the limit, in struct io_uring_getevents_arg. */
#define URING_LIMIT_OFFSET 16

enum limit_place {
	LIMIT_NONE,
	LIMIT_MILLISECONDS, /* the argument */
	LIMIT_TIMESPEC, /* that the argument points to */
	LIMIT_URING, /* in the structure that the argument points to */
	LIMIT_RECEIVING, /* of the socket that is the argument, as are the rest */
	LIMIT_SENDING,
	LIMIT_CONNECTING,
	LIMIT_SPLICING, /* or of the one in the third */
};

enum progress {
	PROGRESS_NONE,
	PROGRESS_SENT,
	PROGRESS_RECEIVED,
	PROGRESS_EVENTS,
	PROGRESS_SUBMITTED,
};

struct fragility {
	const char *names; /* each between blanks */
	enum limit_place limit;
	unsigned argument;
	int timed_out; /* the result then */
	enum progress progress; /* what a result counts, if there may be more to do */
};

static const struct fragility fragilities[] = {
	{ " semop semtimedop_time64 rt_sigtimedwait_time64 ", LIMIT_NONE, 0, 0, PROGRESS_NONE },
	{ " epoll_wait epoll_pwait ", LIMIT_MILLISECONDS, 3, 0, PROGRESS_NONE },
	{ " epoll_pwait2 ", LIMIT_TIMESPEC, 3, 0, PROGRESS_NONE },
	{ " rt_sigtimedwait ", LIMIT_TIMESPEC, 2, -EAGAIN, PROGRESS_NONE },
	{ " semtimedop ", LIMIT_TIMESPEC, 3, -EAGAIN, PROGRESS_NONE },
	{ " io_getevents io_pgetevents ", LIMIT_TIMESPEC, 4, 0, PROGRESS_EVENTS },
	{ " io_uring_enter ", LIMIT_URING, 4, -ETIME, PROGRESS_SUBMITTED },
	{ " read readv preadv2 recvmsg recvmmsg recvmmsg_time64 accept accept4 ", LIMIT_RECEIVING,
	  0, -EAGAIN, PROGRESS_NONE },
	{ " recvfrom ", LIMIT_RECEIVING, 0, -EAGAIN, PROGRESS_RECEIVED },
	{ " writev pwritev2 sendmsg sendmmsg sendfile sendfile64 ", LIMIT_SENDING, 0, -EAGAIN,
	  PROGRESS_NONE },
	{ " write sendto ", LIMIT_SENDING, 0, -EAGAIN, PROGRESS_SENT },
	{ " connect ", LIMIT_CONNECTING, 0, -EINPROGRESS, PROGRESS_NONE },
	{ " splice ", LIMIT_SPLICING, 0, -EAGAIN, PROGRESS_NONE },
};

const struct fragility *fragility_of(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(fragilities); i++)
		if (strstr(fragilities[i].names, word))
			return &fragilities[i];
	return NULL;
}

/* As in S_IFSOCK; or 0. */
static mode_t type_of(pid_t tid, uint64_t descriptor)
{
	AUTO_FREE char *path = text_format("/proc/%d/fd/%d", tid, (int)descriptor);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_mode & S_IFMT;
}

/* It takes Linux 5.6. */
static bool get_option(pid_t tid, uint64_t descriptor, int name, void *value, socklen_t size)
{
	const int process = (int)syscall(SYS_pidfd_open, proc_lineage(tid).process, 0);

	if (process < 0)
		return false;

	const int socket = (int)syscall(SYS_pidfd_getfd, process, (int)descriptor, 0);
	const bool got = socket >= 0 && !getsockopt(socket, SOL_SOCKET, name, value, &size);

	close(process);
	if (socket >= 0)
		close(socket);
	return got;
}

static bool has_option(pid_t tid, uint64_t descriptor, int name, int wanted)
{
	int value;

	return get_option(tid, descriptor, name, &value, sizeof(value)) && value == wanted;
}

bool fragile_was_interrupted(const struct syscall *call, pid_t tid, int64_t result)
{
	const enum limit_place limit = call->kind->fragility->limit;

	/* io_pgetevents begins again by itself, but so does its limit. */
	if (result == -ERESTARTNOHAND)
		return limit == LIMIT_TIMESPEC;
	if (result != -EINTR || limit < LIMIT_RECEIVING)
		return result == -EINTR;
	/* From a file, as on FUSE, EINTR may mean anything. */
	return type_of(tid, call->arguments[0]) == S_IFSOCK ||
	       (limit == LIMIT_SPLICING && type_of(tid, call->arguments[2]) == S_IFSOCK);
}

/* One of over a century is as good as none. */
static uint64_t to_ns(int64_t seconds, int64_t ns)
{
	return (uint64_t)seconds > UINT32_MAX ? 0 :
						(uint64_t)seconds * NS_PER_SECOND + (uint64_t)ns;
}

static uint64_t read_timespec(pid_t tid, uint64_t address)
{
	struct timespec limit;

	return proc_read_memory(tid, address, &limit, sizeof(limit)) == sizeof(limit) ?
		       to_ns(limit.tv_sec, limit.tv_nsec) :
		       0;
}

static uint64_t uring_limit(pid_t tid, uint64_t flags, uint64_t structure)
{
	uint64_t address = 0;

	if (!(flags & URING_HAS_STRUCTURE) ||
	    flags & (URING_LIMIT_IS_ABSOLUTE | URING_STRUCTURE_IS_REGISTERED))
		return 0;
	proc_read_memory(tid, structure + URING_LIMIT_OFFSET, &address, sizeof(address));
	return read_timespec(tid, address);
}

static uint64_t socket_limit(pid_t tid, uint64_t descriptor, int name)
{
	struct timeval limit;

	return get_option(tid, descriptor, name, &limit, sizeof(limit)) ?
		       to_ns(limit.tv_sec, limit.tv_usec * 1000) :
		       0;
}

static uint64_t length_of_limit(const struct syscall *call, pid_t tid)
{
	const struct fragility *fragility = call->kind->fragility;
	const uint64_t argument = call->arguments[fragility->argument];

	switch (fragility->limit) {
	case LIMIT_MILLISECONDS:
		return (int)argument > 0 ? (uint64_t)(int)argument * NS_PER_MS : 0;
	case LIMIT_TIMESPEC:
		return call->kind->is_native ? read_timespec(tid, argument) : 0;
	case LIMIT_URING:
		return uring_limit(tid, call->arguments[3], argument);
	case LIMIT_RECEIVING:
		return socket_limit(tid, argument, SO_RCVTIMEO);
	case LIMIT_SENDING:
	case LIMIT_CONNECTING:
		return socket_limit(tid, argument, SO_SNDTIMEO);
	case LIMIT_SPLICING:
		return socket_limit(tid, argument, SO_RCVTIMEO) ?:
			       socket_limit(tid, call->arguments[2], SO_SNDTIMEO);
	default:
		return 0;
	}
}

struct time_limit fragile_time_limit(const struct syscall *call, pid_t tid)
{
	const struct fragility *fragility = call->kind->fragility;
	const bool connects_locally = fragility->limit == LIMIT_CONNECTING &&
				      has_option(tid, call->arguments[0], SO_DOMAIN, AF_UNIX);

	return (struct time_limit){ length_of_limit(call, tid),
				    connects_locally ? -EAGAIN : fragility->timed_out };
}

static bool moves_more(const struct syscall *call, pid_t tid)
{
	const uint64_t descriptor = call->arguments[0], flags = call->arguments[3];

	/* The next datagram must not be joined to this one. */
	if (call->kind->fragility->progress == PROGRESS_RECEIVED)
		return (flags & (MSG_WAITALL | MSG_PEEK | MSG_OOB)) == MSG_WAITALL &&
		       has_option(tid, descriptor, SO_TYPE, SOCK_STREAM);

	const mode_t type = type_of(tid, descriptor);

	return type == S_IFSOCK || type == S_IFIFO;
}

bool fragile_rest(const struct syscall *call, pid_t tid, int64_t result, uint64_t arguments[6])
{
	const uint64_t done = (uint64_t)result;

	if (result < 0 || !call->kind->is_native)
		return false;
	memcpy(arguments, call->arguments, sizeof(call->arguments));
	switch (call->kind->fragility->progress) {
	case PROGRESS_SENT:
	case PROGRESS_RECEIVED: /* descriptor, buffer, size */
		arguments[1] += done;
		arguments[2] -= done;
		return done && done < call->arguments[2] && moves_more(call, tid);
	case PROGRESS_EVENTS: /* context, least, most, events */
		arguments[1] -= done;
		arguments[2] -= done;
		arguments[3] += done * sizeof(struct io_event);
		return done && done < call->arguments[1];
	case PROGRESS_SUBMITTED: /* ring, to submit, to wait for, flags */
		/* It waits only once all are submitted, and its result does not tell how that
		 * ended. */
		arguments[1] = 0;
		return done == (uint32_t)call->arguments[1] && (uint32_t)call->arguments[2] &&
		       call->arguments[3] & URING_WAITS;
	default:
		return false;
	}
}
