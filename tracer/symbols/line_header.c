#include "symbols/line_header.h"

#include <dwarf.h>

#include "base/path.h"
#include "symbols/debug_info.h"

struct parser {
	const struct line_sections *sections;
	struct cursor bytes;
	unsigned offset_size;
};

struct line_sections line_sections_of(Dwarf *dwarf)
{
	return (struct line_sections){
		.lines = debug_info_section(dwarf, "debug_line"),
		.strings = debug_info_section(dwarf, "debug_str"),
		.line_strings = debug_info_section(dwarf, "debug_line_str"),
	};
}

static const char *string_at(struct cursor section, uint64_t offset)
{
	take_part(&section, offset);
	return take_string(&section);
}

static void take_value(struct parser *parser, uint64_t form, const char **text, uint64_t *number)
{
	struct cursor *bytes = &parser->bytes;

	switch (form) {
	case DW_FORM_string:
		*text = take_string(bytes);
		break;
	case DW_FORM_line_strp:
		*text = string_at(parser->sections->line_strings,
				  take_fixed(bytes, parser->offset_size));
		break;
	case DW_FORM_strp:
		*text = string_at(parser->sections->strings,
				  take_fixed(bytes, parser->offset_size));
		break;
	case DW_FORM_udata:
		*number = take_varint(bytes);
		break;
	case DW_FORM_data1:
		*number = take_fixed(bytes, 1);
		break;
	case DW_FORM_data2:
		*number = take_fixed(bytes, 2);
		break;
	case DW_FORM_data4:
		*number = take_fixed(bytes, 4);
		break;
	case DW_FORM_data8:
		*number = take_fixed(bytes, 8);
		break;
	case DW_FORM_data16:
		take_part(bytes, 16);
		break;
	case DW_FORM_block:
		take_counted(bytes);
		break;
	default:
		bytes->overrun = true;
	}
}

/* DWARF 5 describes the columns of a table, and then gives its rows. */
static void take_described_table(struct parser *parser, line_table *table)
{
	uint8_t columns = take_byte(&parser->bytes);
	struct cursor description = parser->bytes;

	for (int i = 0; i < 2 * columns; i++)
		take_varint(&parser->bytes);
	for (uint64_t rows = take_varint(&parser->bytes); rows && columns && !parser->bytes.overrun;
	     rows--) {
		struct cursor column = description;
		struct line_file file = { .name = "" };

		for (int i = 0; i < columns; i++) {
			uint64_t content = take_varint(&column), number = 0;
			const char *text = "";

			take_value(parser, take_varint(&column), &text, &number);
			if (content == DW_LNCT_path)
				file.name = text;
			else if (content == DW_LNCT_directory_index)
				file.directory = number;
		}
		vector_push(table, file);
	}
}

/* Before DWARF 5, entry 0 of both tables is implied. */
static void take_old_tables(struct cursor *bytes, struct line_header *header,
			    const char *unit_directory)
{
	struct line_file entry = { .name = unit_directory ?: "" };

	do
		vector_push(&header->directories, entry);
	while (*(entry.name = take_string(bytes)));
	vector_push(&header->files, entry);
	while (*(entry.name = take_string(bytes))) {
		entry.directory = take_varint(bytes);
		take_varint(bytes); /* modification time */
		take_varint(bytes); /* size */
		vector_push(&header->files, entry);
	}
}

bool line_header_init(struct line_header *header, const struct line_sections *sections,
		      uint64_t offset, const char *unit_directory)
{
	struct parser parser = { .sections = sections, .offset_size = 4 };
	struct cursor section = sections->lines;

	*header = (struct line_header){ 0 };
	take_part(&section, offset);

	uint64_t length = take_fixed(&section, 4);

	if (length == DWARF3_LENGTH_64_BIT) {
		parser.offset_size = 8;
		length = take_fixed(&section, 8);
	}
	header->program = take_part(&section, length);

	uint64_t version = take_fixed(&header->program, 2);

	if (version < 2 || version > 5)
		return false;
	take_part(&header->program, version >= 5 ? 2 : 0); /* address and segment sizes */
	parser.bytes =
		take_part(&header->program, take_fixed(&header->program, parser.offset_size));
	header->instruction_size = take_byte(&parser.bytes);
	take_part(&parser.bytes, version >= 4); /* operations per instruction */
	header->starts_statement = take_byte(&parser.bytes);
	header->line_base = (int8_t)take_byte(&parser.bytes);
	header->line_range = take_byte(&parser.bytes);
	header->range_reciprocal = (1U << RECIPROCAL_BITS) / (header->line_range ?: 1) + 1;
	header->opcode_base = take_byte(&parser.bytes);
	header->operand_counts = take_part(&parser.bytes, (uint64_t)header->opcode_base - 1).at;
	if (version >= 5) {
		take_described_table(&parser, &header->directories);
		take_described_table(&parser, &header->files);
	} else {
		take_old_tables(&parser.bytes, header, unit_directory);
	}
	return !parser.bytes.overrun && header->line_range;
}

void line_header_deinit(struct line_header *header)
{
	vector_each(file, &header->files)
		free(file->path);
	vector_deinit(&header->files);
	vector_deinit(&header->directories);
}

const char *line_header_path(struct line_header *header, uint64_t index)
{
	if (index >= header->files.count)
		return NULL;

	struct line_file *file = &header->files.items[index];

	if (file->path || !*file->name || file->directory >= header->directories.count)
		return file->path;

	const struct line_file *directories = header->directories.items;

	file->path = path_join((const char *[]){
		directories[0].name, file->directory ? directories[file->directory].name : "",
		file->name, NULL });
	return file->path;
}
