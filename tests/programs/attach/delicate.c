/*
 * Threads that are in awkward places, each of which checks that nothing has disturbed it. The
 * arguments choose them. It says "ready", then "ok" to each line, and lets them go on at the end.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CHECK(condition)         \
	((condition) ? (void)0 : \
		       (printf("failed: %s (%m)\n", #condition), fflush(stdout), _exit(1)))
#define BIG (1 << 20)

static volatile int is_over;
static int gate[2], stream[2]; /* the gate's end is closed last */
static char *guarded;

/*
 * Each stops within its first five bytes: in a system call, or by a fault. The last lies across two
 * pages, and keeps a pattern in a vector register until the flag is set.
 */
long blocks_early(int fd, char *byte, size_t size);
long faults_early(const char *byte);
long keeps_vectors(volatile int *flag, long pattern);
#define FUNCTION(name, code)                                                              \
	".globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n" code \
	"\nret\n.cfi_endproc\n.size " #name ", . - " #name "\n"
__asm__(".text\n" FUNCTION(blocks_early, "xor %eax, %eax; syscall; add $100, %rax")
		FUNCTION(faults_early, "xor %eax, %eax; mov (%rdi), %al; add $100, %rax") ".p2align 12\n.fill 4094, 1, 0xcc\n" FUNCTION(
			keeps_vectors,
			"vmovq %rsi, %xmm5; vinsertf128 $1, %xmm5, %ymm5, %ymm5\n"
			"mov $2000000, %ecx\n1: dec %ecx; jz 2f; cmpl $0, (%rdi); jz 1b\n"
			"2: vextractf128 $1, %ymm5, %xmm0; vmovq %xmm0, %rax; vzeroupper"));

static void wait_at_gate(void)
{
	char byte;

	CHECK(read(gate[0], &byte, 1) == 0);
}

static void on_fault(int number)
{
	wait_at_gate();
	mprotect(guarded, 1, PROT_READ);
}

static void in_prologue(void)
{
	char byte;

	CHECK(blocks_early(gate[0], &byte, 1) == 100 && blocks_early(gate[0], &byte, 1) == 100);
}

static void in_handler(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault, .sa_flags = SA_ONSTACK },
		  NULL);
	guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(faults_early(guarded) == 100 && faults_early(guarded) == 100);
}

static void with_vectors(void)
{
	static char stack[1 << 16];
	sigset_t mask;
	stack_t now;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	sigaltstack(&(stack_t){ stack, .ss_size = sizeof(stack) }, NULL);
	for (long pattern = 1; !is_over; pattern++) {
		errno = EDOM;
		CHECK(keeps_vectors(&is_over, pattern) == pattern && errno == EDOM);
	}
	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	CHECK(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM));
	CHECK(!sigaltstack(NULL, &now) && now.ss_sp == stack);
}

static void in_poll(void)
{
	CHECK(poll(&(struct pollfd){ gate[0], POLLIN, 0 }, 1, 1000000) == 1);
}

static void in_epoll(void)
{
	const int events = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };

	epoll_ctl(events, EPOLL_CTL_ADD, gate[0], &event);
	CHECK(epoll_wait(events, &event, 1, 1000000) == 1);
}

static void in_timed_socket(void)
{
	char byte;

	setsockopt(gate[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 1000 },
		   sizeof(struct timeval));
	CHECK(recv(gate[0], &byte, 1, 0) == 0);
}

static void *take_stream(void *unused)
{
	static char bytes[BIG];

	CHECK(recv(stream[0], bytes, BIG, MSG_WAITALL) == BIG);
	for (int i = 0; i < BIG; i++)
		CHECK(bytes[i] == (char)(i % 251));
	return NULL;
}

static void *take_stream_late(void *unused)
{
	wait_at_gate();
	return take_stream(NULL);
}

/* The write and the receiving each block when they have done a part. */
static void transfer(void *(*taker)(void *), int first_part)
{
	static char bytes[BIG];
	pthread_t thread;

	for (int i = 0; i < BIG; i++)
		bytes[i] = (char)(i % 251);
	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, stream));
	pthread_create(&thread, NULL, taker, NULL);
	CHECK(write(stream[1], bytes, first_part) == first_part);
	wait_at_gate();
	CHECK(write(stream[1], bytes + first_part, BIG - first_part) == BIG - first_part);
	pthread_join(thread, NULL);
}

static void in_long_write(void)
{
	transfer(take_stream_late, BIG);
}

static void in_long_receive(void)
{
	transfer(take_stream, 1000);
}

static void in_fiber(void)
{
	static char stack[2048];
	ucontext_t home, fiber;

	/* This binds read, which the loader could not do on so small a stack. */
	CHECK(read(gate[0], stack, 0) == 0);
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ stack, .ss_size = sizeof(stack) };
	fiber.uc_link = &home;
	makecontext(&fiber, wait_at_gate, 0);
	swapcontext(&home, &fiber);
}

static void *run(void *name)
{
	static const struct {
		const char *name;
		void (*function)(void);
	} places[] = { { "prologue", in_prologue }, { "handler", in_handler },
		       { "vectors", with_vectors }, { "poll", in_poll },
		       { "epoll", in_epoll },	    { "socket", in_timed_socket },
		       { "write", in_long_write },  { "receive", in_long_receive },
		       { "fiber", in_fiber } };

	for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++)
		if (!strcmp(name, places[i].name))
			places[i].function();
	return NULL;
}

/* An attach avoids a thread in a signal handler, so it must borrow one of the others. */
static void serve(int number)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): only a failure prints */
	CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
	for (char byte; read(STDIN_FILENO, &byte, 1) == 1;)
		CHECK(byte != '\n' || write(STDOUT_FILENO, "ok\n", 3) == 3);
}

int main(int argc, char **argv)
{
	pthread_t threads[argc];

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, gate));
	for (int i = 1; i < argc; i++)
		pthread_create(&threads[i], NULL, run, argv[i]);
	signal(SIGUSR2, serve);
	raise(SIGUSR2);
	is_over = 1;
	close(gate[1]);
	for (int i = 1; i < argc; i++)
		pthread_join(threads[i], NULL);
	puts("ok");
}
