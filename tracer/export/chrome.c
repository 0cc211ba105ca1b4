/*
 * Chrome's Trace Event JSON. A slice is a "B" and an "E" event, not one "X": their order settles
 * the nesting even where times are equal. Ends have names too, since speedscope asks for them.
 */
#include <inttypes.h>
#include <stdio.h>

#include "export/slices.h"

/* With so many slices the file stays under the 512 MB that a browser can hold as one string. */
#define MAX_SLICES 2000000

struct chrome {
	const struct slices *slices;
	byte_buffer *members; /* by name: those that give it, made when it is first used */
	byte_buffer text;
	/* An event's text as far as the decimal point. Many in a row share it. */
	char start[sizeof(",\n{'pid':4294967295,'tid':4294967295,'ts':18446744073709551.")];
	size_t ids_length, start_length;
	uint64_t microsecond;
};

static void put_text(byte_buffer *json, const char *text)
{
	put_bytes(json, text, strlen(text));
}

/* The text is safe to print, so little is left to escape. */
static void put_member(byte_buffer *json, const char *key, const void *text, size_t length)
{
	vector_push(json, '"');
	put_text(json, key);
	put_text(json, "\":\"");
	for (const uint8_t *at = text, *end = at + length; at < end; at++) {
		if (*at == '"' || *at == '\\')
			vector_push(json, '\\');
		vector_push(json, *at);
	}
	vector_push(json, '"');
}

static void print_metadata(struct chrome *chrome, const struct track *track, const char *kind,
			   const char *name)
{
	chrome->text.count = 0;
	put_member(&chrome->text, "name", name, strlen(name));
	out_format("{\"pid\":%" PRIu32 ",\"tid\":%" PRIu32
		   ",\"ts\":0,\"ph\":\"M\",\"name\":\"%s\",\"args\":{",
		   track->pid, track->tid, kind);
	out_buffer(&chrome->text);
	out_text("}}");
}

static void make_members(byte_buffer *members, const struct slice_name *name)
{
	const char *category = category_names[name->category];

	put_member(members, "name", name->text, strlen(name->text));
	if (category) {
		vector_push(members, ',');
		put_member(members, "cat", category, strlen(category));
	}
}

static void print_details(struct chrome *chrome, struct cursor details)
{
	chrome->text.count = 0;
	while (cursor_left(&details)) {
		const char *key = detail_names[take_byte(&details)];
		struct cursor text = take_counted(&details);

		put_text(&chrome->text, chrome->text.count ? "," : ",\"args\":{");
		put_member(&chrome->text, key, text.at, cursor_left(&text));
	}
	out_buffer(&chrome->text);
	out_text("}");
}

static void set_microsecond(struct chrome *chrome, uint64_t microsecond)
{
	size_t end = chrome->ids_length + 1;

	chrome->microsecond = microsecond;
	for (uint64_t rest = microsecond; rest >= 10; rest /= 10)
		end++;
	chrome->start[end] = '.';
	chrome->start_length = end + 1;
	for (; end > chrome->ids_length; microsecond /= 10)
		chrome->start[--end] = (char)('0' + microsecond % 10);
}

static inline void print_edge(struct chrome *chrome, const struct edge *edge)
{
	static const char middle[] = "000,\"ph\":\"B\",";
	byte_buffer *members = &chrome->members[edge->name];
	unsigned ns = edge->time % NS_PER_US;

	if (edge->time / NS_PER_US != chrome->microsecond)
		set_microsecond(chrome, edge->time / NS_PER_US);
	if (unlikely(!members->count))
		make_members(members, &chrome->slices->names.items[edge->name]);

	/* Copies of a fixed size need no call. What they put beyond the text is given back. */
	char *at = out_claim(sizeof(chrome->start) + sizeof(middle));

	memcpy(at, chrome->start, sizeof(chrome->start));
	at += chrome->start_length;
	memcpy(at, middle, sizeof(middle));
	at[0] = (char)('0' + ns / 100);
	at[1] = (char)('0' + ns / 10 % 10);
	at[2] = (char)('0' + ns % 10);
	at[strcspn(middle, "B")] = edge->begins ? 'B' : 'E';
	output.used = (size_t)(at - output.buffer) + strlen(middle);
	out_buffer(members);
	if (unlikely(edge->details))
		print_details(chrome, slices_details(chrome->slices, edge));
	out_text("}");
}

