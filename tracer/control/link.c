#include "control/link.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"

#define LOOK_MS 250
/* A recorder may be reading a large file's symbols. Once it has a request, there is no limit. */
#define GREETING_NS (30 * NS_PER_SECOND)
#define START_MS 1000
#define EXEC_MS 300
#define EXEC_POLL_MS 5
#define MAX_ANCESTORS 4096
#define READ_SIZE 65536

socklen_t link_address(struct sockaddr_un *address, enum link_name name, pid_t pid)
{
	struct stat pids = { 0 };

	/* Containers may share the sockets' names, and yet each have pids of its own. */
	stat("/proc/self/ns/pid", &pids);
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };

	int length = snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "ftr/%ju/%s%d",
			      (uintmax_t)pids.st_ino, name == LINK_BY_TARGET ? "for/" : "", pid);

	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

struct ucred link_peer(int fd)
{
	struct ucred peer = { .uid = (uid_t)-1 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

bool link_parse_pid(const char *text, pid_t *pid)
{
	unsigned long number = text[strspn(text, "0123456789")] ? 0 : strtoul(text, NULL, 10);

	*pid = (pid_t)number;
	return (number && number <= INT_MAX) || fail("'%s' is not a process id", text);
}

void link_deinit(struct link *link)
{
	if (link->fd >= 0)
		close(link->fd);
	vector_deinit(&link->answer);
	free(link->trouble);
}

static bool is_whole(const byte_buffer *bytes, struct cursor *answer)
{
	struct cursor all = cursor_over(bytes->items, bytes->count);

	*answer = take_part(&all, (uint32_t)take_fixed(&all, LINK_SIZE_BYTES));
	return !all.overrun;
}

static bool receive(struct link *link, uint64_t deadline, struct cursor *answer)
{
	byte_buffer *bytes = &link->answer;

	for (bytes->count = 0; !is_whole(bytes, answer);) {
		if (poll(&(struct pollfd){ link->fd, POLLIN, 0 }, 1, LOOK_MS) > 0) {
			vector_reserve(bytes, READ_SIZE);

			ssize_t size = read(link->fd, bytes->items + bytes->count, READ_SIZE);

			if (size <= 0)
				return false;
			bytes->count += (size_t)size;
		} else if (proc_status(link->recorder).is_stopped) {
			link->trouble = text_format(
				"the recorder, process %d, does not answer: it is stopped; 'kill -CONT %d' or fg continues it",
				link->recorder, link->recorder);
			return false;
		} else if (monotonic_ns() > deadline) {
			link->trouble = text_format("the recorder, process %d, does not answer",
						    link->recorder);
			return false;
		}
	}
	return true;
}

bool link_ask(struct link *link, enum link_request request, struct cursor *answer)
{
	return send(link->fd, &(uint8_t){ request }, 1, MSG_NOSIGNAL) == 1 &&
	       receive(link, UINT64_MAX, answer);
}

/*
 * Anybody can take a name. So a recorder's counts only if that very process listens there, and a
 * target's only if the user is ours or root.
 */
static bool is_recorder(struct link *link, enum link_name name, pid_t pid)
{
	struct sockaddr_un address;
	socklen_t length = link_address(&address, name, pid);

	link->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (!connect(link->fd, (struct sockaddr *)&address, length)) {
		const struct ucred peer = link_peer(link->fd);

		link->recorder = peer.pid;
		if (name == LINK_BY_RECORDER ? peer.pid == pid : !peer.uid || peer.uid == geteuid())
			return true;
	} else if (errno == EAGAIN && name == LINK_BY_RECORDER) {
		link->trouble = text_format("the recorder, process %d, does not answer", pid);
	}
	close(link->fd);
	link->fd = -1;
	return false;
}

/* In a script, "ftr record ... & ftr control $! on" can come before the socket does. */
static bool is_starting_recorder(struct link *link, pid_t pid)
{
	AUTO_FREE char *name = proc_name(pid);

	for (int ms = 0; !strcmp(name, "ftr") && !link->trouble && ms < START_MS; ms++) {
		if (is_recorder(link, LINK_BY_RECORDER, pid))
			return true;
		usleep(1000);
	}
	return false;
}

/* The recorder is a subreaper, so all that it records stay its descendants. */
static bool search_recorder(struct link *link, pid_t pid)
{
	pid_t ancestor = proc_lineage(pid).process ?: pid;

	if (is_starting_recorder(link, pid))
		return true;

	for (int steps = 0; ancestor > 0 && !link->trouble && steps < MAX_ANCESTORS; steps++) {
		if (is_recorder(link, LINK_BY_TARGET, ancestor) ||
		    is_recorder(link, LINK_BY_RECORDER, ancestor))
			return true;
		ancestor = proc_lineage(ancestor).parent;
	}
	return false;
}

bool link_finds_recorder(pid_t pid)
{
	CLEANUP(link_deinit) struct link link = { .fd = -1 };

	return search_recorder(&link, pid) || link.trouble;
}

static bool find_recorder(struct link *link, pid_t pid)
{
	/* The shell's child may not yet have become ftr. */
	for (int ms = 0; !link->trouble && ms < EXEC_MS; ms += EXEC_POLL_MS) {
		if (search_recorder(link, pid))
			return true;
		usleep(1000 * EXEC_POLL_MS);
	}
	if (link->trouble)
		return fail("%s", link->trouble);
	if (kill(pid, 0))
		return errno == ESRCH ? fail("there is no process %d", pid) :
					fail("process %d belongs to another user", pid);
	return fail(
		"process %d is not being recorded; attach to it with 'ftr top -P . %d' or 'ftr record -p %d -P .', or start it with 'ftr record --trace off'",
		pid, pid, pid);
}

bool link_open(struct link *link, pid_t pid)
{
	struct cursor greeting;

	*link = (struct link){ .fd = -1 };
	if (!find_recorder(link, pid))
		return false;

	uid_t owner = link_peer(link->fd).uid;

	if (owner != geteuid())
		return fail(
			"process %d is recorded by another user (uid %u), who alone can control it",
			pid, owner);
	/* No request is sent before this, or a stopped recorder would obey it long afterwards. */
	if (!receive(link, monotonic_ns() + GREETING_NS, &greeting))
		return fail("%s", link->trouble ?: "the recording has just ended");

	bool is_welcome = take_fixed(&greeting, 1);
	const char *text = take_string(&greeting);

	if (!is_welcome)
		return fail("%s", text);
	return !strcmp(text, FTR_VERSION) ||
	       fail("the recorder is ftr %s, and this is ftr " FTR_VERSION, text);
}
