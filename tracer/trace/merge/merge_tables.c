#include "trace/merge/merge_tables.h"

/*
 * Where a function is defined, or a site's calls are made. Records that differ in this are not
 * equal.
 */
struct source_line {
	uint64_t source, line;
};

static uint32_t add_located(struct merged_tables *tables, enum block_type type, const void *record,
			    struct source_line location)
{
	byte_buffer *keys = &tables->keys;
	const size_t start = keys->count;

	put_varint(keys, type);
	put_varint(keys, location.source);
	put_varint(keys, location.line);
	record_put(keys, type, record);

	const size_t size = keys->count - start;
	uint64_t hash = (uint64_t)format_checksum(keys->items + start, size) << 32;

	/* The low half counts the records with the same checksum. */
	for (uint32_t index; (index = map_get(&tables->by_hash, hash)); hash++) {
		const struct known_record *known = &tables->known.items[index - 1];

		if (known->size == size &&
		    !memcmp(keys->items + known->start, keys->items + start, size)) {
			keys->count = start;
			return known->number;
		}
	}

	uint32_t number = trace_writer_add(tables->writer, type, record);

	vector_push(&tables->known, (struct known_record){ start, size, number });
	map_put(&tables->by_hash, hash, (uint32_t)tables->known.count);
	return number;
}

uint32_t merged_tables_add(struct merged_tables *tables, enum block_type type, const void *record)
{
	return add_located(tables, type, record, (struct source_line){ 0 });
}

void merged_tables_deinit(struct merged_tables *tables)
{
	map_deinit(&tables->by_hash);
	vector_deinit(&tables->known);
	vector_deinit(&tables->keys);
}

/* For a table whose records refer to no others. */
static uint32_t *copy_table(struct merged_tables *tables, enum block_type type, const void *records,
			    size_t count)
{
	uint32_t *numbers = NEW_ARRAY(uint32_t, count);

	for (size_t i = 1; i < count; i++)
		numbers[i] = merged_tables_add(tables, type,
					       (const char *)records + i * record_size(type));
	return numbers;
}

static void copy_functions(struct renumbering *numbers, struct merged_tables *tables,
			   const struct trace *input)
{
	AUTO_FREE struct source_line *locations =
		NEW_ARRAY(struct source_line, input->functions.count);

	vector_each(location, &input->locations)
		if (location->source)
			locations[location->function] =
				(struct source_line){ numbers->sources[location->source],
						      location->line };
	numbers->functions = NEW_ARRAY(uint32_t, input->functions.count);
	for (size_t i = 1; i < input->functions.count; i++) {
		struct trace_function function = input->functions.items[i];

		function.module = numbers->modules[function.module];

		struct trace_value_names values = { .names = input->values_by_function[i] };
		struct source_line identity = locations[i];

		/* Recordings that have other values of a function each keep a copy of it. */
		for (char **name = values.names; name && *name; name++)
			identity.line = map_key_of(*name, strlen(*name), identity.line);
		values.function = numbers->functions[i] =
			add_located(tables, BLOCK_FUNCTIONS, &function, identity);
		if (values.names)
			merged_tables_add(tables, BLOCK_VALUE_NAMES, &values);

		struct trace_location location = { numbers->functions[i], locations[i].source,
						   locations[i].line };

		if (location.source)
			merged_tables_add(tables, BLOCK_LOCATIONS, &location);
	}
}

/* The placeholder for missing sites is left out, until an event needs it. */
static void copy_sites(struct renumbering *numbers, struct merged_tables *tables,
		       const struct trace *input)
{
	AUTO_FREE struct source_line *locations = NEW_ARRAY(struct source_line, input->sites.count);

	vector_each(line, &input->call_lines)
		locations[line->site] =
			(struct source_line){ numbers->sources[line->source], line->line };
	numbers->sites = NEW_ARRAY(uint32_t, input->sites.count);
	for (size_t i = 1; i + 1 < input->sites.count; i++) {
		struct trace_site site = input->sites.items[i];

		site.function = numbers->functions[site.function];
		site.hook_module = numbers->modules[site.hook_module];
		site.caller_module = numbers->modules[site.caller_module];
		numbers->sites[i] = add_located(tables, BLOCK_SITES, &site, locations[i]);

		struct trace_call_line line = { numbers->sites[i], locations[i].source,
						locations[i].line };

		if (line.source || line.line)
			merged_tables_add(tables, BLOCK_CALL_LINES, &line);
	}
}

void renumbering_init(struct renumbering *numbers, struct merged_tables *tables,
		      const struct trace *input)
{
	numbers->modules =
		copy_table(tables, BLOCK_MODULES, input->modules.items, input->modules.count);
	numbers->sources =
		copy_table(tables, BLOCK_SOURCES, input->sources.items, input->sources.count);
	numbers->counters =
		copy_table(tables, BLOCK_COUNTERS, input->counters.items, input->counters.count);
	copy_functions(numbers, tables, input);
	copy_sites(numbers, tables, input);
	numbers->sampled_addresses = NEW_ARRAY(uint32_t, input->sampled_addresses.count);
	for (size_t i = 1; i < input->sampled_addresses.count; i++) {
		struct trace_sampled_address sampled_address = input->sampled_addresses.items[i];

		sampled_address.function = numbers->functions[sampled_address.function];
		sampled_address.source = numbers->sources[sampled_address.source];
		sampled_address.caller = numbers->sampled_addresses[sampled_address.caller];
		numbers->sampled_addresses[i] =
			merged_tables_add(tables, BLOCK_SAMPLED_ADDRESSES, &sampled_address);
	}
}

void renumbering_deinit(struct renumbering *numbers)
{
	free(numbers->modules);
	free(numbers->sources);
	free(numbers->functions);
	free(numbers->sites);
	free(numbers->counters);
	free(numbers->sampled_addresses);
}
