/*
 * Perfetto's protobuf. Each thread is a sequence of packets, whose defaults name its track and a
 * clock that counts from the last packet, so that an event is a dozen bytes.
 */
#include <inttypes.h>

#include "export/protobuf.h"
#include "export/slices.h"

/* With so many slices the trace processor stays within the 2 GB that browsers give it. */
#define MAX_SLICES 5000000

/* Field numbers, by message, from perfetto_trace.proto. */
enum {
	TRACE_PACKET = 1
};
enum {
	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK = 60,
};
enum {
	DEFAULTS_EVENT = 11,
	DEFAULTS_CLOCK = 58
};
enum {
	SNAPSHOT_CLOCK = 1
};
enum {
	CLOCK_ID = 1,
	CLOCK_TIMESTAMP = 2,
	CLOCK_IS_INCREMENTAL = 3
};
enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5
};
enum {
	PROCESS_PID = 1,
	PROCESS_NAME = 6
};
enum {
	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5
};
enum {
	EVENT_CATEGORY_IID = 3,
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_IID = 10,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
};
enum {
	ANNOTATION_NAME_IID = 1,
	ANNOTATION_STRING = 6
};
enum {
	INTERNED_CATEGORY = 1,
	INTERNED_NAME = 2,
	INTERNED_ANNOTATION_NAME = 3
};
enum {
	STRING_IID = 1,
	STRING_TEXT = 2
};

/* Values. */
enum {
	TYPE_BEGIN = 1,
	TYPE_END = 2,
	TYPE_INSTANT = 3
};
enum {
	STATE_CLEARED = 1
};
enum {
	TRACE_CLOCK = 6,
	SEQUENCE_CLOCK = 64
};

#define NOTES_TRACK 1
#define PROCESS_TRACK(pid) (2 * (uint64_t)(pid))
#define THREAD_TRACK(tid) (2 * (uint64_t)(tid) + 1)
/* Tasks of merged traces may share a number, but not a thread. */
#define TASK_TRACK(sequence, task) ((uint64_t)(sequence) << 40 ^ (task))

struct interned {
	uint32_t sequence; /* the last to have the name */
	uint32_t iid; /* in order of use, so that most are short */
};

struct perfetto {
	const struct slices *slices;
	const struct track *track;
	byte_buffer bytes;
	struct interned *names;
	uint32_t sequence, last_iid;
	uint64_t time;
};

static inline size_t begin_packet(struct perfetto *perfetto)
{
	size_t packet = proto_begin(&perfetto->bytes, TRACE_PACKET);

	proto_number(&perfetto->bytes, PACKET_SEQUENCE, perfetto->sequence);
	return packet;
}

static void print_packets(struct perfetto *perfetto)
{
	if (perfetto->bytes.count)
		out_buffer(&perfetto->bytes);
	perfetto->bytes.count = 0;
}

static void put_interned(byte_buffer *bytes, unsigned field, uint64_t iid, const char *text)
{
	size_t string = proto_begin(bytes, field);

	proto_number(bytes, STRING_IID, iid);
	proto_text(bytes, STRING_TEXT, text);
	end_counted(bytes, string);
}

static void put_clock(byte_buffer *bytes, unsigned id)
{
	size_t clock = proto_begin(bytes, SNAPSHOT_CLOCK);

	proto_number(bytes, CLOCK_ID, id);
	proto_number(bytes, CLOCK_TIMESTAMP, 0);
	if (id == SEQUENCE_CLOCK)
		proto_number(bytes, CLOCK_IS_INCREMENTAL, true);
	end_counted(bytes, clock);
}

