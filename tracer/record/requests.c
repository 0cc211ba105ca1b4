#include "record/requests.h"

#include <assert.h>

#include "base/text.h"
#include "base/units.h"

static enum tracing_state state_of(const struct toggles *toggles)
{
	const struct ftr_shared *shared = toggles->segment->shared;

	if (shared->finished)
		return TRACING_ENDED;
	return toggles_are_off(toggles) || shared->triggered_off ? TRACING_OFF : TRACING_ON;
}

static struct answer toggle(const struct output *output, bool on)
{
	if (state_of(output->toggles) == TRACING_ENDED)
		return (struct answer){
			false,
			text_copy(output->stopped_at ?
					  "the trace is full, so tracing has ended" :
					  "tracing has been finished, and cannot start again")
		};
	const bool changed = toggles_set(output->toggles, on);

	return (struct answer){ true,
				text_format("tracing %s %s", changed ? "is now" : "was already",
					    on ? "on" : "off") };
}

unsigned requests_begin_next(struct requests *requests)
{
	struct pipeline_shared *shared = &requests->streams->shared;

	requests->kind = server_take_request(requests->server);
	requests->asked_at = timebase_now(shared->timebase);
	switch (requests->kind) {
	case REQUEST_ON:
	case REQUEST_OFF:
		requests->answer = toggle(shared->output, requests->kind == REQUEST_ON);
		/*
		 * By the answer, context switches are recorded again, or the file has all so far.
		 */
		return DRAIN_DEAD_THREADS | (requests->kind == REQUEST_OFF ? DRAIN_FLUSH : 0);
	case REQUEST_SNAPSHOT:
		output_request_snapshot(shared->output, "by ftr control",
					timebase_ns(shared->timebase, requests->asked_at),
					&requests->answer);
		return DRAIN_NOTICES;
	case REQUEST_FINISH:
		if (shared->output->writer->is_warming_up)
			requests->answer.text =
				text_copy("this is a warm-up run, so there is no trace to finish");
		else if (!requests->finish_asked_at)
			requests->finish_asked_at = monotonic_ns();
		return DRAIN_NOTICES;
	case REQUEST_FIGURES:
		return DRAIN_DEAD_THREADS | DRAIN_BACKLOG | DRAIN_OPEN_CHUNKS;
	}
	if (shared->tally.is_on && !server_is_watched(requests->server))
		streams_stop_tally(requests->streams);
	return 0;
}

static void give_figures(struct requests *requests)
{
	struct pipeline_shared *shared = &requests->streams->shared;
	const enum tracing_state state = state_of(shared->toggles);
	AUTO_FREE byte_buffer bytes = { 0 };

	streams_tally(requests->streams, requests->asked_at, state != TRACING_ENDED);
	put_varint(&bytes, timebase_ns(shared->timebase, requests->asked_at));
	put_varint(&bytes, requests->asked_at);
	put_varint(&bytes, state);
	put_varint(&bytes, requests->streams->all.count);
	for (uint32_t i = 0; i < shared->tally.rows.count; i++) {
		const struct function_figures *row = &shared->tally.rows.items[i];

		if (!row->calls && !row->total)
			continue;
		AUTO_FREE char *name = symbolizer_function_name(shared->actions->symbolizer, i);

		put_varint(&bytes, i);
		put_varint(&bytes, row->calls);
		put_varint(&bytes, row->self);
		put_varint(&bytes, row->total);
		put_varint(&bytes, row->is_counted);
		put_bytes(&bytes, name, strlen(name) + 1);
	}
	server_answer(requests->server, true, bytes.items, bytes.count);
}

void requests_answer(struct requests *requests)
{
	assert(requests->answer.text || requests->kind >= REQUEST_FINISH);
	if (requests->answer.text)
		server_answer_text(requests->server, requests->answer.succeeded,
				   requests->answer.text);
	else if (requests->kind == REQUEST_FIGURES)
		give_figures(requests);
	else
		server_answer_later(requests->server);
	free(requests->answer.text);
	requests->answer = (struct answer){ 0 };
}

void requests_conclude(struct requests *requests, const char *path, bool is_written)
{
	AUTO_FREE char *whole = requests->finish_asked_at ? realpath(path, NULL) : NULL;
	AUTO_FREE char *text = text_format(is_written ? "finished the trace %s" :
							"could not write all of the trace %s",
					   whole ?: path);

	server_conclude(requests->server, is_written, text);
}
