/*
 * What a trace holds besides events: numbered records, in one table for each type. Numbers start at
 * 1, and 0 means none or unknown. Times are nanoseconds since the recording began, unless said
 * otherwise, so the runs of one trace follow each other in time.
 */
#pragma once

#include "trace/format.h"

struct number_list {
	uint64_t *items;
	size_t count;
};

/* Whether a run's context switches were recorded. */
enum waits_state {
	WAITS_UNKNOWN,
	WAITS_RECORDED,
	WAITS_OFF,
	WAITS_REFUSED,
	WAITS_STATES
};

enum snapshot_reason {
	SNAPSHOT_NONE, /* the trace is no snapshot */
	SNAPSHOT_EXIT,
	SNAPSHOT_CRASH,
	SNAPSHOT_TRIGGER,
	SNAPSHOT_REQUEST,
	SNAPSHOT_REASONS
};

/* Why a flight recorder saved this trace, and what the ring held then. */
struct trace_snapshot {
	uint64_t reason;
	char *cause; /* completes "taken ..." */
	uint64_t ring_size;
	/* Every thread is complete between these times. from is 0 if nothing was overwritten. */
	uint64_t from, until;
	uint64_t overwritten; /* how many calls */
	/* These describe a trigger's call, which ended at until. */
	char *function;
	uint64_t tid, call_start;
	uint64_t lacks_call_start;
};

struct trace_run {
	char *version; /* of ftr */
	char **command;
	char *directory;
	char *host;
	char *kernel;
	char *architecture;
	char *cpu;
	uint64_t cpus;
	uint64_t memory; /* bytes */
	char *clock;
	uint64_t wall_start; /* CLOCK_REALTIME */
	uint64_t monotonic_start; /* CLOCK_MONOTONIC */
	char **filters; /* the options that chose what to keep */
	uint64_t start; /* the run's start; the two clocks above are for time 0, in every run */
	uint64_t waits;
	char *waits_remark; /* why waits were refused, or what limited them */
	uint64_t warmups; /* runs before the first, which are not in the trace */
	char *pinned; /* the list of CPUs that the program was pinned to */
	struct trace_snapshot snapshot;
	uint64_t is_origin; /* if the trace has gaps or is a snapshot, elapsed times count from 0 */
};

#define RUNTIME "libmcount.so" /* the runtime's own module */
#define PYTHON_RUNTIME "libftr-python.so" /* the second runtime, for --python */
#define KERNEL_MODULE "[kernel]"
#define SYSCALL_PREFIX "sys_" /* so that a system call and its wrapper have different names */
#define REGION_MODULE "[regions]" /* holds the regions of <ftr.h>, and is no file */
#define PYTHON_MODULE "[python]" /* holds Python's functions and imports, and is no file */

#define FORKED_CHILD_NAME "<forked child>" /* stands for the Python calls that a child inherits */

/* Whether the file is either of the two runtimes. */
bool is_tracer_library(const char *path);

struct trace_module {
	char *path;
	char *build_id; /* hexadecimal */
};

struct trace_function {
	uint64_t module;
	uint64_t address; /* as in the ELF file */
	uint64_t size;
	char *name; /* as in the symbol table; empty if there is none */
	char *unit; /* the source file that the symbol table gives for a static function */
	char **aliases; /* its other symbols, and those of the ifuncs that may choose it */
	/*
	 * How many of the aliases, from the first, may be functions that the linker folded into
	 * this one.
	 */
	uint64_t peers;
	/* Of a Python function, whose address counts the earlier ones of its name and line. */
	char *python_module;
};

enum site_flag {
	SITE_TAIL = 1 << 0,
	SITE_INLINED = 1 << 1,
	SITE_SIGNAL = 1 << 2,
	SITE_OPEN_ENDED = 1 << 3, /* a call that lasts until the next traced event */
	/* Its calls read no clock, so each entry and exit has the time of the event before it. */
	SITE_UNTIMED = 1 << 4,
	SITE_COUNTED =
		1 << 5, /* it is in no event, but in the threads' counts, and has no caller */
	SITE_OFF = 1 << 6, /* it was counted and then turned off, so its counts are lower bounds */
	SITE_OF_LIBRARY =
		1 << 7, /* Python's library, an installed package, or an import by either */
	SITE_COROUTINE = 1 << 8, /* its entries have an ANNOTATION_COROUTINE */
};

