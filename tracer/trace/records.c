#include "trace/records.h"

#include <assert.h>
#include <signal.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/text.h"

enum field_type {
	FIELD_NUMBER = 1,
	FIELD_TEXT,
	FIELD_WORDS,
	FIELD_NUMBERS,
};

struct field {
	enum field_type type;
	size_t offset;
};

/* clang-format off */
#define F(name) {						\
	_Generic(((RECORD *)0)->name,				\
		 uint64_t: FIELD_NUMBER, char *: FIELD_TEXT,	\
		 char **: FIELD_WORDS, struct number_list: FIELD_NUMBERS),	\
	offsetof(RECORD, name) }
#define FIELDS(...) { sizeof(RECORD), (const struct field[]){ __VA_ARGS__, { 0 } } }

/* The order of fields is the file format: add new ones at the end. */
static const struct schema {
	size_t size;
	const struct field *fields;
} schemas[BLOCK_TABLES] = {
#define RECORD struct trace_run
	[BLOCK_RUNS] = FIELDS(F(version), F(command), F(directory), F(host), F(kernel),
			      F(architecture), F(cpu), F(cpus), F(memory), F(clock), F(wall_start),
			      F(monotonic_start), F(filters), F(start), F(waits), F(waits_remark),
			      F(warmups), F(pinned), F(snapshot.reason), F(snapshot.cause),
			      F(snapshot.ring_size), F(snapshot.from), F(snapshot.until),
			      F(snapshot.overwritten), F(snapshot.function), F(snapshot.tid),
			      F(snapshot.call_start), F(snapshot.lacks_call_start), F(is_origin)),
#undef RECORD
#define RECORD struct trace_module
	[BLOCK_MODULES] = FIELDS(F(path), F(build_id)),
#undef RECORD
#define RECORD struct trace_function
	[BLOCK_FUNCTIONS] = FIELDS(F(module), F(address), F(size), F(name), F(unit), F(aliases),
				   F(peers), F(python_module)),
#undef RECORD
#define RECORD struct trace_site
	[BLOCK_SITES] = FIELDS(F(function), F(style), F(flags), F(hook_module), F(hook_address),
			       F(caller_module), F(caller_address)),
#undef RECORD
#define RECORD struct trace_source
	[BLOCK_SOURCES] = FIELDS(F(path)),
#undef RECORD
#define RECORD struct trace_location
	[BLOCK_LOCATIONS] = FIELDS(F(function), F(source), F(line)),
#undef RECORD
#define RECORD struct trace_process
	[BLOCK_PROCESSES] = FIELDS(F(run), F(pid), F(parent_pid), F(module), F(command), F(start),
				   F(end), F(ending), F(signal), F(part), F(host), F(origin),
				   F(recorded_pid), F(cost_samples_after), F(cost_samples_end)),
#undef RECORD
#define RECORD struct trace_thread
	[BLOCK_THREADS] = FIELDS(F(process), F(tid), F(name), F(start), F(open_calls),
				 F(last_stack), F(tracer_time), F(earlier_names), F(renamed_at), F(counts), F(script_start)),
#undef RECORD
#define RECORD struct trace_note
	[BLOCK_NOTES] = FIELDS(F(text)),
#undef RECORD
#define RECORD struct trace_cost
	[BLOCK_COSTS] = FIELDS(F(run), F(style), F(whole), F(inside), F(deviation), F(samples),
			       F(part)),
#undef RECORD
#define RECORD struct trace_cost_sample
	[BLOCK_COST_SAMPLES] = FIELDS(F(time), F(style), F(whole)),
#undef RECORD
#define RECORD struct trace_call_line
	[BLOCK_CALL_LINES] = FIELDS(F(site), F(source), F(line)),
#undef RECORD
#define RECORD struct trace_value_names
	[BLOCK_VALUE_NAMES] = FIELDS(F(function), F(names)),
#undef RECORD
#define RECORD struct trace_counter
	[BLOCK_COUNTERS] = FIELDS(F(name), F(flags), F(hz)),
#undef RECORD
#define RECORD struct trace_sampled_address
	[BLOCK_SAMPLED_ADDRESSES] = FIELDS(F(function), F(address), F(flags), F(source), F(line), F(caller)),
#undef RECORD
#define RECORD struct trace_gap
	[BLOCK_GAPS] = FIELDS(F(cause), F(start), F(end), F(joined), F(joined_time), F(origin)),
#undef RECORD
#define RECORD struct trace_end
	[BLOCK_ENDS] = FIELDS(F(time), F(ending), F(status), F(user_time), F(system_time),
			      F(peak_memory), F(paused), F(lost[LOSS_NO_BUFFER]),
			      F(lost[LOSS_NO_SITE]), F(lost[LOSS_OVERWRITTEN]),
			      F(lost[LOSS_NOT_WRITTEN]), F(lost_switches), F(lost_samples), F(recorder_time), F(serial_time), F(workers)),
#undef RECORD
};
/* clang-format on */

