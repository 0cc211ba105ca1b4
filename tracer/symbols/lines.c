#include "symbols/lines.h"

#include <dwarf.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/jobs.h"
#include "base/path.h"
#include "base/text.h"
#include "symbols/debug_info.h"
#include "symbols/definitions.h"
#include "symbols/dies.h"
#include "symbols/line_header.h"

/* A thread is worth starting for this much of the section. */
#define BYTES_PER_THREAD (256 << 10)

static pthread_mutex_t answering = PTHREAD_MUTEX_INITIALIZER;

/* A function's first row, which serves if its definition is not found. */
struct fallback {
	struct line_query *query;
	uint32_t line;
	char *path;
};

typedef VECTOR(struct fallback) fallback_list;

struct search {
	struct line_query *queries, *end;
	line_found *found;
	void *context;
	fallback_list *fallbacks;
	struct line_header header;
};

struct row {
	uint64_t address, file, line;
	bool is_statement;
};

struct line_query *line_query_from(struct line_query *queries, struct line_query *end,
				   uint64_t address)
{
	struct line_query *low = queries, *high = end;

	while (low < high) {
		struct line_query *middle = low + (high - low) / 2;

		if (middle->address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct line_query *first_from(const struct search *search, uint64_t address)
{
	return line_query_from(search->queries, search->end, address);
}

/* Only the first answer counts. While there are other threads, the caller must hold the lock. */
static void set_answer(const struct search *search, struct line_query *query, const char *path,
		       uint32_t line)
{
	if (query->line)
		return;
	query->line = line;
	search->found(search->context, query, path);
}

static void take_definition(void *search, struct line_query *query, const char *path, uint32_t line)
{
	pthread_mutex_lock(&answering);
	set_answer(search, query, path, line);
	pthread_mutex_unlock(&answering);
}

/*
 * Answers the queries up to a new row, and returns the next query. Of several rows at one address
 * the first statement is wanted: the rows before it close the last function, and those after it are
 * inlined.
 */
static struct line_query *answer(struct search *search, struct line_query *query,
				 const struct row *previous, const struct row *row, bool inclusive)
{
	for (; query < search->end && query->address < row->address + inclusive; query++) {
		const struct row *match = query->address == row->address ? row : previous;
		const char *path = line_header_path(&search->header, match->file);

		if (!path || !(uint32_t)match->line)
			continue;
		pthread_mutex_lock(&answering);
		if (query->is_function)
			vector_push(
				search->fallbacks,
				(struct fallback){ query, (uint32_t)match->line, text_copy(path) });
		else
			set_answer(search, query, path, (uint32_t)match->line);
		pthread_mutex_unlock(&answering);
	}
	return query;
}

enum step {
	STEP_NO_ROW,
	STEP_ROW,
	STEP_END,
};

static enum step run_extended(struct cursor operation, struct row *row)
{
	uint8_t opcode = take_byte(&operation);

	if (opcode == DW_LNE_set_address)
		row->address = take_fixed(&operation, cursor_left(&operation));
	return opcode == DW_LNE_end_sequence ? STEP_END : STEP_NO_ROW;
}

static inline enum step run_opcode(const struct line_header *header, struct cursor *program,
				   struct row *row)
{
	uint8_t opcode = take_byte(program);

	if (opcode >= header->opcode_base) {
		uint8_t special = opcode - header->opcode_base;
		unsigned steps = special * header->range_reciprocal >> RECIPROCAL_BITS;

		row->address += (uint64_t)steps * header->instruction_size;
		row->line +=
			(uint64_t)(header->line_base + special - (int)steps * header->line_range);
		return STEP_ROW;
	}
	switch (opcode) {
	case 0:
		return run_extended(take_counted(program), row);
	case DW_LNS_copy:
		return STEP_ROW;
	case DW_LNS_advance_pc:
		row->address += take_varint(program) * header->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += take_leb128(program, true);
		break;
	case DW_LNS_set_file:
		row->file = take_varint(program);
		break;
	case DW_LNS_negate_stmt:
		row->is_statement = !row->is_statement;
		break;
	case DW_LNS_set_column:
		take_varint(program);
		break;
	case DW_LNS_const_add_pc:
		row->address += (uint64_t)((255 - header->opcode_base) / header->line_range) *
				header->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += take_fixed(program, 2);
		break;
	default:
		for (int i = 0; i < header->operand_counts[opcode - 1]; i++)
			take_varint(program);
	}
	return STEP_NO_ROW;
}

static void run_program(struct search *search)
{
	const struct row initial = { .file = 1,
				     .line = 1,
				     .is_statement = search->header.starts_statement };
	struct cursor program = search->header.program;
	struct row row = initial, previous = initial;
	struct line_query *query = search->end;
	bool in_sequence = false;

	while (cursor_left(&program)) {
		enum step step = run_opcode(&search->header, &program, &row);

		if (step == STEP_NO_ROW)
			continue;
		/* The linker leaves the sequences of discarded functions at address 0. */
		if (!in_sequence)
			query = row.address ? first_from(search, row.address) : search->end;
		in_sequence = step != STEP_END;
		if (unlikely(query < search->end && query->address <= row.address))
			query = answer(search, query, &previous, &row,
				       step == STEP_ROW && row.is_statement);
		previous = row;
		if (step == STEP_END)
			row = initial;
	}
}

/* This does not use .debug_aranges, which clang does not write. */
static bool unit_is_wanted(const struct search *search, Dwarf_Die *unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
		const struct line_query *query = first_from(search, start);

		if (query < search->end && query->address < end)
			return true;
	}
	return false;
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct line_query *)a)->address,
		       ((const struct line_query *)b)->address);
}