static void begin_sequence(struct perfetto *perfetto, uint64_t track)
{
	byte_buffer *bytes = &perfetto->bytes;

	perfetto->sequence++;
	perfetto->time = perfetto->last_iid = 0;

	size_t packet = begin_packet(perfetto);

	proto_number(bytes, PACKET_FLAGS, STATE_CLEARED);

	size_t part = proto_begin(bytes, PACKET_DEFAULTS);
	size_t event = proto_begin(bytes, DEFAULTS_EVENT);

	proto_number(bytes, EVENT_TRACK, track);
	end_counted(bytes, event);
	proto_number(bytes, DEFAULTS_CLOCK, SEQUENCE_CLOCK);
	end_counted(bytes, part);

	part = proto_begin(bytes, PACKET_CLOCK_SNAPSHOT);
	put_clock(bytes, TRACE_CLOCK);
	put_clock(bytes, SEQUENCE_CLOCK);
	end_counted(bytes, part);

	part = proto_begin(bytes, PACKET_INTERNED);
	for (int category = CATEGORY_NONE + 1; category < CATEGORIES; category++)
		put_interned(bytes, INTERNED_CATEGORY, category, category_names[category]);
	for (int detail = 0; detail < DETAILS; detail++)
		put_interned(bytes, INTERNED_ANNOTATION_NAME, detail + 1, detail_names[detail]);
	end_counted(bytes, part);
	end_counted(bytes, packet);
}

/* The kind is TRACK_PROCESS, TRACK_THREAD, or TRACK_NAME for one that is neither. */
static void describe_track(struct perfetto *perfetto, uint64_t uuid, unsigned kind,
			   const struct track *track)
{
	byte_buffer *bytes = &perfetto->bytes;
	size_t packet = begin_packet(perfetto), descriptor = proto_begin(bytes, PACKET_TRACK);

	proto_number(bytes, TRACK_UUID, uuid);
	if (kind == TRACK_NAME && track->pid)
		proto_number(bytes, TRACK_PARENT, PROCESS_TRACK(track->pid));

	size_t part = proto_begin(bytes, kind);

	if (kind == TRACK_PROCESS) {
		proto_number(bytes, PROCESS_PID, track->pid);
		proto_text(bytes, PROCESS_NAME, track->process_name);
	} else if (kind == TRACK_THREAD) {
		proto_number(bytes, THREAD_PID, track->pid);
		proto_number(bytes, THREAD_TID, track->tid);
		proto_text(bytes, THREAD_NAME, track->name);
	} else {
		put_bytes(bytes, track->name, strlen(track->name));
	}
	end_counted(bytes, part);
	end_counted(bytes, descriptor);
	end_counted(bytes, packet);
}

static void intern_name(struct perfetto *perfetto, uint32_t name)
{
	size_t interned = proto_begin(&perfetto->bytes, PACKET_INTERNED);

	perfetto->names[name] = (struct interned){ perfetto->sequence, ++perfetto->last_iid };
	put_interned(&perfetto->bytes, INTERNED_NAME, perfetto->last_iid,
		     perfetto->slices->names.items[name].text);
	end_counted(&perfetto->bytes, interned);
}

static void put_details(byte_buffer *bytes, struct cursor details)
{
	while (cursor_left(&details)) {
		size_t annotation = proto_begin(bytes, EVENT_ANNOTATION);

		proto_number(bytes, ANNOTATION_NAME_IID, take_byte(&details) + 1U);

		struct cursor text = take_counted(&details);

		proto_bytes(bytes, ANNOTATION_STRING, text.at, cursor_left(&text));
		end_counted(bytes, annotation);
	}
}

static void put_mark(byte_buffer *bytes, struct cursor text)
{
	size_t event = proto_begin(bytes, PACKET_EVENT);

	proto_number(bytes, EVENT_TYPE, TYPE_INSTANT);
	proto_number(bytes, EVENT_CATEGORY_IID, CATEGORY_MARK);
	proto_bytes(bytes, EVENT_NAME, text.at, cursor_left(&text));
	end_counted(bytes, event);
}

static void describe_task(struct perfetto *perfetto, const struct edge *first)
{
	AUTO_FREE char *name = text_format("task %" PRIu64 ": %s", first->task,
					   perfetto->slices->names.items[first->name].text);

	describe_track(perfetto, TASK_TRACK(perfetto->sequence, first->task), TRACK_NAME,
		       &(struct track){ .pid = perfetto->track->pid, .name = name });
}

