#include "record/launch/signals.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"

/* timeout(1) signals its child and then the group, and both must be seen as one. */
#define SETTLING_US 20000
#define STOP_DELAY_NS (50 * NS_PER_MS)

static struct sigaction inherited[NSIG];
static sigset_t inherited_mask;
static volatile sig_atomic_t arrived[NSIG], senders[NSIG], last_child;
static struct shared_segment *doorbell;
static bool delays_stops;
static uint64_t child_changed_at, stop_asked_at; /* by the handler; 0 for not */

/* A process that only sits in our group, and so receives just what is sent to the group. */
static pid_t witness;
static int witness_socket = -1;

static bool asks_to_end(int number)
{
	return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

/* All that would end the recorder, unless they report something that the recorder itself did. */
static bool is_relayed(int number)
{
	return asks_to_end(number) || number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM ||
	       number == SIGVTALRM || number == SIGIO || number == SIGPWR || number >= SIGRTMIN;
}

static bool is_handled(int number)
{
	return is_relayed(number) || number == SIGCHLD || number == SIGXFSZ || number == SIGURG ||
	       (delays_stops && (number == SIGTSTP || number == SIGCONT));
}

static void note_signal(int number, siginfo_t *details, void *context)
{
	senders[number] = details->si_code <= SI_USER ? details->si_pid : 0;
	arrived[number] = 1;
	if (number == SIGCHLD)
		last_child = details->si_pid;
	if (number == SIGCHLD && !__atomic_load_n(&child_changed_at, __ATOMIC_SEQ_CST))
		__atomic_store_n(&child_changed_at, monotonic_ns(), __ATOMIC_SEQ_CST);
	if (number == SIGTSTP || number == SIGCONT)
		__atomic_store_n(&stop_asked_at, number == SIGTSTP ? monotonic_ns() : 0,
				 __ATOMIC_SEQ_CST);
	if (doorbell)
		segment_ring(doorbell);
}

static _Noreturn void be_witness(int socket)
{
	unsigned char number;

	/* Under another name, so that "pkill ftr" counts as sent to the recorder alone. */
	prctl(PR_SET_NAME, "signal-witness");
	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (read(STDIN_FILENO, &number, 1) == 1) {
		sigset_t wanted;

		sigemptyset(&wanted);
		sigaddset(&wanted, number);

		bool seen = false;

		/* Real-time signals queue. */
		while (sigtimedwait(&wanted, NULL, &(struct timespec){ 0 }) == number)
			seen = true;
		if (write(STDIN_FILENO, &seen, 1) != 1)
			break;
	}
	_exit(0);
}

static void start_witness(void)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return;
	/* With no exit signal, wait() passes over it. */
	witness = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
	if (!witness)
		be_witness(sockets[1]);
	close(sockets[1]);
	witness_socket = sockets[0];
}

void signals_block(void)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	for (int number = 1; number < NSIG; number++)
		if (is_handled(number))
			sigaddset(&blocked, number);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
}

void signals_init(bool holds_threads)
{
	const struct sigaction action = { .sa_sigaction = note_signal,
					  .sa_flags = SA_RESTART | SA_SIGINFO };

	delays_stops = holds_threads;
	sigprocmask(SIG_BLOCK, NULL, &inherited_mask);
	signals_block();
	for (int number = 1; number < NSIG; number++)
		if (is_handled(number))
			sigaction(number, &action, &inherited[number]);
	start_witness();
}

void signals_restore(void)
{
	for (int number = 1; number < NSIG; number++)
		if (is_handled(number))
			sigaction(number, &inherited[number], NULL);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

void signals_start(struct shared_segment *segment)
{
	sigset_t none;

	doorbell = segment;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_deinit(void)
{
	/* If the launch failed they are still blocked, and a pending SIGXFSZ would be fatal. */
	signals_start(NULL);
	if (witness > 0) {
		kill(witness, SIGKILL);
		waitpid(witness, NULL, __WCLONE);
	}
	if (witness_socket >= 0)
		close(witness_socket);
	signals_restore();
}

uint64_t signals_take_child(void)
{
	return __atomic_exchange_n(&child_changed_at, 0, __ATOMIC_SEQ_CST);
}

pid_t signals_last_child(void)
{
	return last_child;
}

bool signals_take_urgent(void)
{
	return arrived[SIGURG] && __atomic_exchange_n(&arrived[SIGURG], 0, __ATOMIC_SEQ_CST);
}

void signals_obey_stop(void)
{
	uint64_t asked_at = __atomic_load_n(&stop_asked_at, __ATOMIC_SEQ_CST);
	struct sigaction ours;

	if (!asked_at || monotonic_ns() - asked_at < STOP_DELAY_NS ||
	    !__atomic_exchange_n(&stop_asked_at, 0, __ATOMIC_SEQ_CST))
		return;
	sigaction(SIGTSTP, &inherited[SIGTSTP], &ours);
	raise(SIGTSTP);
	sigaction(SIGTSTP, &ours, NULL);
}

static bool was_sent_to_group(int number)
{
	unsigned char byte = (unsigned char)number;

	usleep(SETTLING_US);
	return send(witness_socket, &byte, 1, MSG_NOSIGNAL) == 1 &&
	       read(witness_socket, &byte, 1) == 1 && byte;
}

bool signals_relay(pid_t program)
{
	bool ending = false;

	for (int number = 1; number < NSIG; number++) {
		if (!arrived[number] || !is_relayed(number))
			continue;

		bool to_group = was_sent_to_group(number);

		arrived[number] = 0;
		if (program && senders[number] == program) {
			/* It meant its parent, as a server does to say that it is ready. */
			if (!to_group && getppid() > 1)
				kill(getppid(), number);
			continue;
		}
		if (program && !(to_group && getpgid(program) == getpgrp()))
			kill(program, number);
		/* Under nohup, or in the background of a script, these are no requests. */
		ending |= asks_to_end(number) && inherited[number].sa_handler != SIG_IGN;
	}
	return ending;
}