enum hook_style {
	HOOK_CYG = 1,
	HOOK_MCOUNT,
	HOOK_FENTRY,
	HOOK_PATCH,
	HOOK_LIBRARY, /* the hook's address is that of a GOT slot in the caller's file */
	HOOK_PYTHON, /* the interpreter's profiling: a Python function, or an import */
	HOOK_SYSCALL,
	HOOK_REGION, /* of <ftr.h> */
	HOOK_UNTIMED, /* only in costs: the __cyg hooks at a site that is SITE_UNTIMED */
	HOOK_INTERRUPT, /* only in costs: no hook, but the taking of one sample */
	HOOK_COUNTED, /* only in costs: one hook of a counted call */
	HOOK_COUNTED_PATCH, /* only in costs: a patch that counts without a hook */
	HOOK_BUILTIN, /* as HOOK_PYTHON: a function in C, or a garbage collection */
	HOOK_STYLES
};

static inline bool is_python_style(uint64_t style)
{
	return style == HOOK_PYTHON || style == HOOK_BUILTIN;
}

/* One way into a function: through one hook, from one caller. */
struct trace_site {
	uint64_t function;
	uint64_t style;
	uint64_t flags;
	uint64_t hook_module, hook_address;
	uint64_t caller_module, caller_address;
	/* These are never in a file. A reader's copy of a site may have the line of another. */
	uint64_t original, located_at;
};

struct trace_source {
	char *path;
};

struct trace_location {
	uint64_t function;
	uint64_t source;
	uint64_t line;
};

/* The line that a site's calls are made from. */
struct trace_call_line {
	uint64_t site;
	uint64_t source;
	uint64_t line;
};

/* What a function's values are, in their order: first those of its entry, then those of its exit.
 */
struct trace_value_names {
	uint64_t function;
	char **names; /* as in specs, without a format; see recorded_value.h */
};

enum counter_flag {
	COUNTER_IS_TIME = 1 << 0, /* its weights are nanoseconds on the CPU */
	COUNTER_HAS_KERNEL = 1 << 1, /* it was sampled in the kernel too */
	COUNTER_IS_FAULTS = 1 << 2, /* each sample is one page fault, and none is left out */
	COUNTER_ONLY_APPORTIONS = 1 << 3, /* nobody asked for its samples, so they add no rows */
	COUNTER_IS_BLOCKED = 1 << 4, /* its weights are nanoseconds spent blocked */
};

/* Something that was sampled, such as the CPU's clock. All runs share the counters. */
struct trace_counter {
	char *name; /* as --sample-event takes it */
	uint64_t flags;
	uint64_t hz; /* samples a second; 0 if every occurrence was taken */
};

enum address_flag {
	ADDRESS_IN_TRACER = 1 << 0, /* in the runtime, or in code that it made */
	ADDRESS_IN_KERNEL = 1 << 1,
	ADDRESS_IS_CUT = 1 << 2, /* it stands for the callers that could not be found */
};

/* An instruction that a sample found running, or with no address, one of its callers. */
struct trace_sampled_address {
	uint64_t function; /* the machine function that holds it, which gives the module */
	uint64_t address; /* as in the ELF file */
	uint64_t flags;
	uint64_t source, line; /* by the line table, so within inlined code if there is any */
	uint64_t caller; /* an earlier sampled address; 0 if it is the outermost, or has no stack */
};

enum ending {
	ENDING_UNKNOWN, /* the process had not ended when this was written */
	ENDING_EXIT,
	ENDING_EXEC,
	ENDING_SIGNAL,
	ENDING_ABRUPT, /* by neither exit nor exec, and only its parent was told how */
	ENDING_DETACHED, /* of a run that only watched a process, or was told to finish */
	ENDINGS
};

/* One program image in one pid. */
struct trace_process {
	uint64_t run;
	uint64_t pid, parent_pid;
	uint64_t module;
	char **command;
	uint64_t start, end;
	uint64_t ending;
	uint64_t signal;
	/*
	 * These are set only in a merged trace. Each recording in that trace is a part, with its
	 * own costs and cost samples.
	 */
	uint64_t part;
	char *host;
	char *origin; /* the path of the trace that it came from */
	/* The original pid. The pid above is a substitute if an earlier part has this one. */
	uint64_t recorded_pid;
	uint64_t cost_samples_after,
		/*
		 * The part's cost samples are those whose numbers lie strictly between these two.
		 */
		cost_samples_end;
};

