#include "control/server.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"

#define MAX_CLIENTS 64

struct client {
	int fd; /* -1 once it has gone */
	byte_buffer unsent;
	bool watches, awaits_answer;
};

struct server {
	int listeners[LINK_NAMES]; /* each may be -1 */
	VECTOR(struct client) clients;
	struct client *asker; /* whose request is in hand, or NULL */
};

/* A signal ends the main loop's sleep on its futex, so no thread has to wait on the sockets. */
static bool signal_input(int fd)
{
	return !fcntl(fd, F_SETOWN, getpid()) && !fcntl(fd, F_SETSIG, SIGURG) &&
	       !fcntl(fd, F_SETFL, O_ASYNC | O_NONBLOCK);
}

static void stop_listening(struct server *server)
{
	for (int name = 0; name < LINK_NAMES; name++) {
		if (server->listeners[name] >= 0)
			close(server->listeners[name]);
		server->listeners[name] = -1;
	}
}

static int listen_as(enum link_name name, pid_t pid)
{
	struct sockaddr_un address;
	const socklen_t length = link_address(&address, name, pid);
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && signal_input(fd) && !bind(fd, (struct sockaddr *)&address, length) &&
	    !listen(fd, SOMAXCONN))
		return fd;
	/* Another recorder may be attached too, and this one can be reached by its own pid. */
	if (name == LINK_BY_RECORDER)
		warning("'ftr control' and 'ftr top' cannot reach this recording: no Unix socket: %m");
	if (fd >= 0)
		close(fd);
	return -1;
}

struct server *server_create(pid_t attached)
{
	struct server *server = NEW(struct server);

	server->listeners[LINK_BY_RECORDER] = listen_as(LINK_BY_RECORDER, getpid());
	server->listeners[LINK_BY_TARGET] = attached ? listen_as(LINK_BY_TARGET, attached) : -1;
	return server;
}

static void drop(struct client *client)
{
	if (client->fd >= 0)
		close(client->fd);
	client->fd = -1;
	vector_deinit(&client->unsent);
}

static void send_more(struct client *client)
{
	byte_buffer *unsent = &client->unsent;

	while (unsent->count) {
		ssize_t size = send(client->fd, unsent->items, unsent->count, MSG_NOSIGNAL);

		if (size < 0) {
			if (errno != EAGAIN)
				drop(client);
			return;
		}
		vector_drop(unsent, (size_t)size);
	}
}

static void answer(struct client *client, bool succeeded, const void *bytes, size_t size)
{
	for (int i = 0; i < LINK_SIZE_BYTES; i++)
		vector_push(&client->unsent, (uint8_t)((size + 1) >> 8 * i));
	vector_push(&client->unsent, succeeded);
	put_bytes(&client->unsent, bytes, size);
	send_more(client);
}

static void answer_text(struct client *client, bool succeeded, const char *text)
{
	answer(client, succeeded, text, strlen(text) + 1);
}

static void admit_clients(struct server *server, int listener)
{
	for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
		struct client client = { .fd = fd };
		const char *refusal =
			link_peer(fd).uid != geteuid()	     ? "the recording is another user's" :
			server->clients.count >= MAX_CLIENTS ? "the recorder has too many clients" :
			!signal_input(fd) ? "the recorder cannot wait for requests" :
					    NULL;

		answer_text(&client, !refusal, refusal ?: FTR_VERSION);
		if (refusal)
			drop(&client);
		else
			vector_push(&server->clients, client);
	}
}

/* A client's next request is not read before it has taken the last answer. */
static enum link_request read_request(struct client *client)
{
	uint8_t request = 0;

	send_more(client);
	if (client->fd < 0 || client->unsent.count || client->awaits_answer ||
	    (read(client->fd, &request, 1) < 0 && errno == EAGAIN))
		return 0;
	if (request >= REQUEST_ON && request <= REQUEST_FIGURES)
		return request;
	drop(client);
	return 0;
}

enum link_request server_take_request(struct server *server)
{
	assert(!server->asker);
	for (int name = 0; name < LINK_NAMES; name++)
		admit_clients(server, server->listeners[name]);
	vector_each(client, &server->clients) {
		const enum link_request request = read_request(client);

		if (request) {
			client->watches |= request == REQUEST_FIGURES;
			server->asker = client;
			return request;
		}
	}
	vector_filter(client, &server->clients, client->fd >= 0);
	return 0;
}

void server_answer(struct server *server, bool succeeded, const void *bytes, size_t size)
{
	answer(server->asker, succeeded, bytes, size);
	server->asker = NULL;
}

void server_answer_text(struct server *server, bool succeeded, const char *text)
{
	server_answer(server, succeeded, text, strlen(text) + 1);
}

void server_answer_later(struct server *server)
{
	server->asker->awaits_answer = true;
	server->asker = NULL;
}

bool server_is_watched(const struct server *server)
{
	vector_each(client, &server->clients)
		if (client->watches)
			return true;
	return false;
}

void server_conclude(struct server *server, bool succeeded, const char *text)
{
	/* Whoever has the answer must find no recorder here any more. */
	stop_listening(server);
	vector_each(client, &server->clients) {
		if (client->awaits_answer && text)
			answer_text(client, succeeded, text);
		drop(client);
	}
	vector_deinit(&server->clients);
}

void server_destroy(struct server *server)
{
	server_conclude(server, false, NULL);
	free(server);
}
