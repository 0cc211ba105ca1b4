/* What every view says of the trace as a whole, before its own figures. */
#pragma once

#include "output/table.h"
#include "view/caveats.h"

/*
 * Gives a document the selection's caveats, but for the kinds in `except`. Text gets "#" lines. A
 * JSON document begins here, with the members of json_heading. CSV has no place for caveats, so
 * they go to stderr.
 */
void document_heading(struct document *document, const struct selection *selection,
		      unsigned except);
void document_end(struct document *document);

/* The members that describe the trace, from "command" to "overhead", and then "caveats". */
void json_heading(struct json *json, const struct selection *selection,
		  const struct overhead *overhead, const caveat_list *caveats);

/* For --relative-to, if it was given: the member "relative_to", or with no writer a "#" line. */
void print_relative_to(struct json *json, const char *function, uint64_t time);

/* The rest are "#" lines for text alone, since JSON has the same facts as members. */
void print_command(const struct trace *trace);

/* Counts the rows or paths, if any, whose medians are 0 because most runs lack them. */
void print_rare(size_t count, const char *noun);

/* Explains WITHIN_ERROR_MARK. */
void print_error_legend(void);

/* For --srcline: gives the remedy, if the trace has no source lines at all. */
void print_lack_of_sources(const struct trace *trace);

/* Says whether a call of a coroutine is a whole one here, or one resumption. */
void print_coroutine_legend(bool are_whole);
