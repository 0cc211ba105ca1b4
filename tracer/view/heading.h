/* What every view says of the trace as a whole, before its own figures. */
#pragma once

#include "output/table.h"
#include "view/caveats.h"

/*
 * Gives a document the selection's caveats, but for the kinds in `except`. Text gets its heading,
 * whose number of lines is returned. A JSON document begins here, with the members of json_heading.
 * CSV has no place for caveats, so they go to stderr.
 */
size_t document_heading(struct document *document, const struct selection *selection,
			unsigned except);

/* The members that describe the trace, from "command" to "overhead", and then "caveats". */
void json_heading(struct json *json, const struct selection *selection,
		  const struct overhead *overhead, const caveat_list *caveats);

/* For --relative-to, if it was given. */
void json_relative_to(struct json *json, const char *function, uint64_t time);

/* It is safe to print, and is cut to that many characters. The caller frees it. */
char *short_command(const struct trace *trace, size_t room);

/* The rest add lines for text alone, before the heading, since JSON has those facts as members. */
void add_command(struct document *document, const struct trace *trace);
void add_relative_to(struct document *document, const char *function, uint64_t time);
/* Says how several runs are combined. Samples alone give means. */
void add_medians(struct document *document, const struct selection *selection, size_t runs,
		 bool has_spreads);
void add_means(struct document *document, size_t runs);

/* Counts the rows or paths, if any, whose medians are 0 because most runs lack them. */
void add_rare(struct document *document, size_t count, const char *noun);

/* Explains WITHIN_ERROR_MARK. */
void add_error_legend(struct document *document);

/* For --srcline: gives the remedy, if the trace has no source lines at all. */
void add_lack_of_sources(struct document *document, const struct trace *trace);

/* Says whether a call of a coroutine is a whole one here, or one resumption. */
void add_coroutine_legend(struct document *document, bool are_whole);
