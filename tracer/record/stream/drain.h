/* Moves what the runtime has posted into the trace. */
#pragma once

#include "record/recording.h"

/* A stream for the thread that the header describes, which lasts until the thread is gone. */
struct stream *drain_begin_stream(struct recording *recording, struct process *process,
				  const struct ftr_chunk *first);

/* Takes notices and new streams in order, and the kernel's records. True if those come fast. */
bool drain_news(struct recording *recording);

/* Gives each stream with closed chunks a turn, and serves waiting threads. False if idle. */
bool drain_round(struct recording *recording);

/* Ends the streams of threads that are gone. */
void drain_dead_threads(struct recording *recording);

/* Writes out even the unfinished chunks, so that the file is never far behind. */
void drain_everything(struct recording *recording);

/* Ends every stream. After the last run, runtimes stop; after others, chunks are recycled. */
void drain_finish(struct recording *recording, bool all_gone, bool is_last);
