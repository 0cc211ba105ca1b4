/*
 * The symbolizer names the modules, functions and sites that the runtime tells of, and writes each
 * record to the trace when it is first needed. An index is a place in a table of the shared memory,
 * and a number is that of a record in the trace.
 */
#pragma once

#include <ftr/plan.h>

#include "base/map.h"
#include "filter/name_list.h"
#include "record/symbolize/call_site.h"
#include "symbols/coverage.h"
#include "symbols/lines.h"
#include "symbols/symtab.h"
#include "trace/writer.h"

/* A function or a hook, with what the symbol table says of it. */
struct code_symbol {
	ftr_address start;
	uint32_t size;
	const char *name, *unit;
	char **aliases; /* ended by NULL; or NULL */
	uint32_t peers; /* as in struct symbol */
};

typedef VECTOR(struct line_query) line_queries;

struct object_file {
	uint32_t number; /* in the trace */
	char *path, *build_id;
	struct binary *binary; /* NULL if the file is gone, or is not the one that was loaded */
	struct symtab symtab;
	bool is_executable;
	bool is_shared; /* the runtime has told of it, and not just the sampler */
	bool symbols_wanted; /* sites may be named by its symbols */
	bool has_addresses; /* a sample has fallen in it */
	bool has_hooks; /* a hook or a patch in it has run */
	bool has_cyg_hooks; /* a __cyg hook in it has run */

	bool wants_lines; /* it has hooks or sampled addresses, or has made library calls */
	struct hook_finder *hooks; /* NULL until object_file_hooks is called */
	struct map symbol_numbers; /* by the hash of a name; empty until it is needed */
	struct map moved_calls; /* the calls that patches have moved, by return address */
	struct map import_names; /* offsets in import_text, plus one, by GOT slot */
	byte_buffer import_text;
	struct map counted_imports; /* its functions whose library calls are counted, by name */
	line_queries unlocated;
	struct binary *for_lines; /* the file, opened again for the locator's thread; or NULL */
	/* These two are for actions.h. */
	struct value_planner *planner; /* NULL until it is needed */
	bool has_listed_sources;
};

/* A Python function, an import or a region. */
struct synthetic_function {
	const char *name, *file, *python_module; /* the last is NULL for a region */
	uint32_t line;
	uint32_t ordinal; /* how many had that name and line before it */
	uint32_t number, source; /* in the trace */
};

struct synthetic_sites {
	uint32_t module; /* in the trace; 0 until a Python call has been made */
	uint32_t region_module; /* 0 until a region has been entered */
	VECTOR(uint32_t) sites; /* the trace's numbers, by shared index */
	KEYED_VECTOR(struct synthetic_function) functions; /* by hash */
	struct map first_sites; /* by function, flags and the caller's line */
	struct map namesakes; /* how many functions have a name, a file and a line */
	VECTOR(char *) texts;
};

/* What the sites of one entry hook have in common. It is all zero until that is certain. */
struct hook_place {
	ftr_address function; /* as the runtime has it */
	struct call_site site;
};

/* Zero but for the first two fields to begin with. */
struct symbolizer {
	struct ftr_shared *shared;
	struct trace_writer *writer;
	VECTOR(struct object_file) modules; /* by shared index */
	VECTOR(struct object_file *) sampled; /* the modules that perf or ptrace has told of */
	struct object_file *kernel; /* among those; NULL until it is needed */
	VECTOR(struct trace_sampled_address) addresses; /* by number */
	name_list sampled_names; /* of the functions that a sample was the first to show */
	struct map function_numbers; /* by module number and address */
	struct map import_numbers; /* of functions that library calls name, by hash */
	VECTOR(struct code_symbol) functions; /* by number */
	VECTOR(uint32_t) any_site; /* by function number */
	VECTOR(uint8_t) styles; /* by site number */
	VECTOR(uint32_t) site_functions; /* by site number */
	VECTOR(uint32_t)
	site_indices; /* likewise: the shared index of an entry hook's site, or 0 */
	struct map first_places; /* by host */
	KEYED_VECTOR(struct hook_place) places; /* by hook address */
	struct map untimed_sites; /* by number */
	struct map inlined_sites; /* their numbers, by place and function */
	struct map source_numbers; /* by hash of the path */
	struct line_search *line_search; /* for lines, in the background; or NULL */
	struct synthetic_sites synthetic;
	struct map resumptions; /* shared sites, by the start of a coroutine's resumed part */
	bool has_inlined_calls;
	bool has_stubs; /* some call's return address has been changed */
	bool has_open_ends; /* some function's end is inferred, as its return address was kept */
};

