/* The header of one unit's line program, in DWARF 2 to 5. */
#pragma once

#include <elfutils/libdw.h>

#include "base/bytes.h"

#define RECIPROCAL_BITS 16

struct line_sections {
	struct cursor lines, strings, line_strings;
};

struct line_sections line_sections_of(Dwarf *dwarf);

struct line_file {
	const char *name;
	uint64_t directory;
	char *path; /* made on demand */
};

typedef VECTOR(struct line_file) line_table;

struct line_header {
	struct cursor program;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
	uint8_t instruction_size;
	bool starts_statement;
	int8_t line_base;
	uint8_t line_range;
	/* Multiplying by this divides a byte by line_range exactly, and faster than a division. */
	uint32_t range_reciprocal;
	uint8_t opcode_base;
	line_table directories, files;
};

/*
 * Returns false if the header is malformed. It needs line_header_deinit either way. unit_directory
 * may be NULL.
 */
bool line_header_init(struct line_header *header, const struct line_sections *sections,
		      uint64_t offset, const char *unit_directory);
void line_header_deinit(struct line_header *header);

/* The file's path without "." and ".." parts, or NULL. Valid until line_header_deinit. */
const char *line_header_path(struct line_header *header, uint64_t file);
