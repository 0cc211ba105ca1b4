/*
 * The walk over a file's blocks that fills a struct trace, for trace.c. It takes the records and
 * notes where the events lie; past damage, it looks for the next sound block. Nothing here warns.
 */
#pragma once

#include "trace/trace.h"

/* The file's header must have been read. Returns the offset of the first damage, or 0. */
uint64_t trace_load(struct trace *trace);
/* Also for a trace that was never loaded. */
void trace_unload(struct trace *trace);

/* Whether a file is surely a trace with no call or sample. It reads no further than the first. */
bool trace_is_empty(int fd);

/* Whether the last run's end is there. */
bool trace_has_ended(const struct trace *trace);

/* Reads a block's body into trace->body. False if it is cut short, or fails its checksum. */
bool trace_load_body(struct trace *trace, uint64_t offset, uint32_t size, uint32_t checksum);

/* For a trace that has been loaded, while nothing reads it. */
void trace_add_sites(struct trace *trace, const struct trace_site *sites, size_t count);
