#include "record/ptrace/interruptible.h"

#include <errno.h>
#include <linux/aio_abi.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"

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
	PROGRESS_SENT_VECTOR,
	PROGRESS_SENT_MESSAGE,
	PROGRESS_RECEIVED_MESSAGE,
	PROGRESS_SENT_FILE,
	PROGRESS_EVENTS,
	PROGRESS_SUBMITTED,
};

struct restart_rule {
	const char *names; /* each between blanks */
	enum limit_place limit;
	unsigned argument;
	int timed_out; /* the result then */
	enum progress progress; /* what a result counts, if there may be more to do */
};

static const struct restart_rule restart_rules[] = {
	{ " semop semtimedop_time64 rt_sigtimedwait_time64 ", LIMIT_NONE, 0, 0, PROGRESS_NONE },
	{ " epoll_wait epoll_pwait ", LIMIT_MILLISECONDS, 3, 0, PROGRESS_NONE },
	{ " epoll_pwait2 ", LIMIT_TIMESPEC, 3, 0, PROGRESS_NONE },
	{ " rt_sigtimedwait ", LIMIT_TIMESPEC, 2, -EAGAIN, PROGRESS_NONE },
	{ " semtimedop ", LIMIT_TIMESPEC, 3, -EAGAIN, PROGRESS_NONE },
	{ " io_getevents io_pgetevents ", LIMIT_TIMESPEC, 4, 0, PROGRESS_EVENTS },
	{ " io_uring_enter ", LIMIT_URING, 4, -ETIME, PROGRESS_SUBMITTED },
	{ " read readv preadv2 recvmmsg recvmmsg_time64 accept accept4 ", LIMIT_RECEIVING, 0,
	  -EAGAIN, PROGRESS_NONE },
	{ " recvfrom ", LIMIT_RECEIVING, 0, -EAGAIN, PROGRESS_RECEIVED },
	{ " recvmsg ", LIMIT_RECEIVING, 0, -EAGAIN, PROGRESS_RECEIVED_MESSAGE },
	{ " sendmmsg ", LIMIT_SENDING, 0, -EAGAIN, PROGRESS_NONE },
	{ " writev pwritev2 ", LIMIT_SENDING, 0, -EAGAIN, PROGRESS_SENT_VECTOR },
	{ " sendmsg ", LIMIT_SENDING, 0, -EAGAIN, PROGRESS_SENT_MESSAGE },
	{ " sendfile sendfile64 ", LIMIT_SENDING, 0, -EAGAIN, PROGRESS_SENT_FILE },
	{ " write sendto ", LIMIT_SENDING, 0, -EAGAIN, PROGRESS_SENT },
	{ " connect ", LIMIT_CONNECTING, 0, -EINPROGRESS, PROGRESS_NONE },
	{ " splice ", LIMIT_SPLICING, 0, -EAGAIN, PROGRESS_NONE },
};

const struct restart_rule *restart_rule_of(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(restart_rules); i++)
		if (strstr(restart_rules[i].names, word))
			return &restart_rules[i];
	return NULL;
}

bool syscall_may_end_short(const struct syscall_kind *kind)
{
	return kind->rule && kind->rule->limit == LIMIT_SENDING;
}

/* As in S_IFSOCK; or 0. */
static mode_t type_of(pid_t tid, uint64_t descriptor)
{
	AUTO_FREE char *path = text_format("/proc/%d/fd/%d", tid, (int)descriptor);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_mode & S_IFMT;
}

/* Our own descriptor for the same open file, or -1. It takes Linux 5.6. */
static int borrow(pid_t tid, uint64_t descriptor)
{
	const int process = (int)syscall(SYS_pidfd_open, proc_lineage(tid).process, 0);

	if (process < 0)
		return -1;

	const int copy = (int)syscall(SYS_pidfd_getfd, process, (int)descriptor, 0);

	close(process);
	return copy;
}

