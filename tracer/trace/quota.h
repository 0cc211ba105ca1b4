/*
 * What a writer may still put in its file, for writer.c; writer.h has the rule, and what callers
 * may ask. The block or record in question is the one that the writer has just encoded.
 */
#pragma once

#include "trace/writer.h"

/* After a refusal, no more of that kind is admitted. The time is in the file's unit. */
bool quota_admit_block(struct trace_writer *writer, enum block_type type, uint64_t thread,
		       uint64_t first_time, const byte_buffer *body);
bool quota_admit_record(struct trace_writer *writer);

/* For a block that only ends calls, which may use the bytes that were reserved for it. */
bool quota_admits_closing(const struct trace_writer *writer, const byte_buffer *body);

/* Whether it is a process or a thread that came after trace_writer_seal. */
bool quota_is_sealed_out(const struct trace_writer *writer, enum block_type type, uint64_t number);

/* These reserve bytes for what the end will add: for a new record, and for open calls. */
void quota_reserve_for_record(struct trace_writer *writer, enum block_type type);
void quota_reserve_for_closing(struct trace_writer *writer, uint64_t old_depth, uint64_t depth);
