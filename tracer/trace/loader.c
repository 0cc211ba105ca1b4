#include "trace/loader.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/progress.h"
#include "trace/omission.h"
#include "trace/path_blocks.h"

/* Records are numbered in order, so a jump means lost blocks. This bounds the blanks in a table. */
#define MAX_MISSING_RECORDS 65536
/* Real records take a few times their size in the file; empty ones would take a hundred times. */
#define RECORD_MEMORY (32 << 20)
#define RECORD_MEMORY_PER_BYTE 8
/* Events before this offset are checked at once, so that even a view that skips them can warn. */
#define CHECKED_ON_OPENING (32 << 20)
#define LATEST_TIME (1ULL << 62)
#define MAX_COUNTED_CALLS (1ULL << 46)

/* Any of the trace's tables. */
typedef VECTOR(char) __attribute__((may_alias)) any_table;

struct loader {
	struct trace *trace;
	size_t missing[BLOCK_TABLES];
	uint64_t memory; /* that the records hold */
	uint64_t offset; /* of the block in hand */
	uint64_t first_damage; /* an offset, or 0 */
};

static void found_damage(struct loader *loader)
{
	loader->first_damage = loader->first_damage ?: loader->offset;
}

static bool has_room(const struct loader *loader)
{
	return loader->memory <= RECORD_MEMORY + RECORD_MEMORY_PER_BYTE * loader->trace->size;
}

static any_table *table_of(struct trace *trace, enum block_type type)
{
	void *tables[BLOCK_TABLES] = {
		[BLOCK_RUNS] = &trace->runs,
		[BLOCK_MODULES] = &trace->modules,
		[BLOCK_FUNCTIONS] = &trace->functions,
		[BLOCK_SITES] = &trace->sites,
		[BLOCK_SOURCES] = &trace->sources,
		[BLOCK_LOCATIONS] = &trace->locations,
		[BLOCK_PROCESSES] = &trace->processes,
		[BLOCK_THREADS] = &trace->threads,
		[BLOCK_NOTES] = &trace->notes,
		[BLOCK_ENDS] = &trace->ends,
		[BLOCK_COSTS] = &trace->costs,
		[BLOCK_COST_SAMPLES] = &trace->cost_samples,
		[BLOCK_CALL_LINES] = &trace->call_lines,
		[BLOCK_VALUE_NAMES] = &trace->value_names,
		[BLOCK_COUNTERS] = &trace->counters,
		[BLOCK_SAMPLED_ADDRESSES] = &trace->sampled_addresses,
		[BLOCK_GAPS] = &trace->gaps,
	};

	return tables[type];
}

static void add_blanks(struct loader *loader, enum block_type type, size_t wanted)
{
	any_table *table = table_of(loader->trace, type);
	size_t size = record_size(type), first = table->count;

	table->items = vector_extend(table->items, &table->count, &table->capacity, wanted, size);
	for (size_t i = first; i < wanted; i++) {
		struct cursor nothing = cursor_over(NULL, 0);

		record_take(&nothing, type, table->items + i * size);
		loader->memory += record_memory(type, table->items + i * size);
	}
}

/* Makes sure that the table has this entry, unless its number is absurd. */
static bool admit(struct loader *loader, enum block_type type, uint64_t number)
{
	size_t count = table_of(loader->trace, type)->count;

	if (number >= count) {
		if (number - count >= MAX_MISSING_RECORDS - loader->missing[type] ||
		    !has_room(loader))
			return false;
		loader->missing[type] += number - count + 1;
		found_damage(loader);
	}
	add_blanks(loader, type, number + 1);
	return number != 0;
}

static bool load_records(struct loader *loader, enum block_type type)
{
	struct trace *trace = loader->trace;
	struct cursor body = cursor_over(trace->body.items, trace->body.count);
	any_table *table = table_of(trace, type);
	const size_t size = record_size(type);
	const bool is_flat = record_is_flat(type);

	while (cursor_left(&body)) {
		struct cursor bytes = take_counted(&body);
		uint64_t number = take_varint(&bytes);

		if (!has_room(loader))
			return false;
		if (number == table->count) {
			table->items = vector_extend(table->items, &table->count, &table->capacity,
						     number + 1, size);
		} else if (admit(loader, type, number)) {
			loader->memory -= record_memory(type, table->items + number * size);
			record_deinit(type, table->items + number * size);
		} else {
			return false;
		}
		record_take(&bytes, type, table->items + number * size);
		loader->memory +=
			is_flat ? size : record_memory(type, table->items + number * size);
	}
	return true;
}