/* Returns NULL if there are no queries, or there is no DWARF. */
static Dwarf *begin_search(struct binary *binary, struct search *search, struct line_query *queries,
			   size_t count)
{
	Dwarf_Addr bias;

	if (!count)
		return NULL;
	qsort(queries, count, sizeof(*queries), by_address);
	search->queries = queries;
	search->end = queries + count;
	return debug_info_of(binary, &bias);
}

/*
 * The path includes the directory, since a recursive build may have a util.c in each. Returns NULL
 * if the unit has no name.
 */
static char *unit_path(Dwarf_Die *unit)
{
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	/* A skeleton leaves the name to its .dwo file. */
	dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);

	const char *name = dwarf_diename(type == DW_UT_skeleton && split.addr ? &split : unit);
	const char *directory = die_string(unit, DW_AT_comp_dir);

	return name ? path_join((const char *[]){ directory ?: "", name, NULL }) : NULL;
}

void units_find(struct binary *binary, struct line_query *queries, size_t count, line_found *found,
		void *context)
{
	struct search search = { 0 };
	Dwarf *dwarf = begin_search(binary, &search, queries, count);
	Dwarf_Addr base, start, end;
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL;
	     dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		AUTO_FREE char *name = unit_path(&unit);

		for (ptrdiff_t next = 0;
		     name && (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
			for (const struct line_query *query = first_from(&search, start);
			     start && query < search.end && query->address < end; query++)
				found(context, query, name);
	}
}

struct wanted_unit {
	uint64_t offset;
	const char *directory;
};

/* Line programs are independent, and need nothing of libdw, so threads share them out. */
struct work {
	struct search search;
	struct line_sections sections;
	VECTOR(struct wanted_unit) units;
	size_t next_unit;
};

static void run_programs(struct work *work)
{
	struct search search = work->search;

	for (size_t i;
	     (i = __atomic_fetch_add(&work->next_unit, 1, __ATOMIC_RELAXED)) < work->units.count;) {
		const struct wanted_unit *unit = &work->units.items[i];

		if (line_header_init(&search.header, &work->sections, unit->offset,
				     unit->directory))
			run_program(&search);
		line_header_deinit(&search.header);
	}
}

struct helper {
	struct job job;
	struct work *work;
};

static void help(struct job *job)
{
	run_programs(((struct helper *)job)->work);
}

static void run_in_parallel(struct work *work, Dwarf *dwarf)
{
	const size_t shares = cursor_left(&work->sections.lines) / BYTES_PER_THREAD;
	struct helper helpers[MAX_WORKERS];
	size_t started = 0;

	for (; started + 1 < shares && started < job_threads(); started++) {
		helpers[started] = (struct helper){ { .run = help }, work };
		job_start(&helpers[started].job);
	}
	/* This needs libdw, which is for one thread. */
	definitions_find(dwarf, work->search.queries, work->search.end, take_definition,
			 &work->search);
	run_programs(work);
	while (started)
		job_cancel(&helpers[--started].job);
}

void lines_find(struct binary *binary, struct line_query *queries, size_t count, line_found *found,
		void *context)
{
	AUTO_FREE fallback_list fallbacks = { 0 };
	struct work work = {
		.search = { .found = found, .context = context, .fallbacks = &fallbacks }
	};
	Dwarf *dwarf = begin_search(binary, &work.search, queries, count);
	Dwarf_Die unit;

	if (!dwarf)
		return;
	work.sections = line_sections_of(dwarf);
	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		Dwarf_Attribute attribute;
		Dwarf_Word offset;

		if (dwarf_formudata(dwarf_attr(&unit, DW_AT_stmt_list, &attribute), &offset) ||
		    !unit_is_wanted(&work.search, &unit))
			continue;
		vector_push(&work.units,
			    (struct wanted_unit){ offset, die_string(&unit, DW_AT_comp_dir) });
	}
	run_in_parallel(&work, dwarf);
	vector_each(fallback, &fallbacks) {
		set_answer(&work.search, fallback->query, fallback->path, fallback->line);
		free(fallback->path);
	}
	vector_deinit(&work.units);
}