/*
 * Longer lists in a file are cut to these lengths, so that the file's size bounds the memory that
 * it takes.
 */
#define MAX_WORD_BYTES (1 << 21)
#define MAX_WORDS (1 << 18)
#define MAX_NUMBERS 16384
#define ALLOCATION_OVERHEAD 32

static const struct {
	const char *key, *cause;
} losses[LOSSES] = {
	[LOSS_NO_BUFFER] = { "no_buffer", "more threads were alive than there are buffers" },
	[LOSS_NO_SITE] = { "no_site", "the program has more call sites than ftr can hold" },
	[LOSS_OVERWRITTEN] = { "overwritten", "the program overwrote the tracer's memory" },
	[LOSS_NOT_WRITTEN] = { "not_written", "the trace file could not be written" },
};

const char *loss_key(enum loss loss)
{
	return losses[loss].key;
}

const char *loss_cause(enum loss loss)
{
	return losses[loss].cause;
}

uint64_t total_lost(const struct trace_end *end)
{
	uint64_t total = 0;

	for (int loss = 0; loss < LOSSES; loss++)
		total += end->lost[loss];
	return total;
}

void end_add(struct trace_end *total, const struct trace_end *end)
{
	total->time = end->time;
	total->ending = end->ending;
	total->status = end->status;
	total->user_time += end->user_time;
	total->system_time += end->system_time;
	total->peak_memory = MAX(total->peak_memory, end->peak_memory);
	total->paused += end->paused;
	for (int loss = 0; loss < LOSSES; loss++)
		total->lost[loss] += end->lost[loss];
	total->lost_switches += end->lost_switches;
	total->lost_samples += end->lost_samples;
	total->recorder_time += end->recorder_time;
	total->serial_time += end->serial_time;
	total->workers = MAX(total->workers, end->workers);
}

void counts_set(struct number_list *counts, struct number_list others)
{
	counts->count = 0;
	counts_add(counts, others);
}

void counts_add(struct number_list *counts, struct number_list others)
{
	CLEANUP(map_deinit) struct map places = { 0 };
	const struct number_list parts[] = { *counts, others };
	uint64_t *sums = NEW_ARRAY(uint64_t, counts->count + others.count);

	for (const struct number_list *part = parts; part < parts + COUNT_OF(parts); part++) {
		for (size_t i = 0; i < part->count; i += 2) {
			const size_t at = 2 * (size_t)(map_number(&places, part->items[i]) - 1);

			sums[at] = part->items[i];
			sums[at + 1] += part->items[i + 1];
		}
	}
	free(counts->items);
	*counts = (struct number_list){ sums, 2 * places.count };
}

size_t record_size(enum block_type type)
{
	assert(type < BLOCK_TABLES && schemas[type].fields);
	return schemas[type].size;
}

static void put_words(byte_buffer *buffer, char *const *words)
{
	size_t size = 0;

	for (char *const *word = words; word && *word; word++)
		size += strlen(*word) + 1;
	put_varint(buffer, size);
	for (char *const *word = words; word && *word; word++)
		put_bytes(buffer, *word, strlen(*word) + 1);
}

