/*
 * Makes one blocking call while a child sends SIGWINCH, which is ignored, again and again. Prints
 * how the call ended. With a second argument, the signal has a handler and comes only while the
 * call sleeps, and the call has so long a limit that the signal is sure to come first.
 */
#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define LARGE (1 << 20)
#define UNSUPPORTED 77

static long limit_ms = 100;
static struct timespec limit;
static int ends[2];
static unsigned char data[LARGE];

static long need(long result)
{
	if (result < 0)
		exit(UNSUPPORTED);
	return result;
}

/* The child ends with its parent. */
static bool is_child_of_fork(void)
{
	const pid_t parent = getpid();

	if (fork())
		return false;
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(0);
	return true;
}

static int limited(int socket)
{
	const struct timeval time = { limit.tv_sec, limit.tv_nsec / 1000 };

	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof(time));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof(time));
	return socket;
}

static long wait_in_epoll(void)
{
	struct epoll_event event;
	sigset_t none;

	sigemptyset(&none);
	return epoll_pwait(epoll_create1(0), &event, 1, (int)limit_ms, &none);
}

static long wait_for_signal(void)
{
	sigset_t none;

	sigemptyset(&none);
	return sigtimedwait(&none, NULL, &limit);
}

static long read_socket(void)
{
	return read(limited(ends[0]), data, 1);
}

static long receive_message(void)
{
	struct iovec part = { data, 1 };

	return recvmsg(limited(ends[0]), &(struct msghdr){ .msg_iov = &part, .msg_iovlen = 1 }, 0);
}

static long write_full_socket(void)
{
	while (send(ends[0], data, LARGE, MSG_DONTWAIT) > 0)
		;
	return write(limited(ends[0]), data, LARGE);
}

static const struct sockaddr_un address = { AF_UNIX, "socket" };

static int listener(void)
{
	const int server = socket(AF_UNIX, SOCK_STREAM, 0);

	unlink(address.sun_path);
	need(bind(server, (const void *)&address, sizeof(address)));
	need(listen(server, 0));
	return server;
}

static long accept_nobody(void)
{
	return accept(limited(listener()), NULL, NULL);
}

static long connect_to_busy(void)
{
	listener();
	while (!connect(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), (const void *)&address,
			sizeof(address)))
		;
	return connect(limited(socket(AF_UNIX, SOCK_STREAM, 0)), (const void *)&address,
		       sizeof(address));
}

/* It asks for two events. */
static long wait_in_aio(bool has_one)
{
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_POLL,
				.aio_fildes = (unsigned)ends[0],
				.aio_buf = POLLOUT };
	struct iocb *requests[] = { &request };
	struct io_event events[2];
	aio_context_t context = 0;

	need(syscall(SYS_io_setup, 2, &context));
	need(syscall(SYS_io_submit, context, (long)has_one, requests));
	return syscall(SYS_io_pgetevents, context, 2L, 2L, events, &limit, NULL);
}

static long wait_in_idle_aio(void)
{
	return wait_in_aio(false);
}

static long wait_for_second_event(void)
{
	return wait_in_aio(true);
}

static long wait_in_uring(void)
{
	struct io_uring_params parameters = { 0 };
	const long ring = need(syscall(SYS_io_uring_setup, 1, &parameters));
	struct io_uring_getevents_arg more = { .ts = (unsigned long)&limit };

	return syscall(SYS_io_uring_enter, ring, 0, 1,
		       IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &more, sizeof(more));
}

static long submit_and_wait(void)
{
	struct io_uring_params parameters = { 0 };
	const int ring = (int)need(syscall(SYS_io_uring_setup, 1, &parameters));
	char *queue = mmap(NULL, parameters.sq_off.array + sizeof(unsigned), PROT_READ | PROT_WRITE,
			   MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entry = mmap(NULL, sizeof(*entry), PROT_READ | PROT_WRITE, MAP_SHARED,
					  ring, IORING_OFF_SQES);

	*entry = (struct io_uring_sqe){ .opcode = IORING_OP_TIMEOUT,
					.addr = (unsigned long)&limit,
					.len = 1 };
	*(unsigned *)(queue + parameters.sq_off.tail) = 1;
	return syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0L);
}

static void fill(void)
{
	for (int i = 0; i < LARGE; i++)
		data[i] = (unsigned char)(i % 251);
}

static bool is_filled(void)
{
	for (int i = 0; i < LARGE; i++)
		if (data[i] != i % 251)
			return false;
	return true;
}

/* A signal finds the call inside the third piece. */
static struct iovec pieces[] = { { data, 10 },
				 { data + 10, 0 },
				 { data + 10, LARGE / 2 },
				 { data + 10 + LARGE / 2, 0 },
				 { data + 10 + LARGE / 2, 7 },
				 { data + 17 + LARGE / 2, LARGE / 2 - 17 } };
static struct msghdr message = { .msg_iov = pieces,
				 .msg_iovlen = sizeof(pieces) / sizeof(*pieces) };

/* Returns the end to write to. */
static int slow_reader(void)
{
	if (is_child_of_fork()) {
		long got = 0, more;

		close(ends[1]);
		nanosleep(&limit, NULL);
		/* The writer may end before the last of its data has been checked. */
		prctl(PR_SET_PDEATHSIG, 0);
		while ((more = read(ends[0], data + got, LARGE - got)) > 0)
			got += more;
		if (got == LARGE && !is_filled())
			dprintf(STDOUT_FILENO, "garbled\n");
		_exit(0);
	}
	fill();
	return ends[1];
}