static void print_mark(struct chrome *chrome, const struct edge *edge)
{
	struct cursor text = slices_details(chrome->slices, edge);

	set_microsecond(chrome, edge->time / NS_PER_US);
	out_bytes(chrome->start, chrome->start_length);
	out_format("%03u,\"ph\":\"i\",\"s\":\"t\",\"cat\":\"%s\",",
		   (unsigned)(edge->time % NS_PER_US), category_names[CATEGORY_MARK]);
	chrome->text.count = 0;
	put_member(&chrome->text, "name", text.at, cursor_left(&text));
	out_buffer(&chrome->text);
	out_text("}");
}

/* A task's slices are asynchronous events, which viewers put on a track for each id. */
static void print_task_edge(struct chrome *chrome, const struct edge *edge)
{
	const char *name = chrome->slices->names.items[edge->name].text;

	set_microsecond(chrome, edge->time / NS_PER_US);
	out_bytes(chrome->start, chrome->start_length);
	out_format("%03u,\"ph\":\"%c\",\"cat\":\"%s\",\"id2\":{\"local\":\"%" PRIu64 "\"},",
		   (unsigned)(edge->time % NS_PER_US), edge->begins ? 'b' : 'e',
		   category_names[CATEGORY_TASK], edge->task);
	chrome->text.count = 0;
	put_member(&chrome->text, "name", name, strlen(name));
	out_buffer(&chrome->text);
	if (edge->details)
		print_details(chrome, slices_details(chrome->slices, edge));
	out_text("}");
}

static void print_track(struct chrome *chrome, struct slices *slices, const struct track *track)
{
	if (track->process_name) {
		print_metadata(chrome, track, "process_name", track->process_name);
		out_text(",\n");
	}
	print_metadata(chrome, track, "thread_name", track->name);
	chrome->ids_length = (size_t)snprintf(
		chrome->start, sizeof(chrome->start),
		",\n{\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":", track->pid, track->tid);
	set_microsecond(chrome, 0);
	slices_start_track(slices, track);
	while (slices_next(slices)) {
		vector_each(edge, &slices->edges) {
			if (unlikely(edge->name == MARK_NAME))
				print_mark(chrome, edge);
			else if (unlikely(edge->task))
				print_task_edge(chrome, edge);
			else
				print_edge(chrome, edge);
		}
	}
}

static void print_ending(const struct slices *slices)
{
	/* The version is that of the recorder, like the facts beside it. */
	AUTO_FREE char *version = text_format("ftr %s", slices->selection->trace->run->version);
	const struct overhead overhead = overhead_of(slices->selection);
	struct selection timeline = *slices->selection;
	struct json json = { 0 };

	timeline.clock = timeline.timeline;
	out_text("\n],\n\"displayTimeUnit\":\"ns\",\n\"metadata\":");
	json_open(&json, NULL, '{');
	json_string(&json, "version", version);
	json_heading(&json, &timeline, &overhead, &slices->caveats);
	json_open(&json, "notes", '[');
	vector_each(caveat, &slices->caveats)
		if (caveat->note)
			json_string(&json, NULL, caveat->note);
	json_close(&json, ']');
	json_close(&json, '}');
	out_text("}\n");
}

static bool export_chrome(const struct selection *selection, const struct export_request *request)
{
	AUTO_SLICES slices;

	slices_init(&slices, selection);

	struct chrome chrome = { .slices = &slices,
				 .members = NEW_ARRAY(byte_buffer, slices.names.count) };

	out_text("{\"traceEvents\":[");
	vector_each(track, &slices.tracks) {
		out_text(track == slices.tracks.items ? "\n" : ",\n");
		print_track(&chrome, &slices, track);
	}
	slices_finish(&slices, MAX_SLICES);
	print_ending(&slices);
	for (size_t i = 0; i < slices.names.count; i++)
		vector_deinit(&chrome.members[i]);
	free(chrome.members);
	vector_deinit(&chrome.text);
	return true;
}

DEFINE_EXPORT(chrome, .patterns = { "*.json" }, .needs = CAP_TIMELINE | CAP_CALLS);
