/*
 * What Python's cProfile writes, for pstats and snakeviz: a marshalled dictionary from (file, line,
 * name) to (primitive calls, calls, self time, total time, callers). Primitive calls are those that
 * are not recursive. The callers are a dictionary like it, with the two counts the other way round.
 */
#include <sys/param.h>

#include "analysis/profile/arcs.h"
#include "export/sums.h"

/* marshal's codes. */
enum {
	TYPE_END = '0',
	TYPE_DICT = '{',
	TYPE_TUPLE = '(',
	TYPE_TEXT = 'u',
	TYPE_LONG = 'l',
	TYPE_FLOAT = 'g',
};

#define DIGIT_BITS 15
#define NO_FILE "~"

static void put_fixed_number(byte_buffer *bytes, uint64_t number, size_t size)
{
	for (size_t i = 0; i < size; i++)
		vector_push(bytes, (uint8_t)(number >> 8 * i));
}

static void put_head(byte_buffer *bytes, uint8_t type, size_t count)
{
	vector_push(bytes, type);
	put_fixed_number(bytes, count, sizeof(uint32_t));
}

static void put_integer(byte_buffer *bytes, uint64_t number)
{
	put_head(bytes, TYPE_LONG,
		 number ? (size_t)(63 - __builtin_clzll(number)) / DIGIT_BITS + 1 : 0);
	for (; number; number >>= DIGIT_BITS)
		put_fixed_number(bytes, number % (1 << DIGIT_BITS), sizeof(uint16_t));
}

static void put_seconds(byte_buffer *bytes, uint64_t ns)
{
	const union {
		double seconds;
		uint64_t bits;
	} value = { (double)ns / NS_PER_SECOND };

	vector_push(bytes, TYPE_FLOAT);
	put_fixed_number(bytes, value.bits, sizeof(value.bits));
}

/* marshal refuses what is not UTF-8. */
static void put_text(byte_buffer *bytes, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	put_head(bytes, TYPE_TEXT, strlen(printable));
	put_bytes(bytes, printable, strlen(printable));
}

/* A built-in is spelt as cProfile does it. The caller frees the name. */
static char *name_of(const struct logical_function *function, enum hook_style style)
{
	const char *name = data_name(function), *dot = strchr(name, '.');

	if (style != HOOK_BUILTIN || *name == '<')
		return text_copy(name);
	if (!dot)
		return text_format("<built-in method %s>", function->name);

	const char *class =
		strcmp(function->python_module ?: "", "builtins") ? function->name : name;

	return text_format("<method '%s' of '%.*s' objects>", dot + 1,
			   (int)(strlen(class) - strlen(dot)), class);
}

static void put_key(byte_buffer *bytes, const struct logical_function *function, const char *name)
{
	bytes->count = 0;
	put_head(bytes, TYPE_TUPLE, 3);
	put_text(bytes, *function->file ? function->file : NO_FILE);
	put_integer(bytes, function->line);
	put_text(bytes, name);
}

/* By function. One whose key another has already goes by its label. */
static byte_buffer *make_keys(const struct selection *selection)
{
	const struct names *names = &selection->names;
	byte_buffer *keys = NEW_ARRAY(byte_buffer, names->functions.count);
	AUTO_FREE uint8_t *styles = hook_styles_of(selection);
	CLEANUP(map_deinit) struct map taken = { 0 };

	for (uint32_t i = 1; i < names->functions.count; i++) {
		const struct logical_function *function = &names->functions.items[i];
		AUTO_FREE char *name = name_of(function, styles[i]);

		put_key(&keys[i], function, name);
		if (map_get(&taken, map_key_of(keys[i].items, keys[i].count, 0)))
			put_key(&keys[i], function, function->label);
		map_put(&taken, map_key_of(keys[i].items, keys[i].count, 0), i);
	}
	return keys;
}

static int by_callee_then_caller(const void *left, const void *right)
{
	const struct arc *a = left, *b = right;

	return COMPARE(a->callee, b->callee) ?: COMPARE(a->caller, b->caller);
}

/* The arcs are all those of one callee. */
static void write_function(const struct arcs *arcs, const struct arc *first, const struct arc *end,
			   const byte_buffer *keys)
{
	const uint64_t calls = calls_of(&arcs->functions, first->callee);
	AUTO_FREE byte_buffer bytes = { 0 };
	uint64_t nested = 0;

	for (const struct arc *arc = first; arc < end; arc++)
		nested += arc->figures.within_callee;
	put_head(&bytes, TYPE_TUPLE, 5);
	put_integer(&bytes, calls - MIN(nested, calls));
	put_integer(&bytes, calls);
	put_seconds(&bytes, self_of(&arcs->functions, first->callee));
	put_seconds(&bytes, total_of(&arcs->functions, first->callee));
	vector_push(&bytes, TYPE_DICT);
	for (const struct arc *arc = first + !first->caller; arc < end; arc++) {
		const struct arc_figures *figures = &arc->figures;

		put_bytes(&bytes, keys[arc->caller].items, keys[arc->caller].count);
		put_head(&bytes, TYPE_TUPLE, 4);
		put_integer(&bytes, figures->calls);
		put_integer(&bytes, figures->calls - MIN(figures->within_arc, figures->calls));
		put_seconds(&bytes, figures->self);
		put_seconds(&bytes, figures->total);
	}
	vector_push(&bytes, TYPE_END);
	out_buffer(&keys[first->callee]);
	out_buffer(&bytes);
}

static bool export_pstats(const struct selection *selection, const struct export_request *request)
{
	AUTO_SUMS sums = { 0 };
	AUTO_ARCS arcs = { 0 };
	AUTO_RUNS runs;

	runs_init(&runs, selection);
	if (!arcs_init(&arcs, &runs, NULL, NULL))
		return false;
	sums_describe(&sums, selection, request, runs.count);
	log_caveats(&sums.caveats, selection->trace->path);
	vector_sort(&arcs.all, by_callee_then_caller);

	AUTO_FREE byte_buffer *keys = make_keys(selection);

	out_repeat(TYPE_DICT, 1);
	for (size_t first = 0, end; first < arcs.all.count; first = end) {
		const struct arc *all = arcs.all.items;

		for (end = first; end < arcs.all.count && all[end].callee == all[first].callee;)
			end++;
		if (all[first].callee)
			write_function(&arcs, all + first, all + end, keys);
	}
	out_repeat(TYPE_END, 1);
	for (size_t i = 0; i < selection->names.functions.count; i++)
		vector_deinit(&keys[i]);
	return true;
}

DEFINE_EXPORT(pstats, .patterns = { "*.pstats" }, .traits = OUTPUT_BINARY,
	      .samples = SAMPLES_OF_TIME, .takes = "no-samples");