/* SIGTERM is how a program, or a pool, ends its workers. So for a child this is no crash. */
bool process_was_terminated(const struct trace_process *process);

#define LAST_STACK_FRAMES 64

struct trace_thread {
	uint64_t process;
	uint64_t tid;
	char *name;
	uint64_t start;
	uint64_t open_calls; /* how many there were when the thread ended */
	struct number_list last_stack; /* the innermost open calls, as sites, innermost first */
	uint64_t tracer_time; /* an estimate of the tracer's overhead, pauses included */
	char **earlier_names; /* in order */
	struct number_list renamed_at; /* when each of the earlier names ended */
	struct number_list counts; /* pairs of a SITE_COUNTED site and its calls */
	uint64_t script_start; /* the calls that began before this are Python's start-up; or 0 */
};

/*
 * These replace a thread's counts, which are allocated, by a copy of others; or add others to them.
 */
void counts_set(struct number_list *counts, struct number_list others);
void counts_add(struct number_list *counts, struct number_list others);

/* What tracing a call cost in one run, in picoseconds. */
struct trace_cost {
	uint64_t run;
	uint64_t style;
	uint64_t whole;
	uint64_t inside; /* the part that lies between the call's own two timestamps */
	uint64_t deviation; /* of whole, among the samples */
	uint64_t samples;
	uint64_t part; /* as in struct trace_process */
};

/* What a call cost from this time until the next record. A CPU's speed changes with its load. */
struct trace_cost_sample {
	uint64_t time;
	uint64_t style;
	uint64_t whole; /* picoseconds */
};

/* Something that the recorder warned of. */
struct trace_note {
	char *text;
};

enum gap_cause {
	GAP_UNKNOWN,
	GAP_OFF, /* tracing was off; the other causes ended the recording early */
	GAP_MAX_SIZE,
	GAP_DISK,
	GAP_CONTROL,
	GAP_TRIGGER,
	GAP_CAUSES
};

/* Time in which the program ran, and its calls were not recorded. */
struct trace_gap {
	uint64_t cause;
	uint64_t start, end; /* an end of 0 is the trace's end */
	uint64_t joined,
		/*
		 * If this gap stands for several gaps within it: their number, and their total
		 * time.
		 */
		joined_time;
	char *origin; /* as in struct trace_process */
};

enum loss {
	LOSS_NO_BUFFER,
	LOSS_NO_SITE,
	LOSS_OVERWRITTEN,
	LOSS_NOT_WRITTEN,
	LOSSES
};

/* This is written last, with its run's number. A trace that lacks it is incomplete. */
struct trace_end {
	uint64_t time;
	uint64_t ending; /* of the program that was started */
	uint64_t status; /* its exit status or signal */
	uint64_t user_time, system_time;
	uint64_t peak_memory; /* bytes */
	uint64_t paused; /* the time that threads spent waiting for the recorder */
	uint64_t lost[LOSSES]; /* calls */
	uint64_t lost_switches, lost_samples;
	/* The recorder's time on the CPU, the part that only one worker could do, and its workers.
	 */
	uint64_t recorder_time, serial_time, workers;
};

/* A word for machines, and a phrase for people. */
const char *loss_key(enum loss loss);
const char *loss_cause(enum loss loss);
uint64_t total_lost(const struct trace_end *end);

/* Adds a run to a total. The time, the ending and the status become the run's. */
void end_add(struct trace_end *total, const struct trace_end *end);

/* These work on any type of record, from the one list of each type's fields in records.c. */
size_t record_size(enum block_type type);

/* Whether it has only numbers, and so holds no memory but its own size. */
bool record_is_flat(enum block_type type);
void record_put(byte_buffer *buffer, enum block_type type, const void *record);
/* Fields that the bytes lack become 0 or empty, never NULL. */
void record_take(struct cursor *bytes, enum block_type type, void *record);
void record_deinit(enum block_type type, void *record);
/* Roughly how much memory a record from record_take uses, with what it points to. */
size_t record_memory(enum block_type type, const void *record);
