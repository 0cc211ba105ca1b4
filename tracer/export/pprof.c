/* pprof's profile.proto: a sample for each path, with its calls and its self time. */
#include "analysis/profile/outline.h"
#include "export/protobuf.h"
#include "export/sums.h"

enum profile_field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE,
};

enum inner_field {
	VALUE_TYPE = 1,
	VALUE_UNIT = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES = 8,
	MAPPING_HAS_LINES = 9,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
	FUNCTION_START_LINE = 5,
};

#define LONGEST_ID 5

/* Fields may come in any order, so each string is written when it is first needed. */
struct profile_writer {
	byte_buffer field;
	uint64_t strings;
};

static void send_field(struct profile_writer *writer)
{
	out_buffer(&writer->field);
	writer->field.count = 0;
}

/* Returns its index. Not within another field. */
static uint64_t write_string(struct profile_writer *writer, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	if (!*text && writer->strings)
		return 0;
	proto_text(&writer->field, PROFILE_STRING, printable);
	send_field(writer);
	return writer->strings++;
}

static uint64_t write_sample_type(struct profile_writer *writer, const char *name, const char *unit)
{
	uint64_t name_index = write_string(writer, name), unit_index = write_string(writer, unit);
	size_t start = proto_begin(&writer->field, PROFILE_SAMPLE_TYPE);

	proto_number(&writer->field, VALUE_TYPE, name_index);
	proto_number(&writer->field, VALUE_UNIT, unit_index);
	end_counted(&writer->field, start);
	return name_index;
}

static void write_heading(struct profile_writer *writer, const struct trace *trace,
			  const struct sums *sums)
{
	static const char *const units[] = {
		"nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_NUMBER] = "count"
	};
	AUTO_FREE char *command = text_format("Command: %s", sums->title);

	write_string(writer, "");
	write_sample_type(writer, "calls", "count");
	proto_number(&writer->field, PROFILE_DEFAULT_SAMPLE_TYPE,
		     write_sample_type(writer, amount_title("time").text, units[amounts_unit()]));
	proto_number(&writer->field, PROFILE_TIME, trace->run->wall_start);
	if (trace->runs.count == 2)
		proto_number(&writer->field, PROFILE_DURATION, trace_run_time(trace, 1));
	proto_number(&writer->field, PROFILE_COMMENT, write_string(writer, command));
	vector_each(caveat, &sums->caveats)
		proto_number(&writer->field, PROFILE_COMMENT, write_string(writer, caveat->text));
}

/* The flags keep pprof from looking for the file to name its addresses. */
static void write_mapping(struct profile_writer *writer, const struct trace *trace, uint64_t number)
{
	uint64_t file = write_string(writer, trace->modules.items[number].path);
	uint64_t build_id = write_string(writer, trace->modules.items[number].build_id);
	size_t start = proto_begin(&writer->field, PROFILE_MAPPING);

	proto_number(&writer->field, MAPPING_ID, number + 1);
	proto_number(&writer->field, MAPPING_FILE, file);
	proto_number(&writer->field, MAPPING_BUILD_ID, build_id);
	proto_number(&writer->field, MAPPING_HAS_FUNCTIONS, true);
	proto_number(&writer->field, MAPPING_HAS_FILES, true);
	proto_number(&writer->field, MAPPING_HAS_LINES, true);
	end_counted(&writer->field, start);
}

/* A function, and the location with the same id. */
static void write_function(struct profile_writer *writer, const struct logical_function *function,
			   uint32_t id)
{
	uint64_t name = write_string(writer, function->label);
	uint64_t file = write_string(writer, function->file);
	byte_buffer *field = &writer->field;
	size_t start = proto_begin(field, PROFILE_FUNCTION);

	proto_number(field, FUNCTION_ID, id);
	proto_number(field, FUNCTION_NAME, name);
	proto_number(field, FUNCTION_FILE, file);
	proto_number(field, FUNCTION_START_LINE, function->line);
	end_counted(field, start);
	start = proto_begin(field, PROFILE_LOCATION);
	proto_number(field, LOCATION_ID, id);
	proto_number(field, LOCATION_MAPPING, function->first_copy->module + 1);

	size_t line = proto_begin(field, LOCATION_LINE);

	proto_number(field, LINE_FUNCTION, id);
	proto_number(field, LINE_NUMBER, function->line);
	end_counted(field, line);
	end_counted(field, start);
}

/* Returns ids by function, which the caller frees. The first mapping is taken for the program. */
static uint32_t *write_functions(struct profile_writer *writer, const struct selection *selection,
				 const struct tree *tree)
{
	const struct trace *trace = selection->trace;
	uint32_t *ids = NEW_ARRAY(uint32_t, selection->names.functions.count), count = 0;
	AUTO_FREE bool *is_mapped = NEW_ARRAY(bool, trace->modules.count);

	for (size_t i = 1; i < tree->nodes.count; i++) {
		uint32_t number = tree->nodes.items[i].function;
		const struct logical_function *function = &selection->names.functions.items[number];

		if (ids[number])
			continue;
		if (!is_mapped[function->first_copy->module])
			write_mapping(writer, trace, function->first_copy->module);
		is_mapped[function->first_copy->module] = true;
		ids[number] = ++count;
		write_function(writer, function, count);
	}
	send_field(writer);
	return ids;
}

/* A stack is given from its leaf, so it grows towards the front of its buffer. */
static void write_samples(struct profile_writer *writer, const struct tree *tree,
			  const uint32_t *ids)
{
	size_t room = LONGEST_ID * tree->nodes.count;
	AUTO_FREE uint8_t *stack = NEW_ARRAY(uint8_t, room);
	AUTO_FREE VECTOR(size_t) sizes = { 0 }; /* by depth */
	CLEANUP(outline_deinit) struct outline outline;
	byte_buffer *field = &writer->field;

	outline_init(&outline, tree, ORDER_FIRST_CALL, 0);
	for (struct outline_line line; !output.closed && outline_next(&outline, &line);) {
		vector_grow(&sizes, (size_t)line.depth + 1);
		if (!line.depth)
			continue;
		put_varint(field, ids[tree->nodes.items[line.node].function]);

		size_t size = sizes.items[line.depth] = sizes.items[line.depth - 1] + field->count;

		memcpy(stack + room - size, field->items, field->count);
		field->count = 0;
		if (!line.calls && !line.self)
			continue;

		size_t start = proto_begin(field, PROFILE_SAMPLE);

		proto_bytes(field, SAMPLE_LOCATIONS, stack + room - size, size);
		proto_number(field, SAMPLE_VALUES, line.calls);
		proto_number(field, SAMPLE_VALUES, line.self);
		end_counted(field, start);
		send_field(writer);
	}
}

static bool export_pprof(const struct selection *selection, const struct export_request *request)
{
	struct profile_writer writer = { 0 };
	AUTO_SUMS sums = { 0 };

	if (!sums_init_stacks(&sums, selection, request))
		return false;
	write_heading(&writer, selection->trace, &sums);

	AUTO_FREE uint32_t *ids = write_functions(&writer, selection, sums.paths.shown);

	write_samples(&writer, sums.paths.shown, ids);
	vector_deinit(&writer.field);
	return true;
}

DEFINE_EXPORT(pprof, .patterns = { "*.pprof", "*.pb", "*.prof" }, .traits = OUTPUT_GZIP,
	      .samples = SAMPLES_OF_TIME, .takes = TREE_OPTIONS " merge-recursion");
