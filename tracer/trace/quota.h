/*
 * What a writer may still put in its file, for writer.c; writer.h has the rule, and what callers
 * may ask. The block or record in question is the one that the writer has just encoded.
 */
#pragma once

#include "trace/writer.h"

/* Each notes a refusal, after which no more of its kind is admitted. The time is in the file's
 * unit. */
bool room_admit_block(struct trace_writer *writer, enum block_type type, uint64_t thread,
		      uint64_t first_time, const byte_buffer *body);
bool room_admit_record(struct trace_writer *writer);

/* For a block that only ends calls, which may use the room that was kept for it. */
bool room_admits_closing(const struct trace_writer *writer);

/* Whether it is a process or a thread that came after trace_writer_seal. */
bool room_is_sealed_out(const struct trace_writer *writer, enum block_type type, uint64_t number);

/* Keep room for what the end will add: for a new record, and for a thread's open calls. */
void room_owe(struct trace_writer *writer, enum block_type type);
void room_keep_for_closing(struct trace_writer *writer, uint64_t old_depth, uint64_t depth);
