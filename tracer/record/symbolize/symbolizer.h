/* Gives names to what the runtime shares, and writes them to the trace as they are first needed. */
#pragma once

#include <ftr/plan.h>

#include "base/map.h"
#include "record/pipeline/frames.h"
#include "symbols/lines.h"
#include "symbols/symtab.h"
#include "trace/writer.h"

/* A function or a hook, with what the symbol table says of it. */
struct catalog_code {
	ftr_address start;
	uint32_t size;
	const char *name, *unit;
	char **aliases; /* ended by NULL; or NULL */
	uint32_t peers; /* as in struct symbol */
};

struct catalog_module {
	uint32_t number; /* in the trace */
	char *path, *build_id;
	struct binary *binary; /* NULL if the file is gone, or is not the one that was loaded */
	struct symtab symtab;
	bool is_executable;
	bool is_shared; /* the runtime has told of it, and not just the sampler */
	bool symbols_wanted; /* for sites */
	bool has_addresses;
	bool has_hooks; /* or patches, that have run */
	bool has_cyg_hooks; /* likewise */
	bool wants_lines; /* it has hooks or spots, or has made library calls */
	struct map moved_calls; /* by return address */
	struct map import_names; /* offsets in import_text, plus one, by GOT slot */
	byte_buffer import_text;
	VECTOR(struct line_query) unlocated;
};

struct catalog_named {
	uint32_t module; /* in the trace; 0 until a Python call has been made */
	uint32_t region_module; /* likewise */
	VECTOR(uint32_t) sites; /* the trace's numbers, by shared index */
	struct map first_sites; /* by hash */
	VECTOR(char *) texts;
};

/* Zero but for the first two fields to begin with. */
struct catalog {
	struct ftr_shared *shared;
	struct trace_writer *writer;
	VECTOR(struct catalog_module) modules; /* by shared index */
	VECTOR(struct catalog_module *) sampled;
	VECTOR(struct trace_sampled_address) spots; /* by number */
	struct map function_numbers; /* by module number and address */
	struct map import_numbers; /* of functions that library calls name, by hash */
	VECTOR(struct catalog_code) functions; /* by number */
	VECTOR(uint32_t) any_site; /* by function number */
	VECTOR(uint8_t) styles; /* by site number */
	VECTOR(uint32_t) site_functions; /* likewise */
	struct map first_places; /* by host */
	struct map places; /* by hook address */
	struct map source_numbers; /* by hash of the path */
	struct catalog_named named;
	struct map resumptions; /* shared sites, by the start of a coroutine's resumed part */
	bool has_stubs; /* some call's return address has been changed */
	bool has_open_ends; /* some function's has not, though its hook has no exit */
};

void catalog_deinit(struct catalog *catalog);
/* Parts of that. */
void catalog_forget_named(struct catalog *catalog);
void catalog_close_modules(struct catalog *catalog);

/* The file at the place, known by the path; or NULL, as when it has another build id than one
 * given. */
struct binary *catalog_open_binary(const char *place, const char *path, const char *build_id);

/* The module with this shared index, opened; or a blank one. It never moves. */
struct catalog_module *catalog_module(struct catalog *catalog, uint32_t index);

/* Reads the symbols, once, unless the file has changed since it was opened. */
void catalog_load_symbols(struct catalog_module *module);
/* The same for spots, which must not change what sites become. */
void catalog_read_symbols(struct catalog_module *module);

/* For a file that a sampled process has mapped. Takes over the binary, which may be NULL. */
uint32_t catalog_add_sampled_module(struct catalog *catalog, const char *path, const char *build_id,
				    struct binary *binary);

/* By what that returned. It moves if the runtime tells of it. */
static inline struct catalog_module *catalog_sampled_module(const struct catalog *catalog,
							    uint32_t index)
{
	return catalog->sampled.items[index];
}

/* These write the record if it is new, and return its number. The code's start is the file's own.
 */
uint32_t catalog_module_number(struct catalog *catalog, struct catalog_module *module);
uint32_t catalog_sampled_function(struct catalog *catalog, struct catalog_module *module,
				  struct catalog_code code);
uint32_t catalog_add_spot(struct catalog *catalog, struct catalog_module *module,
			  const struct trace_sampled_address *spot);

/* Keeps what describing sites will need, since the file may change before they are reached. */
void catalog_learn_plan(struct catalog_module *module, const struct ftr_plan *plan);

/* The symbol of the function that begins at the address, or NULL. */
const char *catalog_function_at(struct catalog *catalog, ftr_address address);

/* Writes a site's record, and returns its number. */
uint32_t catalog_add_site(struct catalog *catalog, const struct trace_site *site);

/* A site_describer. */
void catalog_describe(void *catalog, uint32_t index, struct call_site *site);

/* Returns the trace's site, or 0 if the shared one is not a named one. The unit is its file. */
uint32_t catalog_describe_named(struct catalog *catalog, uint32_t index, struct catalog_code *code);

/* Writes the record if it is new. */
uint32_t catalog_source_number(struct catalog *catalog, const char *path);

/* Writes the source locations of the functions, calls and spots so far. */
void catalog_locate_functions(struct catalog *catalog);
