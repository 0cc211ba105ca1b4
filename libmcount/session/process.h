/* This process's identity in the trace, and its notices to the recorder. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include <ftr/protocol.h>

#pragma GCC visibility push(hidden)

/* The kernel wipes this page in a forked child, however the fork was made. */
struct process_page {
	_Alignas(FTR_LARGEST_PAGE) uint32_t id; /* 0 until announced */
	int32_t sandbox_holds; /* see process_hold_sandbox */
	/* The large chunks whose pages are mapped, which a child does not inherit. */
	bool populated[FTR_LARGE_CHUNKS];
	/*
	 * The blocks of counts that its threads have, by number plus one. Fast paths reach a block
	 * only through here, so a child does not count in its parent's.
	 */
	struct ftr_count *count_blocks[1 + FTR_COUNT_BLOCKS];
};

extern struct process_page process_page;

/*
 * With this bit set, the page's id equals no thread's fast_path_id, so all hooks take their slow
 * paths.
 */
#define PROCESS_CLOSED 0x40000000U

static inline uint32_t process_id(void)
{
	return __atomic_load_n(&process_page.id, __ATOMIC_RELAXED) & ~PROCESS_CLOSED;
}

/* Returns the process's id, and tells the recorder of the process if it is new. */
uint32_t process_announce(void);

/*
 * On a system that does not wipe the page, this notices a fork that ran no handlers, and warns of
 * it.
 */
void process_check_for_fork(void);

/* Sends the hooks of all threads down their slow paths, which must find the session inactive. */
void process_close_fast_paths(void);
void process_reopen_fast_paths(void);

/*
 * Makes a thread that is about to install a seccomp filter and stop tracing wait for the release,
 * for a second at most. Otherwise the filter might leave the calling thread unable to unblock its
 * signals. Returns false if tracing has already stopped.
 */
bool process_hold_sandbox(void);
void process_release_sandbox(void);

/*
 * These come at the end of a session, and before any other process has joined the next. A thread
 * keeps the id of its process, and learns by a new one that its stream is gone.
 */
void process_reset(void);
void process_skip_used_ids(void);

/* As in struct ftr_chunk. It is 0 unless this process's pids mean nothing to the recorder. */
uint32_t process_foreign_pids(void);

/* The inode of its PID namespace, if that is known not to be the recorder's; else 0. */
uint64_t process_foreign_namespace(void);

struct notice {
	enum ftr_notice_kind kind;
	int32_t id;
	uint32_t value;
	const char *const *words; /* NULL, or a NULL-terminated list that becomes the text */
	const struct ftr_span *span; /* NULL, or the text instead */
};

/* Does nothing if the session is not active. */
void process_notify(const struct notice *notice);

static inline void process_notify_text(enum ftr_notice_kind kind, int32_t id, const char *text)
{
	process_notify(&(struct notice){
		.kind = kind, .id = id, .words = (const char *[]){ text, NULL } });
}

/*
 * Tells the recorder that the process is exiting normally, and waits until its files' symbols have
 * been read.
 */
void process_notify_exit(void);

#pragma GCC visibility pop
