#include "record/control.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "control/link.h"
#include "record/launch/signals.h"
#include "record/output/ring.h"
#include "record/stream/drain.h"
#include "record/stream/stream.h"
#include "symbols/demangle/demangle.h"

#define MAX_CLIENTS 64

/* A signal ends the main loop's sleep on its futex, so no thread has to wait on the sockets. */
static bool signal_news(int fd)
{
	return !fcntl(fd, F_SETOWN, getpid()) && !fcntl(fd, F_SETSIG, SIGURG) &&
	       !fcntl(fd, F_SETFL, O_ASYNC | O_NONBLOCK);
}

void control_open(struct control *control)
{
	struct sockaddr_un address;
	socklen_t length = link_address(&address, getpid());
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	control->listener = fd;
	control->is_open = fd >= 0 && signal_news(fd) &&
			   !bind(fd, (struct sockaddr *)&address, length) && !listen(fd, SOMAXCONN);
	if (control->is_open)
		return;
	warning("'ftr control' and 'ftr top' cannot reach this recording: no Unix socket: %m");
	if (fd >= 0)
		close(fd);
}

static void drop(struct control_client *client)
{
	if (client->fd >= 0)
		close(client->fd);
	client->fd = -1;
	vector_deinit(&client->unsent);
}

static void send_more(struct control_client *client)
{
	byte_buffer *unsent = &client->unsent;

	while (unsent->count) {
		ssize_t size = send(client->fd, unsent->items, unsent->count, MSG_NOSIGNAL);

		if (size < 0) {
			if (errno != EAGAIN)
				drop(client);
			return;
		}
		memmove(unsent->items, unsent->items + size, unsent->count -= (size_t)size);
	}
}

static void answer(struct control_client *client, bool succeeded, const void *bytes, size_t size)
{
	for (int i = 0; i < LINK_SIZE_BYTES; i++)
		vector_push(&client->unsent, (uint8_t)((size + 1) >> 8 * i));
	vector_push(&client->unsent, succeeded);
	put_bytes(&client->unsent, bytes, size);
	send_more(client);
}

static void answer_text(struct control_client *client, bool succeeded, const char *text)
{
	answer(client, succeeded, text, strlen(text) + 1);
}

