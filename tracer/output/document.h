/*
 * What a command prints: a heading, some tables and notes, in one format.
 *
 * In text, the heading has at most four short lines, so that the first screen shows the figures.
 * What does not fit there becomes the notes at the end. Other formats ignore all these lines.
 */
#pragma once

#include "output/json.h"
#include "output/output.h"

#define MAX_HEADING_LINES 4
#define HEADING_WIDTH 100

/* In the order of their claims to a place in the heading. */
enum line_rank {
	LINE_TITLE, /* it is always there */
	LINE_FACT, /* it changes what the figures mean, so the heading names its topic at least */
	LINE_USUAL, /* readers look for it in the heading */
	LINE_REMARK,
};

struct document_line {
	char *text; /* safe to print */
	const char *topic; /* of a fact */
	enum line_rank rank;
};

/* All but the format is zero to begin with. */
struct document {
	enum output_format format;
	struct json json;
	VECTOR(struct document_line) lines; /* that are still to be printed */
};

/* The document's JSON writer, or NULL in another format. */
static inline struct json *document_json(struct document *document)
{
	return document->format == FORMAT_JSON ? &document->json : NULL;
}

/* Adds a line, without its "#", to the heading or the notes. The topic must outlive the document.
 */
PRINTF_LIKE(4)
void document_add(struct document *document, enum line_rank rank, const char *topic,
		  const char *format, ...);

#define document_title(document, ...) document_add(document, LINE_TITLE, NULL, __VA_ARGS__)
#define document_fact(document, topic, ...) document_add(document, LINE_FACT, topic, __VA_ARGS__)
#define document_remark(document, ...) document_add(document, LINE_REMARK, NULL, __VA_ARGS__)

/* Returns how many lines it has printed. */
size_t document_print_heading(struct document *document);

/* In text, prints a line at once, and makes it safe. */
PRINTF_LIKE(2) void document_line(const struct document *document, const char *format, ...);

/* For a document whose lines have been read instead of printed. */
void document_discard(struct document *document);

/* Prints the notes, or closes the JSON. */
void document_end(struct document *document);