static long write_to_slow_reader(void)
{
	need(pipe(ends));
	return write(slow_reader(), data, LARGE);
}

static long write_vector_to_socket(void)
{
	return writev(slow_reader(), pieces, (int)message.msg_iovlen);
}

static long write_vector_to_pipe(void)
{
	need(pipe(ends));
	return write_vector_to_socket();
}

/* Its filter allows everything but the call that could do the rest. */
static long write_vector_in_sandbox(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendto, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	need(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
	need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }));
	return write_vector_to_socket();
}

static void open_raw_terminal(int least, int tenths)
{
	struct termios modes;

	need(openpty(&ends[0], &ends[1], NULL, NULL, NULL));
	tcgetattr(ends[1], &modes);
	cfmakeraw(&modes);
	modes.c_cc[VMIN] = (cc_t)least;
	modes.c_cc[VTIME] = (cc_t)tenths;
	tcsetattr(ends[1], TCSANOW, &modes);
}

static long write_vector_to_terminal(void)
{
	open_raw_terminal(1, 0);
	return write_vector_to_socket();
}

static long read_terminal(void)
{
	open_raw_terminal(0, (int)limit_ms / 100);
	return read(ends[1], data, 1);
}

/* The other end's limit is not the master's. */
static long read_master(void)
{
	open_raw_terminal(0, (int)limit_ms / 100);
	if (!fork()) {
		usleep(3000 * (unsigned)limit_ms);
		_exit(write(ends[1], "x", 1) < 0);
	}
	return read(ends[0], data, 1);
}

static long send_message(void)
{
	return sendmsg(slow_reader(), &message, 0);
}

static long send_file(void)
{
	const int socket = slow_reader(), file = memfd_create("data", 0);

	need(pwrite(file, data, LARGE, 0));
	return sendfile(socket, file, &(off_t){ 0 }, LARGE + 1);
}

/* Returns the end to read from. */
static int slow_writer(void)
{
	fill();
	send(ends[1], data, 1000, 0);
	if (is_child_of_fork()) {
		close(ends[0]);
		nanosleep(&limit, NULL);
		_exit(send(ends[1], data + 1000, LARGE - 1000, 0) < 0);
	}
	memset(data, 0, LARGE);
	return ends[0];
}

static long checked(long got)
{
	return got == LARGE && !is_filled() ? 0 : got;
}

static long receive_from_slow_writer(void)
{
	return checked(recv(slow_writer(), data, LARGE, MSG_WAITALL));
}

static long receive_whole_message(void)
{
	return checked(recvmsg(slow_writer(), &message, MSG_WAITALL));
}

static const struct {
	const char *name;
	long (*make)(void);
} calls[] = {
	{ "epoll", wait_in_epoll },
	{ "sigtimedwait", wait_for_signal },
	{ "read", read_socket },
	{ "recvmsg", receive_message },
	{ "write", write_full_socket },
	{ "accept", accept_nobody },
	{ "connect", connect_to_busy },
	{ "aio", wait_in_idle_aio },
	{ "aio-part", wait_for_second_event },
	{ "uring", wait_in_uring },
	{ "uring-part", submit_and_wait },
	{ "write-part", write_to_slow_reader },
	{ "recv-part", receive_from_slow_writer },
	{ "writev-socket", write_vector_to_socket },
	{ "writev-pipe", write_vector_to_pipe },
	{ "writev-terminal", write_vector_to_terminal },
	{ "writev-sandbox", write_vector_in_sandbox },
	{ "sendmsg-part", send_message },
	{ "sendfile-part", send_file },
	{ "recvmsg-part", receive_whole_message },
	{ "terminal", read_terminal },
	{ "master", read_master },
};

static long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void handle(int number)
{
}

static bool is_asleep(pid_t pid)
{
	char path[64], state = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);

	FILE *file = fopen(path, "r");

	if (!file || fscanf(file, "%*s %*s %c", &state) != 1)
		_exit(0);
	fclose(file);
	return state == 'S';
}

int main(int argc, char **argv)
{
	const pid_t self = getpid();
	const bool is_handled = argc > 2;
	sigset_t mask;

	if (is_handled) {
		limit_ms = 25000; /* nearly the longest that a terminal takes */
		sigaction(SIGWINCH, &(struct sigaction){ .sa_handler = handle }, NULL);
	}
	limit = (struct timespec){ limit_ms / 1000, limit_ms % 1000 * 1000000 };
	if (is_child_of_fork())
		for (;; usleep(5000))
			if (!is_handled || is_asleep(self))
				kill(self, SIGWINCH);
	need(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++) {
		if (strcmp(argv[1], calls[i].name) != 0)
			continue;

		const long start = milliseconds(), result = calls[i].make();

		/* A socket's limit is in the kernel's ticks, so it may end a little sooner. */
		printf("%ld %s %s\n", result, result < 0 ? strerrorname_np(errno) : "-",
		       milliseconds() - start >= limit_ms - 20 ? "waited" : "early");
	}
	sigprocmask(SIG_BLOCK, NULL, &mask);
	return !sigisemptyset(&mask);
}