static bool get_option(pid_t tid, uint64_t descriptor, int name, void *value, socklen_t size)
{
	const int socket = borrow(tid, descriptor);
	const bool got = socket >= 0 && !getsockopt(socket, SOL_SOCKET, name, value, &size);

	if (socket >= 0)
		close(socket);
	return got;
}

struct terminal {
	bool exists;
	uint64_t read_limit; /* in nanoseconds, or 0 */
};

static struct terminal terminal_of(pid_t tid, uint64_t descriptor)
{
	const int file = type_of(tid, descriptor) == S_IFCHR ? borrow(tid, descriptor) : -1;
	struct termios modes;
	unsigned number;

	if (file < 0)
		return (struct terminal){ 0 };

	struct terminal terminal = { .exists = !tcgetattr(file, &modes) };

	/* Only a pseudoterminal's master has a number. It gives the other end's modes. */
	if (terminal.exists && !(modes.c_lflag & ICANON) && !modes.c_cc[VMIN] &&
	    ioctl(file, TIOCGPTN, &number))
		terminal.read_limit = modes.c_cc[VTIME] * (NS_PER_SECOND / 10);
	close(file);
	return terminal;
}

static bool has_option(pid_t tid, uint64_t descriptor, int name, int wanted)
{
	int value;

	return get_option(tid, descriptor, name, &value, sizeof(value)) && value == wanted;
}