bool trace_load_body(struct trace *trace, uint64_t offset, uint32_t size, uint32_t checksum)
{
	trace->body.count = 0;
	vector_reserve(&trace->body, size);
	trace->body.count = size;
	return pread(trace->fd, trace->body.items, size, (off_t)offset) == size &&
	       format_checksum(trace->body.items, size) == checksum;
}

/* The lists that a thread's block goes in; or NULL if the block is unsound. */
static struct thread_events *admit_block(struct loader *loader, const struct block_header *header,
					 uint64_t body, uint64_t thread, uint64_t last_time)
{
	struct trace *trace = loader->trace;

	if (last_time > LATEST_TIME / trace->time_unit ||
	    (body < CHECKED_ON_OPENING &&
	     !trace_load_body(trace, body, header->body_size, header->body_checksum)) ||
	    !admit(loader, BLOCK_THREADS, thread))
		return NULL;
	vector_grow(&trace->events, trace->threads.count);
	return &trace->events.items[thread];
}

static bool index_events(struct loader *loader, const struct block_start *start, uint64_t body)
{
	const struct block_header *header = &start->header;
	struct cursor head = cursor_over(start->head, header->head_size);
	struct event_summary summary;
	struct thread_events *events;

	if (!event_summary_take(&head, &summary) ||
	    !(events = admit_block(loader, header, body, summary.thread, summary.last_time)))
		return false;
	if (summary.sequence != events->blocks.count)
		found_damage(loader);
	vector_push(&events->blocks, (struct event_block){ summary, body, header->body_size,
							   header->body_checksum });
	events->calls += summary.calls;
	return true;
}

static bool index_side(struct loader *loader, const struct block_start *start, uint64_t body)
{
	const struct block_header *header = &start->header;
	struct cursor head = cursor_over(start->head, header->head_size);
	struct sideband_summary summary;
	struct thread_events *events;

	if (!sideband_summary_take(&head, &summary) ||
	    header->body_size > SIDEBAND_BLOCK_MAX_BODY ||
	    !(events = admit_block(loader, header, body, summary.thread, summary.last_time)))
		return false;

	sideband_list *list = header->type == BLOCK_WAITS ? &events->waits : &events->samples;

	if (list->count && summary.first_time < vector_last(list).summary.last_time)
		return false;
	if (summary.sequence != list->count)
		found_damage(loader);
	vector_push(list, (struct sideband_block){ summary, body, header->body_size,
						   header->body_checksum });
	return true;
}

static bool load_paths(struct loader *loader, const struct block_start *start, uint64_t body)
{
	const struct block_header *header = &start->header;
	struct cursor head = cursor_over(start->head, header->head_size);
	struct sideband_summary summary;
	struct thread_events *events;

	return sideband_summary_take(&head, &summary) &&
	       (events = admit_block(loader, header, body, summary.thread, summary.last_time)) &&
	       trace_load_body(loader->trace, body, header->body_size, header->body_checksum) &&
	       path_block_load(loader->trace, events, &summary);
}

static bool load_block(struct loader *loader, const struct block_start *start, uint64_t body)
{
	const struct block_header *header = &start->header;

	if (header->type == BLOCK_EVENTS)
		return index_events(loader, start, body);
	if (header->type == BLOCK_WAITS || header->type == BLOCK_SAMPLES)
		return index_side(loader, start, body);
	if (header->type == BLOCK_PATHS)
		return load_paths(loader, start, body);
	if (!header->type || header->type >= BLOCK_TABLES)
		return true;
	return trace_load_body(loader->trace, body, header->body_size, header->body_checksum) &&
	       load_records(loader, header->type);
}

static bool is_block_start(const struct block_start *start, size_t size)
{
	const struct block_header *header = &start->header;

	return size >= sizeof(*header) &&
	       !memcmp(header->marker, BLOCK_MARKER, sizeof(header->marker)) &&
	       header->head_size <= size - sizeof(*header) && header->body_size <= BLOCK_MAX_BODY &&
	       header->head_checksum == format_head_checksum(start);
}

/* The offset of the first sound block header at or after offset, or the file's size. */
static uint64_t find_block(const struct trace *trace, uint64_t offset)
{
	enum {
		STEP = 16384
	};
	char window[STEP + sizeof(struct block_start)];

	for (; offset < trace->size; offset += STEP) {
		ssize_t size = pread(trace->fd, window, sizeof(window), (off_t)offset);

		for (ssize_t at = 0; at < MIN(size, STEP); at++) {
			if (window[at] != BLOCK_MARKER[0])
				continue;

			struct block_start start;
			size_t available = MIN((size_t)(size - at), sizeof(start));

			memcpy(&start, window + at, available);
			if (is_block_start(&start, available))
				return offset + (uint64_t)at;
		}
	}
	return trace->size;
}

