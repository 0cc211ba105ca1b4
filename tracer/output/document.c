#include "output/document.h"

#include "base/text.h"

#define LEAD "# "

void document_add(struct document *document, enum line_rank rank, const char *topic,
		  const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	if (document->format == FORMAT_TEXT)
		vector_push(&document->lines,
			    (struct document_line){ text_printable(text), topic, rank });
}

static bool is_short(const char *text)
{
	return strlen(LEAD) + text_length(text) <= HEADING_WIDTH;
}

static size_t count_lines(const struct document *document, enum line_rank rank, bool only_short)
{
	size_t count = 0;

	vector_each(line, &document->lines)
		count += line->rank == rank && (!only_short || is_short(line->text));
	return count;
}

/* One line for all the facts. It gives them whole if it can, and then they need no notes. */
static char *sum_up_facts(struct document *document)
{
	AUTO_FREE char *topics = NULL;
	char *whole = NULL;

	vector_each(line, &document->lines) {
		if (line->rank != LINE_FACT)
			continue;
		text_append(&whole, "%s%s", whole ? "  |  " : "", line->text);
		if (!topics || !strstr(topics, line->topic))
			text_append(&topics, "%s%s", topics ? ", " : "", line->topic);
	}
	if (!is_short(whole)) {
		free(whole);
		return text_format("See the end for: %s.", topics);
	}
	vector_each(line, &document->lines)
		if (line->rank == LINE_FACT)
			*line->text = '\0';
	return whole;
}

/* Makes titles of the short lines of that rank, as far as there is room. Returns the room left. */
static size_t promote(struct document *document, enum line_rank rank, size_t room)
{
	vector_each(line, &document->lines) {
		if (room && line->rank == rank && is_short(line->text)) {
			line->rank = LINE_TITLE;
			room--;
		}
	}
	return room;
}

/* Prints the titles, or all lines, and forgets them. */
static size_t print_lines(struct document *document, bool only_titles)
{
	size_t kept = 0, printed = 0;

	vector_each(line, &document->lines) {
		if (only_titles && line->rank != LINE_TITLE && *line->text) {
			document->lines.items[kept++] = *line;
			continue;
		}
		if (*line->text)
			out_format(LEAD "%s\n", line->text);
		printed += *line->text != '\0';
		free(line->text);
	}
	document->lines.count = kept;
	return printed;
}

size_t document_print_heading(struct document *document)
{
	const size_t facts = count_lines(document, LINE_FACT, false);
	size_t room = MAX_HEADING_LINES - count_lines(document, LINE_TITLE, false);
	AUTO_FREE char *summary = NULL;

	if (facts && (facts > count_lines(document, LINE_FACT, true) ||
		      facts + count_lines(document, LINE_USUAL, true) > room)) {
		summary = sum_up_facts(document);
		room--;
	} else {
		room = promote(document, LINE_FACT, room);
	}
	promote(document, LINE_REMARK, promote(document, LINE_USUAL, room));

	const size_t printed = print_lines(document, true);

	if (summary)
		out_format(LEAD "%s\n", summary);
	return printed + !!summary;
}

void document_line(const struct document *document, const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	if (document->format == FORMAT_TEXT)
		out_line("%s", text);
}

void document_discard(struct document *document)
{
	vector_each(line, &document->lines)
		free(line->text);
	vector_deinit(&document->lines);
}

void document_end(struct document *document)
{
	print_lines(document, false);
	document_discard(document);
	json_close(document_json(document), '}');
}
