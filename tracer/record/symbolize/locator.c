#include "record/symbolize/locator.h"

#include <fcntl.h>
#include <pthread.h>
#include <xxhash.h>

#include "base/jobs.h"
#include "base/text.h"
#include "symbols/debug_search.h"

/* A line query's tag is a record's number, above an enum located. */
#define LOCATED_BITS 2

struct found_line {
	uint32_t tag, line;
	uint32_t path; /* its place among the search's */
};

struct file_search {
	struct binary *binary;
	line_queries queries;
};

/* Its thread has it until is_over. */
struct line_search {
	VECTOR(struct file_search) files;
	VECTOR(struct found_line) answers;
	VECTOR(char *) paths;
	pthread_t thread;
	bool has_thread;
	_Atomic bool is_over;
};

void locator_add(struct object_file *module, uint64_t address, enum located kind, uint32_t number)
{
	vector_push(&module->unlocated,
		    (struct line_query){ .address = address,
					 .tag = number << LOCATED_BITS | kind,
					 .is_function = kind == LOCATED_FUNCTION });
}

uint32_t locator_source_number(struct symbolizer *symbolizer, const char *path)
{
	uint64_t hash = XXH3_64bits(path, strlen(path));

	if (!map_get(&symbolizer->source_numbers, hash))
		map_put(&symbolizer->source_numbers, hash,
			trace_writer_add(symbolizer->writer, BLOCK_SOURCES,
					 &(struct trace_source){ (char *)path }));
	return map_get(&symbolizer->source_numbers, hash);
}

static void take_answer(void *context, const struct line_query *query, const char *path)
{
	struct line_search *search = context;

	if (!search->paths.count || strcmp(vector_last(&search->paths), path) != 0)
		vector_push(&search->paths, text_copy(path));
	vector_push(&search->answers, (struct found_line){ query->tag, query->line,
							   (uint32_t)search->paths.count - 1 });
}

static void *run_search(void *context)
{
	struct line_search *search = context;

	vector_each(file, &search->files)
		if (!binary_changed(file->binary))
			lines_find(file->binary, file->queries.items, file->queries.count,
				   take_answer, search);
	search->is_over = true;
	return NULL;
}

static void add_file(struct line_search *search, struct object_file *module, bool is_background)
{
	/* libc may just own an inline function, and its debug file is slow to open. */
	if (!module->wants_lines || !module->unlocated.count || !module->binary)
		return;
	/* libdw's handles are for one thread. */
	if (is_background && !module->for_lines && !binary_changed(module->binary)) {
		const int fd = fcntl(module->binary->fd, F_DUPFD_CLOEXEC, 0);

		module->for_lines = fd < 0 ? NULL : binary_create(fd, binary_path(module->binary));
	}
	if (is_background && !module->for_lines)
		return;
	vector_push(&search->files,
		    (struct file_search){ module->for_lines ?: module->binary, module->unlocated });
	module->unlocated = (line_queries){ 0 };
}

static void begin_search(struct symbolizer *symbolizer, bool is_background)
{
	struct line_search *search = symbolizer->line_search = NEW(struct line_search);

	vector_each(module, &symbolizer->modules)
		add_file(search, module, is_background);
	vector_each(module, &symbolizer->sampled)
		add_file(search, *module, is_background);
	if (is_background && search->files.count) {
		debug_search_settle();
		search->has_thread = start_thread(&search->thread, run_search, search);
	}
	if (!search->has_thread)
		run_search(search);
}

static void write_answer(struct symbolizer *symbolizer, struct found_line answer, uint32_t source)
{
	const uint32_t number = answer.tag >> LOCATED_BITS;

	switch ((enum located)(answer.tag & ((1 << LOCATED_BITS) - 1))) {
	case LOCATED_FUNCTION:
		trace_writer_add(symbolizer->writer, BLOCK_LOCATIONS,
				 &(struct trace_location){ number, source, answer.line });
		break;
	case LOCATED_SITE:
		trace_writer_add(symbolizer->writer, BLOCK_CALL_LINES,
				 &(struct trace_call_line){ number, source, answer.line });
		break;
	case LOCATED_ADDRESS:
		symbolizer->addresses.items[number].source = source;
		symbolizer->addresses.items[number].line = answer.line;
		trace_writer_replace(symbolizer->writer, BLOCK_SAMPLED_ADDRESSES, number,
				     &symbolizer->addresses.items[number]);
		break;
	}
}

static void end_search(struct symbolizer *symbolizer, bool writes)
{
	AUTO_FREE struct line_search *search = symbolizer->line_search;

	if (!search)
		return;
	symbolizer->line_search = NULL;
	if (search->has_thread)
		pthread_join(search->thread, NULL);
	for (size_t i = 0; writes && i < search->answers.count; i++) {
		const struct found_line answer = search->answers.items[i];

		write_answer(symbolizer, answer,
			     locator_source_number(symbolizer, search->paths.items[answer.path]));
	}
	vector_each(file, &search->files)
		vector_deinit(&file->queries);
	vector_each(path, &search->paths)
		free(*path);
	vector_deinit(&search->files);
	vector_deinit(&search->answers);
	vector_deinit(&search->paths);
}

void locator_poll(struct symbolizer *symbolizer, bool begins)
{
	if (symbolizer->line_search && symbolizer->line_search->is_over)
		end_search(symbolizer, true);
	if (begins && !symbolizer->line_search)
		begin_search(symbolizer, true);
}

void locator_catch_up(struct symbolizer *symbolizer)
{
	end_search(symbolizer, true);
	begin_search(symbolizer, false);
	end_search(symbolizer, true);
}

void locator_stop(struct symbolizer *symbolizer)
{
	end_search(symbolizer, false);
}