void symbolizer_deinit(struct symbolizer *symbolizer);
/* Closes the modules' files, as a part of symbolizer_deinit. */
void symbolizer_close_modules(struct symbolizer *symbolizer);

/* The module with this shared index, opened; or a blank one. It never moves. */
struct object_file *symbolizer_module(struct symbolizer *symbolizer, uint32_t index);

static inline struct object_file *symbolizer_module_at(struct symbolizer *symbolizer,
						       ftr_address address)
{
	return symbolizer_module(symbolizer, ftr_address_module(address));
}

/* Like symbolizer_module, but looks again for a missing file, which a new process has mapped. */
struct object_file *symbolizer_retry_module(struct symbolizer *symbolizer, uint32_t index);

/* One of the module's symbols, whose start is given as this. */
struct code_symbol object_file_code(const struct object_file *module, const struct symbol *symbol,
				    ftr_address start);

/* Makes the module ready for its code to be read. False if its file is gone or has changed. */
bool object_file_hooks(struct object_file *module);

/* Reads the symbols, once, unless the file has changed since it was opened. */
void symbolizer_load_symbols(struct object_file *module);
/* Reads the symbols for samples only. Sampling must not change how sites are named. */
void symbolizer_read_symbols(struct object_file *module);

/* For a file that a sampled process has mapped. Takes over the binary, which may be NULL. */
uint32_t symbolizer_add_sampled_module(struct symbolizer *symbolizer, const char *path,
				       const char *build_id, struct binary *binary);

/* The module at an index that was returned there. It moves if the runtime tells of the file. */
static inline struct object_file *symbolizer_sampled_module(const struct symbolizer *symbolizer,
							    uint32_t index)
{
	return symbolizer->sampled.items[index];
}

/* These write the record if it is new, and return its number. Addresses are the file's own. */
uint32_t symbolizer_module_number(struct symbolizer *symbolizer, struct object_file *module);
uint32_t symbolizer_sampled_function(struct symbolizer *symbolizer, struct object_file *module,
				     struct code_symbol code);
/* With no module, the address gets no source line. */
uint32_t symbolizer_add_address(struct symbolizer *symbolizer, struct object_file *module,
				const struct trace_sampled_address *sampled);

/* From now on only samples time this function that library calls name, so they must find it. */
void symbolizer_note_counted_import(struct symbolizer *symbolizer, uint32_t function);

/* The number of a file's function, or of a counted import that leads there; or else 0. */
uint32_t symbolizer_known_function(const struct symbolizer *symbolizer,
				   const struct object_file *module,
				   const struct code_symbol *code);

/* The number of a function of the kernel, or of a system call. */
uint32_t symbolizer_kernel_function(struct symbolizer *symbolizer, const char *name);

/* Keeps what describing sites will need, since the file may change before they are reached. */
void symbolizer_learn_plan(struct object_file *module, const struct ftr_plan *plan);

/* The symbol of the function that begins at the address, or NULL. */
const char *symbolizer_function_at(struct symbolizer *symbolizer, ftr_address address);

/* A function's symbol, or a name made of its address. The caller frees it. */
char *symbolizer_function_name(struct symbolizer *symbolizer, uint32_t function);

/* Writes a site's record, and returns its number. */
uint32_t symbolizer_add_site(struct symbolizer *symbolizer, const struct trace_site *site);

/*
 * Writes a described site again, with these enum site_flag bits besides its own. The record
 * replaces the one with the number, unless that is 0. Returns its number.
 */
uint32_t symbolizer_write_variant(struct symbolizer *symbolizer, uint32_t index,
				  const struct call_site *site, unsigned flags, uint32_t number);

/* Fills in the shared site with this index, or leaves it zero if there is no such site. */
void symbolizer_describe(struct symbolizer *symbolizer, uint32_t index, struct call_site *site);
