#include "export/script_events.h"

#include <math.h>
#include <sys/socket.h>

#include "analysis/read/timeline.h"
#include "output/output.h"
#include "view/caveats.h"
#include "view/values.h"

#define BATCH_EVENTS 2048
#define BATCH_VALUE_BYTES (1 << 20)

struct script_event {
	uint64_t timestamp, duration;
	uint32_t tid, depth, function;
	enum {
		IS_EXIT = 1 << 0,
		HAS_VALUES = 1 << 1,
	} kind;
};

enum {
	WANTS_ENTRIES = 1 << 0,
	WANTS_EXITS = 1 << 1,
};

struct open_call {
	uint64_t start;
	uint32_t function;
};

typedef VECTOR(struct open_call) call_stack;

struct sender {
	const struct selection *selection;
	int socket;
	bool is_closed;
	uint8_t *wanted; /* by function */
	VECTOR(struct script_event) events;
	byte_buffer text; /* the output goes here */
	struct json values;
	call_stack *stacks; /* as in selection.threads */
};

static void send_bytes(struct sender *sender, const void *bytes, size_t size)
{
	for (ssize_t sent; size && !sender->is_closed; size -= (size_t)sent) {
		sent = send(sender->socket, bytes, size, MSG_NOSIGNAL);
		sender->is_closed = sent <= 0;
		bytes = (const char *)bytes + sent;
	}
}

static void send_heading(struct sender *sender)
{
	struct json json = JSON_INLINE;

	json_open(&json, NULL, '{');
	json_string(&json, "version", "ftr " FTR_VERSION);
	json_open(&json, "functions", '[');
	vector_each(function, &sender->selection->names.functions) {
		json_open(&json, NULL, '[');
		json_string(&json, NULL, function->name);
		json_number(&json, NULL, function->first_copy->address);
		json_close(&json, ']');
	}
	json_close(&json, ']');
	json_close(&json, '}');
	out_text("\n");
	output_flush();
	send_bytes(sender, sender->text.items, sender->text.count);

	const size_t count = sender->selection->names.functions.count;

	sender->wanted = NEW_ARRAY(uint8_t, count);
	sender->is_closed |=
		recv(sender->socket, sender->wanted, count, MSG_WAITALL) != (ssize_t)count;
}

static void begin_batch(struct sender *sender)
{
	sender->events.count = sender->text.count = 0;
	sender->values = JSON_INLINE;
	json_open(&sender->values, NULL, '[');
}

static void send_batch(struct sender *sender)
{
	json_close(&sender->values, ']');
	output_flush();

	const uint32_t sizes[] = { (uint32_t)(sender->events.count * sizeof(struct script_event)),
				   (uint32_t)sender->text.count };

	send_bytes(sender, sizes, sizeof(sizes));
	send_bytes(sender, sender->events.items, sizes[0]);
	send_bytes(sender, sender->text.items, sizes[1]);
}

/* uftrace's scripts expect 0 for a null pointer. */
static void add_values(struct json *json, struct cursor items)
{
	json_open(json, NULL, '[');
	for (struct recorded_value value; value_take(&items, &value);) {
		if (value.type == VALUE_NULL && cursor_left(&value.text) && value.text.at[1] == 'U')
			value.type = VALUE_INTEGER;
		/* Python reads these words, though they are not JSON. */
		const char *word = isnan(value.real) ? "NaN" :
				   value.real > 0    ? "Infinity" :
						       "-Infinity";

		if (value.is_shown && !isfinite(value.real))
			json_literal(json, NULL, word, strlen(word));
		else if (value.is_shown)
			json_typed_value(json, NULL, &value);
	}
	json_close(json, ']');
}

static void add_event(struct sender *sender, struct lane *lane, struct event event)
{
	const struct trace *trace = sender->selection->trace;
	call_stack *stack = &sender->stacks[lane->index];
	const uint64_t time = selection_duration_time(&lane->reader, event.time);
	const struct open_call call =
		event.site ?
			(struct open_call){ time, sender->selection->names.by_site[event.site] } :
			stack->items[--stack->count];
	const uint32_t depth = (uint32_t)stack->count;
	const bool has_values = event.flags & EVENT_ANNOTATED;
	const struct cursor items = has_values ? lane_take_annotations(lane) : (struct cursor){ 0 };

	if (event.site)
		vector_push(stack, call);
	if (!(sender->wanted[call.function] & (event.site ? WANTS_ENTRIES : WANTS_EXITS)))
		return;
	vector_push(&sender->events,
		    (struct script_event){
			    trace->run->monotonic_start + event.time, time - call.start,
			    (uint32_t)trace->threads.items[lane->thread].tid, depth, call.function,
			    (event.site ? 0 : IS_EXIT) | (has_values ? HAS_VALUES : 0) });
	if (has_values)
		add_values(&sender->values, items);
}

void send_script_events(const struct selection *selection, int socket)
{
	struct sender sender = { selection, socket,
				 .stacks = NEW_ARRAY(call_stack, selection->threads.count) };
	AUTO_CAVEATS caveats = caveats_of(selection, unmissed_samples(selection));
	CLEANUP(timeline_deinit) struct timeline timeline;

	log_caveats(&caveats, selection->trace->path);
	output.capture = &sender.text;
	send_heading(&sender);
	timeline_init(&timeline, selection, READ_ANNOTATIONS);
	begin_batch(&sender);
	for (struct lane *lane; !sender.is_closed && (lane = timeline_next(&timeline));) {
		const struct event event = lane_take(lane);

		if (!(event.flags & EVENT_PAUSE))
			add_event(&sender, lane, event);
		if (sender.events.count == BATCH_EVENTS || sender.text.count > BATCH_VALUE_BYTES) {
			send_batch(&sender);
			begin_batch(&sender);
		}
	}
	send_batch(&sender);
	output.capture = NULL;
	for (size_t i = 0; i < selection->threads.count; i++)
		vector_deinit(&sender.stacks[i]);
	free(sender.stacks);
	free(sender.wanted);
	vector_deinit(&sender.events);
	vector_deinit(&sender.text);
}