static void put_numbers(byte_buffer *buffer, const struct number_list *list)
{
	AUTO_FREE byte_buffer bytes = { 0 };

	for (size_t i = 0; i < list->count; i++)
		put_varint(&bytes, list->items[i]);
	put_counted(buffer, bytes.items, bytes.count);
}

void record_put(byte_buffer *buffer, enum block_type type, const void *record)
{
	for (const struct field *field = schemas[type].fields; field->type; field++) {
		const void *value = (const char *)record + field->offset;

		if (field->type == FIELD_NUMBER) {
			put_varint(buffer, *(const uint64_t *)value);
		} else if (field->type == FIELD_TEXT) {
			const char *text = *(char *const *)value ?: "";

			put_counted(buffer, text, strlen(text));
		} else if (field->type == FIELD_WORDS) {
			put_words(buffer, *(char **const *)value);
		} else {
			put_numbers(buffer, value);
		}
	}
}

static struct number_list take_numbers(struct cursor bytes)
{
	VECTOR(uint64_t) numbers = { 0 };

	while (cursor_left(&bytes) && numbers.count < MAX_NUMBERS)
		vector_push(&numbers, take_varint(&bytes));
	return (struct number_list){ numbers.items, numbers.count };
}

static char **take_words(const char *start, size_t size)
{
	size_t kept = 0;

	for (size_t words = 0; kept < size && kept < MAX_WORD_BYTES && words < MAX_WORDS; kept++)
		words += !start[kept];
	return words_split(start, kept);
}

bool record_is_flat(enum block_type type)
{
	const struct field *field = schemas[type].fields;

	while (field->type == FIELD_NUMBER)
		field++;
	return !field->type;
}

void record_take(struct cursor *source, enum block_type type, void *record)
{
	/* A copy, which stores to the record cannot change. */
	struct cursor rest = *source, *bytes = &rest;

	assert(bytes->at);
	for (const struct field *field = schemas[type].fields; field->type; field++) {
		void *value = (char *)record + field->offset;

		if (field->type == FIELD_NUMBER) {
			*(uint64_t *)value = take_varint(bytes);
			continue;
		}

		struct cursor part = take_counted(bytes);
		const char *start = (const char *)part.at;
		size_t size = cursor_left(&part);

		if (field->type == FIELD_TEXT)
			*(char **)value = must(strndup(start, size));
		else if (field->type == FIELD_WORDS)
			*(char ***)value = take_words(start, size);
		else
			*(struct number_list *)value = take_numbers(part);
	}
	*source = rest;
}

size_t record_memory(enum block_type type, const void *record)
{
	size_t size = record_size(type);

	for (const struct field *field = schemas[type].fields; field->type; field++) {
		const void *value = (const char *)record + field->offset;

		size += field->type == FIELD_NUMBER ? 0 : ALLOCATION_OVERHEAD;
		if (field->type == FIELD_TEXT)
			size += strlen(*(char *const *)value);
		else if (field->type == FIELD_NUMBERS)
			size += ((const struct number_list *)value)->count * sizeof(uint64_t);
		else if (field->type == FIELD_WORDS)
			for (char *const *word = *(char **const *)value; *word; word++)
				size += sizeof(*word) + ALLOCATION_OVERHEAD + strlen(*word);
	}
	return size;
}

void record_deinit(enum block_type type, void *record)
{
	for (const struct field *field = schemas[type].fields; field->type; field++) {
		void *value = (char *)record + field->offset;

		if (field->type == FIELD_TEXT)
			free(*(char **)value);
		else if (field->type == FIELD_WORDS)
			words_destroy(*(char ***)value);
		else if (field->type == FIELD_NUMBERS)
			free(((struct number_list *)value)->items);
	}
}

bool is_tracer_library(const char *path)
{
	return !strcmp(text_basename(path), RUNTIME) ||
	       !strcmp(text_basename(path), PYTHON_RUNTIME);
}

bool process_was_terminated(const struct trace_process *process)
{
	return process->ending == ENDING_SIGNAL && process->signal == SIGTERM;
}