static inline void put_edge(struct perfetto *perfetto, const struct edge *edge)
{
	byte_buffer *bytes = &perfetto->bytes;

	if (unlikely(edge->begins_track))
		describe_task(perfetto, edge);

	size_t packet = begin_packet(perfetto);

	proto_number(bytes, PACKET_TIMESTAMP, edge->time - perfetto->time);
	perfetto->time = edge->time;
	if (unlikely(edge->name == MARK_NAME)) {
		put_mark(bytes, slices_details(perfetto->slices, edge));
		end_counted(bytes, packet);
		return;
	}
	if (unlikely(perfetto->names[edge->name].sequence != perfetto->sequence))
		intern_name(perfetto, edge->name);

	size_t event = proto_begin(bytes, PACKET_EVENT);

	proto_number(bytes, EVENT_TYPE, edge->begins ? TYPE_BEGIN : TYPE_END);
	if (unlikely(edge->task))
		proto_number(bytes, EVENT_TRACK, TASK_TRACK(perfetto->sequence, edge->task));
	if (edge->begins) {
		enum category category = edge->task ?
						 CATEGORY_TASK :
						 perfetto->slices->names.items[edge->name].category;

		proto_number(bytes, EVENT_NAME_IID, perfetto->names[edge->name].iid);
		if (category)
			proto_number(bytes, EVENT_CATEGORY_IID, category);
	}
	if (unlikely(edge->details))
		put_details(bytes, slices_details(perfetto->slices, edge));
	end_counted(bytes, event);
	end_counted(bytes, packet);
}

static void print_track(struct perfetto *perfetto, struct slices *slices, const struct track *track)
{
	perfetto->track = track;
	begin_sequence(perfetto, THREAD_TRACK(track->tid));
	if (track->process_name)
		describe_track(perfetto, PROCESS_TRACK(track->pid), TRACK_PROCESS, track);
	describe_track(perfetto, THREAD_TRACK(track->tid), TRACK_THREAD, track);
	slices_start_track(slices, track);
	while (slices_next(slices)) {
		vector_each(edge, &slices->edges)
			put_edge(perfetto, edge);
		print_packets(perfetto);
	}
	print_packets(perfetto);
}

/* The caveats are instants at time 0, on a track of their own. */
static void print_notes(struct perfetto *perfetto)
{
	byte_buffer *bytes = &perfetto->bytes;

	begin_sequence(perfetto, NOTES_TRACK);
	describe_track(perfetto, NOTES_TRACK, TRACK_NAME, &(struct track){ .name = "ftr's notes" });
	vector_each(caveat, &perfetto->slices->caveats) {
		size_t packet = begin_packet(perfetto);

		proto_number(bytes, PACKET_TIMESTAMP, 0);

		size_t event = proto_begin(bytes, PACKET_EVENT);

		proto_number(bytes, EVENT_TYPE, TYPE_INSTANT);
		proto_text(bytes, EVENT_NAME, caveat->text);
		end_counted(bytes, event);
		end_counted(bytes, packet);
	}
	print_packets(perfetto);
}

static bool export_perfetto(const struct selection *selection, const struct export_request *request)
{
	AUTO_SLICES slices;

	slices_init(&slices, selection);

	struct perfetto perfetto = { .slices = &slices,
				     .names = NEW_ARRAY(struct interned, slices.names.count) };

	vector_each(track, &slices.tracks)
		print_track(&perfetto, &slices, track);
	slices_finish(&slices, MAX_SLICES);
	/* An empty file would not be taken for a trace. */
	if (slices.caveats.count || !slices.tracks.count)
		print_notes(&perfetto);
	free(perfetto.names);
	vector_deinit(&perfetto.bytes);
	return true;
}

DEFINE_EXPORT(perfetto, .patterns = { "*.pftrace", "*.perfetto-trace", "*.perfetto" },
	      .traits = OUTPUT_BINARY, .needs = CAP_TIMELINE | CAP_CALLS);
