/*
 * Synthetic frames are calls that have a name but no machine frame, such as an interpreter's.
 * libmcount.so records them when it is told to. The recorder interleaves them with the thread's
 * machine calls, each under the innermost machine call that outlives it.
 *
 * These functions are safe in any thread, leave errno alone, and do nothing without a recorder.
 * Both sides come from one build, so this is not a stable interface.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* With none of the first three, a frame is a Python function or an import. */
enum ftr_synthetic_trait {
	FTR_SYNTHETIC_REGION = 1 << 0, /* of <ftr.h> */
	FTR_SYNTHETIC_BUILTIN = 1 << 1, /* a function of Python's in C, or a garbage collection */
	FTR_SYNTHETIC_CALL = 1 << 2, /* only in a site that ftr_synthetic_call_site has made */
	FTR_SYNTHETIC_LIBRARY = 1 << 3, /* of the standard library, or of an installed package */
	FTR_SYNTHETIC_COROUTINE = 1 << 4,
};

/* Longer texts are cut short. */
#define FTR_MAX_SYNTHETIC_TEXT 4095

struct ftr_synthetic_function {
	const char *name;
	const char *file, *module; /* either may be NULL */
	uint32_t line; /* or 0 */
	uint32_t traits;
	uint64_t fingerprint; /* tells apart those that are alike in all else */
};

/* What the user's rules ask for at a function's calls. */
enum ftr_synthetic_action {
	FTR_SYNTHETIC_TRIGGERS = 0x0e, /* as in enum ftr_action_flag */
	FTR_SYNTHETIC_ARGUMENTS = 1 << 4,
	FTR_SYNTHETIC_RESULT = 1 << 5,
};

/* How an entry or exit differs from a plain one. In an event, these lie above the site. */
enum ftr_synthetic_manner {
	FTR_SYNTHETIC_EXIT = 1 << 24,
	FTR_SYNTHETIC_SWITCH = 1 << 25, /* the thread goes to or from the frame's stack */
	FTR_SYNTHETIC_AWAIT = 1 << 26, /* a coroutine is resumed or suspended */
	FTR_SYNTHETIC_LATE = 1 << 27, /* an exit whose true time is not known */
	FTR_SYNTHETIC_SCRIPT = 1 << 28, /* an entry that ends the interpreter's start-up */
};

#define FTR_SYNTHETIC_SITE_BITS (FTR_SYNTHETIC_EXIT - 1U)

/* These identify living coroutines. Either number may be used again once its coroutine has ended.
 */
struct ftr_synthetic_coroutine {
	uint64_t own; /* 0 if the frame is no coroutine's */
	uint64_t outermost; /* of the running ones that await it; or else its own */
};

#define FTR_MAX_SYNTHETIC_VALUES 32768

/* In a chunk, the coroutine and then the values are the event's captured bytes. */
struct ftr_synthetic_event {
	uint32_t site;
	uint32_t manner;
	uint32_t actions; /* the triggers among them fire at an entry */
	struct ftr_synthetic_coroutine coroutine;
	const char *values; /* as they are shown, and each terminated; none is empty */
	uint32_t values_size;
};

/* What the recorder wants of an interpreter. */
struct ftr_synthetic_options {
	uint16_t string_limit;
	uint8_t has_actions; /* some function may have */
	uint8_t omits_builtins;
};

#pragma GCC visibility push(default)

/* Whether calls are being recorded. */
bool ftr_synthetic_active(void);

/*
 * The watcher is given an address in each file that is loaded from now on, before that file's
 * constructors run. There is one watcher.
 */
void ftr_synthetic_watch_loads(void (*watcher)(const void *address));

/*
 * The watcher is called once, when the session is over or its recorder has died. That may be in any
 * thread, even while the others are stopped.
 */
void ftr_synthetic_watch_end(void (*watcher)(void));

/* What the file at the address exports under the name, even if only locally; or NULL. */
void *ftr_synthetic_find(const void *address, const char *name);

struct ftr_synthetic_options ftr_synthetic_options(void);

/*
 * Returns the function's site, or 0 if there is no room or no recorder. Equal arguments give an
 * equal site in all processes and runs, so a site stays valid after a fork. This hashes the texts,
 * so the caller should cache the result. Its time is not counted as the tracer's overhead.
 */
uint32_t ftr_synthetic_site(const struct ftr_synthetic_function *function);

/*
 * Given the sites of two functions, the site for calls of one from a line of the other. If that
 * cannot be made, it is the callee's own.
 */
uint32_t ftr_synthetic_call_site(uint32_t callee, uint32_t caller, uint32_t line);

/* The enum ftr_synthetic_action bits of a function's site. This may wait for the recorder. */
uint32_t ftr_synthetic_actions(uint32_t site);

/*
 * Entering site 0 counts a lost call, and leaving site 0 does nothing. Leaving ends the thread's
 * innermost open frame of the site, and by inference the synthetic frames within it. If no such
 * frame is open, the trace shows the end of a call that began elsewhere, which does not count as a
 * call.
 */
void ftr_synthetic_enter(uint32_t site);
void ftr_synthetic_leave(uint32_t site);

/* Either of those two, with all that an event can have. */
void ftr_synthetic_record(const struct ftr_synthetic_event *event);

/*
 * While a thread is muted its hooks record nothing, so that the caller's own use of traced code
 * stays out of the trace. No call may span the start or the end of muting. A traced signal handler
 * ends the muting early.
 */
void ftr_synthetic_mute(bool muted);

/* The recorder prints each different text once, and stores it in the trace. */
void ftr_synthetic_warn(const char *text);

/* Names a thread of this process in the trace, and not in the kernel. */
void ftr_synthetic_name_thread(int32_t tid, const char *name);

/*
 * Counts the thread's time since a reading of this clock as the tracer's overhead. The thread
 * should be muted meanwhile.
 */
uint64_t ftr_synthetic_clock(void);
void ftr_synthetic_add_overhead(uint64_t start);

/*
 * The runtime measures what entering and leaving cost. This adds the ticks that the caller itself
 * spends on that many calls, of built-ins or of the others: in all, and between entering and
 * leaving. It should be called before the first site is made.
 */
void ftr_synthetic_add_cost(bool of_builtins, uint32_t whole, uint32_t inside, uint32_t calls);

#pragma GCC visibility pop