static void admit_clients(struct control *control)
{
	for (int fd;
	     (fd = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
		struct control_client client = { .fd = fd };
		const char *refusal = link_peer(fd).uid != geteuid() ?
					      "the recording is another user's" :
				      control->clients.count >= MAX_CLIENTS ?
					      "the recorder has too many clients" :
				      !signal_news(fd) ? "the recorder cannot wait for requests" :
							 NULL;

		answer_text(&client, !refusal, refusal ?: FTR_VERSION);
		if (refusal)
			drop(&client);
		else
			vector_push(&control->clients, client);
	}
}

static enum tracing_state state_of(const struct recording *recording)
{
	const struct ftr_shared *shared = recording->segment.shared;

	if (shared->finished)
		return TRACING_ENDED;
	return turns_are_off(&recording->turns) || shared->triggered_off ? TRACING_OFF : TRACING_ON;
}

static void turn(struct recording *recording, struct control_client *client, bool on)
{
	if (state_of(recording) == TRACING_ENDED) {
		answer_text(client, false,
			    recording->limit.stopped_at ?
				    "the trace is full, so tracing has ended" :
				    "tracing has been finished, and cannot start again");
		return;
	}

	bool changed = turns_set(recording, on);
	AUTO_FREE char *text =
		text_format("tracing %s %s", changed ? "is now" : "was already", on ? "on" : "off");

	/* So that context switches are recorded, or the file has all that came before. */
	drain_dead_threads(recording);
	if (!on)
		drain_everything(recording);
	answer_text(client, true, text);
}

static void take_snapshot(struct recording *recording, struct control_client *client)
{
	AUTO_FREE char *outcome = NULL;
	bool saved = snapshot_request(recording, "by ftr control", &outcome);
	AUTO_FREE char *text = text_format("%s%s", saved ? "saved a snapshot in " : "", outcome);

	answer_text(client, saved, text);
}

static void ask_to_finish(struct recording *recording, struct control_client *client)
{
	if (recording->writer.is_warming_up) {
		answer_text(client, false, "this is a warm-up run, so there is no trace to finish");
		return;
	}
	client->awaits_finish = true;
	recording->control.finish_asked_at = recording->control.finish_asked_at ?: monotonic_ns();
}

static void put_rows(struct recording *recording, byte_buffer *bytes)
{
	struct symbolizer *symbolizer = &recording->symbolizer;

	for (size_t i = 0; i < recording->tally.rows.count; i++) {
		const struct tally_row *row = &recording->tally.rows.items[i];

		if (!row->calls && !row->total)
			continue;

		const struct symbolizer_code code = symbolizer->functions.items[i];
		const char *path =
			symbolizer_module(symbolizer, ftr_address_module(code.start))->path;
		AUTO_FREE char *nameless =
			*code.name ? NULL :
				     name_by_address(path ?: "", ftr_address_offset(code.start));
		const char *name = nameless ?: code.name;

		put_varint(bytes, i);
		put_varint(bytes, row->calls);
		put_varint(bytes, row->self);
		put_varint(bytes, row->total);
		put_bytes(bytes, name, strlen(name) + 1);
	}
}

static void give_figures(struct recording *recording, struct control_client *client)
{
	struct running_tally *tally = &recording->tally;
	AUTO_FREE byte_buffer bytes = { 0 };

	drain_dead_threads(recording);

	const uint64_t now = timebase_now(&recording->timebase);

	vector_each(stream, &recording->streams) {
		stream_drain_all(*stream);
		gate_catch_up(*stream, now);
		/* The rest of a backlog is counted in the next round. */
		tally_settle(tally, &(*stream)->gate.tally,
			     (*stream)->ready || state_of(recording) == TRACING_ENDED ? 0 : now);
	}
	if (!tally->is_on) {
		tally->symbolizer = &recording->symbolizer;
		vector_each(stream, &recording->streams)
			gate_start_tally(*stream, (*stream)->ready ? (*stream)->shadow.time : now);
	}
	client->watches = tally->is_on = true;
	put_varint(&bytes, timebase_ns(&recording->timebase, now));
	put_varint(&bytes, now);
	put_varint(&bytes, state_of(recording));
	put_varint(&bytes, recording->streams.count);
	put_rows(recording, &bytes);
	answer(client, true, bytes.items, bytes.count);
}

static void serve_client(struct recording *recording, struct control_client *client)
{
	send_more(client);
	while (client->fd >= 0 && !client->unsent.count && !client->awaits_finish) {
		uint8_t request = 0;

		if (read(client->fd, &request, 1) < 0 && errno == EAGAIN)
			return;
		if (request == REQUEST_ON || request == REQUEST_OFF)
			turn(recording, client, request == REQUEST_ON);
		else if (request == REQUEST_SNAPSHOT)
			take_snapshot(recording, client);
		else if (request == REQUEST_FINISH)
			ask_to_finish(recording, client);
		else if (request == REQUEST_FIGURES)
			give_figures(recording, client);
		else
			drop(client);
	}
}

static void stop_tally(struct recording *recording)
{
	recording->tally.is_on = false;
	vector_deinit(&recording->tally.rows);
	vector_each(stream, &recording->streams)
		tally_thread_deinit(&(*stream)->gate.tally);
}

void control_serve(struct recording *recording)
{
	struct control *control = &recording->control;
	bool is_watched = false;
	size_t kept = 0;

	if (likely(!signals_take_urgent()) || !control->is_open)
		return;
	admit_clients(control);
	vector_each(client, &control->clients) {
		serve_client(recording, client);
		if (client->fd < 0)
			continue;
		is_watched |= client->watches;
		control->clients.items[kept++] = *client;
	}
	control->clients.count = kept;
	if (!is_watched && recording->tally.is_on)
		stop_tally(recording);
}

void control_conclude(struct control *control, const char *path, bool is_written)
{
	AUTO_FREE char *whole = control->finish_asked_at ? realpath(path, NULL) : NULL;
	AUTO_FREE char *text = text_format(is_written ? "finished the trace %s" :
							"could not write all of the trace %s",
					   whole ?: path);

	/* Whoever has the answer must find no recorder here any more. */
	if (control->is_open)
		close(control->listener);
	control->is_open = false;
	vector_each(client, &control->clients)
		if (client->awaits_finish)
			answer_text(client, is_written, text);
	control_close(control);
}

void control_close(struct control *control)
{
	if (control->is_open)
		close(control->listener);
	control->is_open = false;
	vector_each(client, &control->clients)
		drop(client);
	vector_deinit(&control->clients);
}
