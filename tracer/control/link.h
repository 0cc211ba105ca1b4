/*
 * The connection between `ftr control` or `ftr top` and a recorder. It is a Unix socket in the
 * abstract namespace, named after the recorder's pid, so it vanishes however the recorder ends.
 *
 * The recorder greets with its version, and then answers each request, which is one byte. An answer
 * is a 4-byte size, and that many bytes: 1 for success or 0, then a terminated text or the figures.
 *
 * The client looks for the recorder among the ancestors of the process that it is given, and each
 * end checks the other's credentials.
 */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/bytes.h"

enum link_request {
	REQUEST_ON = 1,
	REQUEST_OFF,
	REQUEST_SNAPSHOT,
	REQUEST_FINISH,
	/*
	 * Varints: the time in nanoseconds and in ticks, an enum tracing_state, the live threads.
	 * Then for each function: its number; its calls, self ticks and total ticks since the
	 * watching began; 1 if it is counted; and its symbol, terminated.
	 */
	REQUEST_FIGURES,
};

/* A function's figures since the watching began. Times are ticks. */
struct function_figures {
	uint64_t calls, self, total;
	bool is_counted; /* by a budget, so its time is from samples */
};

enum tracing_state {
	TRACING_ON,
	TRACING_OFF,
	TRACING_ENDED, /* by a finish trigger or the size limit */
};

#define LINK_SIZE_BYTES 4

/* A recorder goes by its own pid, and by that of a process which it has attached to. */
enum link_name {
	LINK_BY_RECORDER,
	LINK_BY_TARGET,
	LINK_NAMES
};

/* Returns the address's length. */
socklen_t link_address(struct sockaddr_un *address, enum link_name name, pid_t pid);

/* The process at the other end; its uid is -1 if that is unknown. */
struct ucred link_peer(int fd);

struct link {
	int fd;
	pid_t recorder;
	byte_buffer answer;
	char *trouble; /* why the last request had no answer; NULL if the recorder has ended */
};

/* A command's operand; or fails. */
bool link_parse_pid(const char *text, pid_t *pid);

/* To the recorder that has the pid, or that records it. Needs deinit either way. */
bool link_open(struct link *link, pid_t pid);
void link_deinit(struct link *link);

/* Prints nothing. The answer is valid until the next request. False if none came. */
bool link_ask(struct link *link, enum link_request request, struct cursor *answer);

/* Whether link_open would find a recorder. Prints nothing. */
bool link_finds_recorder(pid_t pid);