bool trace_is_empty(int fd)
{
	struct file_header header;
	struct block_start start;
	ssize_t size = pread(fd, &header, sizeof(header), 0);

	if (size == sizeof(header) && header.version > TRACE_VERSION)
		return false;
	for (off_t offset = sizeof(header); (size = pread(fd, &start, sizeof(start), offset));
	     offset +=
	     (off_t)sizeof(start.header) + start.header.head_size + start.header.body_size) {
		/*
		 * A recording that was killed ends in zeroes. Past other damage there may be calls.
		 */
		if (size < 0 || !is_block_start(&start, (size_t)size))
			return size > 0 && size < (ssize_t)sizeof(start) && !start.header.marker[0];
		if (start.header.type >= BLOCK_EVENTS && start.header.type != BLOCK_WAITS)
			return false;
	}
	return true;
}

bool trace_has_ended(const struct trace *trace)
{
	return trace->ends.count > 1 && trace->ends.count >= trace->runs.count;
}

static void load_blocks(struct loader *loader)
{
	struct trace *trace = loader->trace;

	for (uint64_t offset = sizeof(struct file_header), next; offset < trace->size;
	     offset = next) {
		struct block_start start;
		ssize_t size = pread(trace->fd, &start, sizeof(start), (off_t)offset);
		bool sound = size > 0 && is_block_start(&start, (size_t)size);

		progress_update("opening", trace->path, offset, trace->size);
		loader->offset = offset;
		if (sound) {
			uint64_t body = offset + sizeof(start.header) + start.header.head_size;

			next = body + start.header.body_size;
			sound = next <= trace->size && load_block(loader, &start, body);
		} else {
			next = find_block(trace, offset + 1);
		}
		/* An unfinished trace ends in the middle of something, and that is no damage. */
		if (!sound && (next < trace->size || trace_has_ended(trace)))
			found_damage(loader);
	}
}

/* Finds the loss of whole blocks that no later number would show. */
static bool lacks_something(const struct trace *trace)
{
	vector_each(site, &trace->sites)
		if (site->function >= trace->functions.count)
			return true;
	if (!trace_has_ended(trace) || vector_last(&trace->ends).lost[LOSS_NOT_WRITTEN])
		return false;
	vector_each(events, &trace->events)
		if (events->blocks.count && vector_last(&events->blocks).summary.closing_depth)
			return true;
	return false;
}

static void keep_within(uint64_t *number, size_t count)
{
	if (*number >= count)
		*number = 0;
}

/* Leaves pairs of a counted site and a number of calls that sums can hold. False if any was not. */
static bool settle_counts(struct trace *trace)
{
	bool is_sound = true, has_counts = false;

	vector_each(thread, &trace->threads) {
		uint64_t *numbers = thread->counts.items;
		size_t kept = 0;

		for (size_t i = 0; i + 1 < thread->counts.count; i += 2) {
			if (numbers[i] >= trace->sites.count ||
			    numbers[i + 1] > MAX_COUNTED_CALLS ||
			    !(trace->sites.items[numbers[i]].flags & SITE_COUNTED))
				continue;
			numbers[kept++] = numbers[i];
			numbers[kept++] = numbers[i + 1];
		}
		is_sound &= kept == thread->counts.count;
		thread->counts.count = kept;
	}
	vector_each(site, &trace->sites)
		has_counts |= site->flags & SITE_COUNTED;
	if (has_counts)
		trace->counts_site = trace_make_up_site(trace, COUNTED_CALLS_NAME);
	return is_sound;
}