bool syscall_was_interrupted(const struct syscall *call, pid_t tid, int64_t result)
{
	const enum limit_place limit = call->kind->rule->limit;

	/* io_pgetevents begins again by itself, but so does its limit. */
	if (result == -ERESTARTNOHAND)
		return limit == LIMIT_TIMESPEC;
	/* So does a terminal's read. */
	if (result == -ERESTARTSYS)
		return limit == LIMIT_RECEIVING && terminal_of(tid, call->arguments[0]).read_limit;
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
	const struct restart_rule *rule = call->kind->rule;
	const uint64_t argument = call->arguments[rule->argument];

	switch (rule->limit) {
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

struct time_limit syscall_time_limit(const struct syscall *call, pid_t tid)
{
	const struct restart_rule *rule = call->kind->rule;
	const bool connects_locally = rule->limit == LIMIT_CONNECTING &&
				      has_option(tid, call->arguments[0], SO_DOMAIN, AF_UNIX);
	const uint64_t of_terminal = rule->limit == LIMIT_RECEIVING ?
					     terminal_of(tid, call->arguments[0]).read_limit :
					     0;

	if (of_terminal)
		return (struct time_limit){ of_terminal, 0 };
	return (struct time_limit){ length_of_limit(call, tid),
				    connects_locally ? -EAGAIN : rule->timed_out };
}

/* The next datagram must not be joined to this one. */
static bool waits_for_all(pid_t tid, uint64_t descriptor, uint64_t flags)
{
	return (flags & (MSG_WAITALL | MSG_PEEK | MSG_OOB | MSG_ERRQUEUE)) == MSG_WAITALL &&
	       has_option(tid, descriptor, SO_TYPE, SOCK_STREAM);
}

static bool takes_all(pid_t tid, uint64_t descriptor)
{
	const mode_t type = type_of(tid, descriptor);

	return type == S_IFSOCK || type == S_IFIFO || terminal_of(tid, descriptor).exists;
}

/* Makes the rest a call for the first piece of the vector that is not done, if there is one. */
static bool next_piece(pid_t tid, uint64_t vector, uint64_t count, uint64_t done,
		       struct syscall *rest)
{
	struct iovec pieces[UIO_MAXIOV];
	const size_t size = count * sizeof(*pieces);

	if (count > UIO_MAXIOV || proc_read_memory(tid, vector, pieces, size) != (ssize_t)size)
		return false;
	for (size_t i = 0; i < count; done -= pieces[i++].iov_len) {
		if (done >= pieces[i].iov_len)
			continue;
		rest->arguments[1] = (uintptr_t)pieces[i].iov_base + done;
		rest->arguments[2] = pieces[i].iov_len - done;
		rest->arguments[4] = rest->arguments[5] = 0;
		/* The program's filter may forbid a call that the program never makes. */
		return !proc_has_own_filter(tid);
	}
	return false;
}

/* descriptor, vector, count; and for pwritev2, an offset in two halves and flags */
static bool rest_of_vector(const struct syscall *call, pid_t tid, uint64_t done,
			   struct syscall *rest)
{
	const uint64_t *arguments = call->arguments;

	if ((call->number == SYS_pwritev2 && (int)arguments[5]) ||
	    !next_piece(tid, arguments[1], (uint32_t)arguments[2], done, rest))
		return false;
	/* A socket raises no SIGPIPE for a call that has sent something. */
	rest->number = type_of(tid, arguments[0]) == S_IFSOCK ? SYS_sendto : SYS_write;
	rest->arguments[3] = MSG_NOSIGNAL;
	return takes_all(tid, arguments[0]);
}

/* descriptor, message, flags */
static bool rest_of_message(const struct syscall *call, pid_t tid, uint64_t done,
			    struct syscall *rest)
{
	const bool sends = call->kind->rule->progress == PROGRESS_SENT_MESSAGE;
	const uint32_t flags = (uint32_t)call->arguments[2];
	struct msghdr message;

	if (proc_read_memory(tid, call->arguments[1], &message, sizeof(message)) !=
		    sizeof(message) ||
	    !next_piece(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, done, rest))
		return false;
	rest->number = sends ? SYS_sendto : SYS_recvfrom;
	rest->arguments[3] = sends ? flags | MSG_NOSIGNAL : flags;
	/* Control data is sent with the first part, but may come with any. */
	return sends ? !(flags & ~(MSG_NOSIGNAL | MSG_MORE)) :
		       !message.msg_control && waits_for_all(tid, call->arguments[0], flags);
}

bool syscall_rest(const struct syscall *call, pid_t tid, int64_t result, uint64_t done,
		  struct syscall *rest)
{
	const enum progress progress = call->kind->rule->progress;
	const uint64_t descriptor = call->arguments[0];
	uint64_t *arguments = rest->arguments;

	if (result < 0 || (!result && progress != PROGRESS_SUBMITTED) || !call->kind->is_native)
		return false;
	*rest = *call;
	switch (progress) {
	case PROGRESS_SENT:
	case PROGRESS_RECEIVED: /* descriptor, buffer, size, flags */
		arguments[1] += done;
		arguments[2] -= done;
		return done < call->arguments[2] &&
		       (progress == PROGRESS_SENT ? takes_all(tid, descriptor) :
						    waits_for_all(tid, descriptor, arguments[3]));
	case PROGRESS_SENT_VECTOR:
		return rest_of_vector(call, tid, done, rest);
	case PROGRESS_SENT_MESSAGE:
	case PROGRESS_RECEIVED_MESSAGE:
		return rest_of_message(call, tid, done, rest);
	case PROGRESS_SENT_FILE: /* to, from, an offset that the kernel moves on, size */
		arguments[3] -= done;
		/* To a pipe, it never sends more than there is room for. */
		return done < call->arguments[3] && type_of(tid, descriptor) == S_IFSOCK;
	case PROGRESS_EVENTS: /* context, least, most, events */
		arguments[1] -= done;
		arguments[2] -= done;
		arguments[3] += done * sizeof(struct io_event);
		return done < call->arguments[1];
	case PROGRESS_SUBMITTED: /* ring, to submit, to wait for, flags */
		/*
		 * It waits only once all are submitted, and its result does not tell how that
		 * ended.
		 */
		arguments[1] = 0;
		return done == (uint32_t)call->arguments[1] && (uint32_t)call->arguments[2] &&
		       call->arguments[3] & URING_WAITS;
	default:
		return false;
	}
}
