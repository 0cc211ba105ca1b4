/*
 * Appends blocks to a trace file. After a failed write it keeps the file valid, counts the calls
 * that it drops, and still has room for the final record. Workers may put events side
 * by side; all else needs their lock or an exclusion.
 *
 * The file never passes its limit. The quota for blocks is the limit, less a reserve for the
 * records that end the trace, less a margin for the events that other threads have buffered.
 */
#pragma once

#include "base/map.h"
#include "trace/compressor.h"
#include "trace/records.h"

struct block_ring;
struct memory_table;

struct trace_writer {
	int fd; /* not owned */
	struct memory_table *records; /* by type, if there is no file */
	struct block_ring *ring; /* takes the blocks if there is no file; the caller sets it */
	int error; /* errno of the first failure, or 0 */
	bool was_overwritten; /* the failure is that another process has written to the file */
	uint64_t size, file_size; /* the file is longer by the bytes that are claimed for its end */
	uint64_t calls_written, calls_dropped;
	bool is_warming_up; /* the caller's to set before the first run: only names are written */

	uint64_t limit; /* of the size */
	uint64_t reserved; /* an estimate of the records that the end will add */
	uint64_t whole_until; /* nanoseconds: where the earliest refused block began */
	_Atomic bool is_full; /* the margin has been reached, so the caller should stop */
	bool uses_margin; /* the caller lets blocks go into the margin */
	bool lacks_records; /* a record did not fit, so only the end is still written */
	bool is_sealed; /* later processes and threads are left out */
	uint32_t sealed_processes, sealed_threads;
	uint32_t last_admitted[BLOCK_TABLES]; /* the highest number of a record that fitted */
	uint64_t closing_bytes; /* for ending the calls that the written blocks leave open */
	struct map refused; /* the threads and types of the blocks that did not fit */

	uint32_t last_number[BLOCK_TABLES];
	byte_buffer pending[BLOCK_TABLES];
	byte_buffer head, body;
	VECTOR(struct compressor *) idle_compressors;
};

void trace_writer_init(struct trace_writer *writer, int fd);
/* With no file: it keeps the latest form of each record, for trace_save. */
void trace_writer_init_in_memory(struct trace_writer *writer);
void trace_writer_deinit(struct trace_writer *writer);

/* Returns the new record's number. It reaches the file before any later events do. */
uint32_t trace_writer_add(struct trace_writer *writer, enum block_type type, const void *record);
void trace_writer_replace(struct trace_writer *writer, enum block_type type, uint32_t number,
			  const void *record);
/* Replaces the record with that number; or, if the number is 0, adds one and sets the number. */
void trace_writer_put(struct trace_writer *writer, enum block_type type, uint32_t *number,
		      const void *record);
void trace_writer_flush(struct trace_writer *writer);

/* Copies a block's head and body from another writer. */
void trace_writer_put_block(struct trace_writer *writer, enum block_type type,
			    const byte_buffer *head, const byte_buffer *body);

/* Forgets the processes, threads and costs that were left out, so that numbers begin again. */
void trace_writer_end_warm_up(struct trace_writer *writer);

void trace_writer_put_events(struct trace_writer *writer, const struct event_summary *summary,
			     const struct event_columns *columns);

void trace_writer_put_sideband(struct trace_writer *writer, enum block_type type,
			       const struct sideband_summary *summary, const byte_buffer *body);

/* How many more bytes of blocks fit before the margin. */
uint64_t trace_writer_quota(const struct trace_writer *writer);

/* A limit that leaves no room to end the trace in is raised, but never above the last. */
void trace_writer_set_limit(struct trace_writer *writer, uint64_t limit);

/* Whether a block of the thread's events did not fit. All its later blocks are refused too. */
bool trace_writer_has_refused(const struct trace_writer *writer, uint32_t thread);

/* Leaves out the processes and threads that are added from now on. */
void trace_writer_seal(struct trace_writer *writer);

/* One note of a few hundred bytes and one gap always have room. Only the end may follow. */
void trace_writer_add_last(struct trace_writer *writer, enum block_type type, const void *record);

/* Completes end with what the writer dropped, and writes it. Without one, it is incomplete. */
void trace_writer_finish(struct trace_writer *writer, struct trace_end *end);

struct trace_saving {
	/* Follows the other records. It writes the processes, threads and cost samples as well. */
	void (*put_blocks)(struct trace_writer *file, void *context);
	void *context;
	struct trace_end *end; /* written last, so put_blocks may change it */
	uint64_t size, calls; /* of the file, once it is saved */
};

/* Writes a whole trace from a writer in memory to an empty file. Returns 0 or an errno. */
int trace_save(const struct trace_writer *memory, struct trace_saving *saving, int fd);