static void check_references(struct trace *trace)
{
	vector_each(run, &trace->runs)
		keep_within(&run->waits, WAITS_STATES);
	vector_each(function, &trace->functions)
		keep_within(&function->module, trace->modules.count);
	vector_each(site, &trace->sites) {
		keep_within(&site->function, trace->functions.count);
		keep_within(&site->style, HOOK_STYLES);
		keep_within(&site->hook_module, trace->modules.count);
		keep_within(&site->caller_module, trace->modules.count);
	}
	vector_each(location, &trace->locations) {
		keep_within(&location->function, trace->functions.count);
		keep_within(&location->source, trace->sources.count);
	}
	vector_each(line, &trace->call_lines) {
		keep_within(&line->site, trace->sites.count);
		keep_within(&line->source, trace->sources.count);
	}
	vector_each(sampled_address, &trace->sampled_addresses) {
		keep_within(&sampled_address->function, trace->functions.count);
		keep_within(&sampled_address->source, trace->sources.count);
		keep_within(&sampled_address->caller,
			    (size_t)(sampled_address - trace->sampled_addresses.items));
	}
	vector_each(process, &trace->processes) {
		keep_within(&process->run, trace->runs.count);
		keep_within(&process->module, trace->modules.count);
		keep_within(&process->ending, ENDINGS);
	}
	vector_each(thread, &trace->threads) {
		keep_within(&thread->process, trace->processes.count);
		for (size_t i = 0; i < thread->last_stack.count; i++)
			keep_within(&thread->last_stack.items[i], trace->sites.count);
	}
	vector_each(cost, &trace->costs)
		keep_within(&cost->style, HOOK_STYLES);
	vector_each(cost_sample, &trace->cost_samples)
		keep_within(&cost_sample->style, HOOK_STYLES);
	vector_each(gap, &trace->gaps)
		keep_within(&gap->cause, GAP_CAUSES);
	vector_each(thread, &trace->events)
		vector_each(sum, &thread->path_samples)
			keep_within(&sum->sampled_address, trace->sampled_addresses.count);
	vector_each(end, &trace->ends)
		keep_within(&end->ending, ENDINGS);
}

static char ***list_value_names(const struct trace *trace)
{
	char ***names = NEW_ARRAY(char **, trace->functions.count);

	vector_each(values, &trace->value_names)
		if (values->function && values->function < trace->functions.count)
			names[values->function] = values->names;
	return names;
}

static uint32_t *list_site_kinds(const struct trace *trace)
{
	uint32_t *kinds = NEW_ARRAY(uint32_t, trace->sites.count);

	vector_each(site, &trace->sites)
		kinds[site - trace->sites.items] =
			(uint32_t)site->function << KIND_FUNCTION_SHIFT |
			(site->flags & SITE_UNTIMED ? HOOK_UNTIMED : (uint32_t)site->style) |
			(site->flags & SITE_TAIL && site->style != HOOK_CYG ? KIND_TAIL : 0);
	return kinds;
}

void trace_add_sites(struct trace *trace, const struct trace_site *sites, size_t count)
{
	vector_append(&trace->sites, sites, count);
	free(trace->site_kinds);
	trace->site_kinds = list_site_kinds(trace);
	free(trace->token_classes);
	trace->token_classes = list_token_classes(trace);
}

uint64_t trace_load(struct trace *trace)
{
	struct loader loader = { .trace = trace };

	for (int type = BLOCK_RUNS; type < BLOCK_TABLES; type++)
		add_blanks(&loader, type, 1);
	load_blocks(&loader);
	if (lacks_something(trace))
		found_damage(&loader);
	if (trace->is_aggregate && !path_blocks_settle(trace) && trace_has_ended(trace))
		found_damage(&loader);
	if (!settle_counts(trace))
		found_damage(&loader);
	add_blanks(&loader, BLOCK_SITES, trace->sites.count + 1);
	check_references(trace);
	trace->site_kinds = list_site_kinds(trace);
	trace->values_by_function = list_value_names(trace);
	trace->token_classes = list_token_classes(trace);
	/* Otherwise a thread whose record is lost would count as a run of its own. */
	if (loader.first_damage && trace->runs.count == 2)
		vector_each(process, &trace->processes)
			process->run = 1;
	vector_grow(&trace->events, trace->threads.count);
	trace->run = &vector_last(&trace->runs);
	vector_each(end, &trace->ends)
		end_add(&trace->total, end);
	if (!trace_has_ended(trace))
		trace->total.ending = ENDING_UNKNOWN;
	trace->end = &trace->total;
	return loader.first_damage;
}

void trace_unload(struct trace *trace)
{
	for (int type = BLOCK_RUNS; type < BLOCK_TABLES; type++) {
		any_table *table = table_of(trace, type);

		for (size_t i = record_is_flat(type) ? table->count : 0; i < table->count; i++)
			record_deinit(type, table->items + i * record_size(type));
		free(table->items);
	}
	vector_each(events, &trace->events) {
		vector_deinit(&events->blocks);
		vector_deinit(&events->waits);
		vector_deinit(&events->samples);
		vector_deinit(&events->paths);
		vector_deinit(&events->path_samples);
		vector_deinit(&events->histograms);
	}
	vector_deinit(&trace->events);
	free(trace->site_kinds);
	free(trace->values_by_function);
	free(trace->token_classes);
}
