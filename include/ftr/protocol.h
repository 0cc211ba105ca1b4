/*
 * All that the runtime and the recorder share: one System V segment, and the environment variable
 * that names it. Both sides come from one build, so this is not a stable interface.
 *
 * The traced program can overwrite any of the segment. So the recorder checks every index and
 * string that it reads, and the runtime never follows an index out of bounds.
 *
 * The recorder maps the segment too, so SIGKILL loses no event. The segment is marked for removal
 * from the start, and needs no descriptor, no space in /dev/shm and no clean-up. It is one sparse
 * mapping and not a growing set, because a program that has changed user or entered a sandbox could
 * not attach another.
 *
 * Exit hooks have sites too, so that each event is a small number that means the same in every
 * process. The runtime describes a new site as modules and offsets, and never waits for the
 * recorder to name it.
 */
#pragma once

#include <ftr/synthetic.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FTR_PROTOCOL_VERSION 1

/* "SEGMENT:NONCE:PRELOAD". The numbers are decimal; PRELOAD is what was added to LD_PRELOAD. */
#define FTR_SESSION_VARIABLE "FTR_SESSION"

/*
 * AddressSanitizer refuses to start after a preloaded library, unless ASAN_OPTIONS ends with this
 * option. If the user has set the variable, a colon comes before the option. The trailing colon
 * tells ftr's option from one that the user has written.
 */
#define FTR_ASAN_VARIABLE "ASAN_OPTIONS"
#define FTR_ASAN_OPTION "verify_asan_link_order=false:"

/* ---- Addresses ---- */

/*
 * A module's index in the high bits, and an ELF virtual address in the low bits. A module is an ELF
 * file, and module 0 stands for code outside any file.
 */
typedef uint64_t ftr_address;

#define FTR_MODULE_SHIFT 48

static inline ftr_address ftr_address_make(uint32_t module, uint64_t offset)
{
	return (uint64_t)module << FTR_MODULE_SHIFT | (offset & ((1ULL << FTR_MODULE_SHIFT) - 1));
}

static inline uint32_t ftr_address_module(ftr_address address)
{
	return (uint32_t)(address >> FTR_MODULE_SHIFT);
}

static inline uint64_t ftr_address_offset(ftr_address address)
{
	return address & ((1ULL << FTR_MODULE_SHIFT) - 1);
}

#define FTR_MAX_MODULES 16384
#define FTR_MAX_BUILD_ID 32

/* How far the recorder has got with a module that some process has posted. */
enum ftr_module_state {
	FTR_MODULE_OPENED = 1, /* the file may now be deleted, and its traits are known */
	FTR_MODULE_SYMBOLIZED, /* its symbols have been read, so it may be overwritten too */
};

/* Where some process has the module mapped, so that the recorder can find the very file. */
struct ftr_mapping {
	uint64_t address;
	/* The inode number of the process's namespace; 0 for the recorder's. */
	uint64_t pid_namespace;
	int32_t pid;
};

/* What the runtime must know of a file's code before it traces any call from or to it. */
struct ftr_traits {
	/* A virtual machine looks up the return addresses in this range, so they get no stubs. */
	uint64_t managed_start, managed_size;
	/* The file has a sanitizer, whose unwinder would show any stub in the process. */
	uint8_t is_sanitized;
	/* The file needs libunwind, which crashes on a stub if it throws the exceptions. */
	uint8_t needs_libunwind;
	uint8_t has_actions; /* the file's plan is needed, whatever the user has asked for */
};

/* One version of one ELF file, whichever processes load it. Written by the runtime. */
struct ftr_module {
	/*
	 * An odd hash of the next five fields, stored last (release). It is FTR_FORESEEN for a file
	 * that the recorder has found in a running process, until the runtime finds it there too.
	 */
	uint64_t identity;
	uint32_t path; /* offset in ftr_tables.paths */
	uint16_t path_length;
	uint8_t build_id_length;
	uint8_t is_executable;
	uint8_t build_id[FTR_MAX_BUILD_ID];
	struct ftr_mapping mapping; /* renewed by each process that waits for the recorder */
	uint8_t has_traced_code; /* the recorder is to read the file's symbols */
	/* The recorder writes the remaining fields. */
	uint8_t state; /* stored (release) after the traits */
	uint32_t plan; /* an index in ftr_tables.plans, or FTR_NO_PLAN; stored with release */
	struct ftr_traits traits;
};

#define FTR_FORESEEN 2
#define FTR_NO_PLAN UINT32_MAX

/* Which files the runtime asks for plans to apply; see plan.h. */
enum ftr_planning {
	FTR_PLAN_EXECUTABLE,
	FTR_PLAN_EVERYTHING,
};

/* ---- Sites ---- */

#define FTR_MAX_SITES (1 << 20)
#define FTR_SITE_BUCKET_BITS 16
#define FTR_ACTIONS_ANSWERED 0x80

enum ftr_site_kind {
	FTR_SITE_ENTER = 1, /* __cyg_profile_func_enter */
	FTR_SITE_LEAVE, /* __cyg_profile_func_exit */
	FTR_SITE_MCOUNT,
	FTR_SITE_FENTRY,
	FTR_SITE_PATCH, /* hook: just inside the function */
	FTR_SITE_LIBRARY, /* hook: the GOT slot; function: the definition, if one was found */
	/*
	 * For a synthetic frame, hook is a hash of the texts, function is their offset in
	 * ftr_tables.names, caller is the line, and flags has its traits. With FTR_SYNTHETIC_CALL,
	 * hook is instead the callee's site above the caller's.
	 */
	FTR_SITE_SYNTHETIC,
	/* The others are only in cost samples. The first two have sites of FTR_SITE_SYNTHETIC. */
	FTR_SITE_REGION,
	FTR_SITE_BUILTIN,
	FTR_SITE_UNTIMED, /* the __cyg hooks at FTR_STEP_UNTIMED */
	FTR_SITE_COUNTED, /* one hook at FTR_STEP_COUNTED */
	FTR_SITE_COUNTED_PATCH, /* a trampoline that counts by itself */
	FTR_SITE_KINDS
};

enum ftr_site_flag {
	FTR_SITE_TAIL = 1 << 0, /* the hook, or the hooked function, was reached by a jump */
	FTR_SITE_SIGNAL = 1 << 1, /* the function returns to the signal restorer */
	FTR_SITE_UNCALLED = 1 << 2, /* no call precedes the return address: a fiber's first frame */
	FTR_SITE_NO_RETURN = 1 << 3, /* the return could not be hooked */
};

/*
 * A site is one hook, reached from one caller. The runtime writes it once, before any event names
 * it.
 */
struct ftr_site {
	ftr_address hook; /* where the hook returns to */
	ftr_address function; /* as passed to a __cyg hook */
	ftr_address caller; /* where the function returns to; 0 for FTR_SITE_LEAVE */
	uint16_t kind; /* stored (release) after the others but next */
	uint16_t flags;
	uint32_t next; /* the next site in the hash bucket */
};

/* ---- Steps ---- */

/* Every site begins timed. The recorder sees the durations, so it decides which go down a step. */
enum ftr_step_kind {
	FTR_STEP_TIMED,
	FTR_STEP_UNTIMED, /* the fast path leaves an event's time 0 */
	FTR_STEP_COUNTED, /* a call makes no event and gets no stub; see struct ftr_count */
	FTR_STEP_OFF, /* counted, until the runtime has taken the hook out of the code */
};

/* Which steps a recording takes. */
enum ftr_stepping {
	FTR_STEPS_NONE,
	FTR_STEPS_UNTIME, /* a key is one inlined place's entry hook, or one of its exit hooks */
	FTR_STEPS_COUNT, /* a key is a function's hooks, or a GOT slot */
};

/* Moves all sites that have the key, now or later. Each process applies it at some slow path. */
struct ftr_step {
	uint64_t key;
	uint32_t kind;
	uint32_t count; /* the index in each thread's block, from 1; or 0 */
};

/* Returns 0 if the site takes no steps. */
static inline uint64_t ftr_step_key(enum ftr_stepping stepping, const struct ftr_site *site)
{
	const int is_cyg = site->kind == FTR_SITE_ENTER || site->kind == FTR_SITE_LEAVE;

	if (stepping == FTR_STEPS_COUNT)
		return is_cyg ? site->function : site->hook;
	return stepping == FTR_STEPS_UNTIME && is_cyg ?
		       site->hook + site->function * 0x9e3779b97f4a7c15 :
		       0;
}

#define FTR_MAX_COUNTS 8192
#define FTR_COUNT_BLOCKS 512
#define FTR_COUNT_BATCH 4096

/*
 * One thread's counted calls of one function. They lie in the segment, so SIGKILL loses none. Only
 * that thread writes them, until it is gone and the recorder clears them.
 */
struct ftr_count {
	/*
	 * The low half is how many more calls a fast path may count, each by subtracting 1 from the
	 * word. The slow path then grants a batch, and adds 1 to the high half. So a thread that
	 * only counts still comes to a slow path now and then.
	 */
	uint64_t word;
	/* With __cyg hooks, the counted calls that are open. Any other exit is a timed call's. */
	uint64_t open;
};

static inline uint64_t ftr_counted_calls(uint64_t word)
{
	const int64_t left = (int32_t)word;
	const int64_t calls = (int64_t)((word - (uint64_t)left) >> 32) * FTR_COUNT_BATCH - left;

	return calls > 0 ? (uint64_t)calls : 0;
}

/* Whether a patch's trampoline counts its calls without calling the hook; see plan.h. */
#if defined(__x86_64__)
#define FTR_TRAMPOLINES_COUNT 1
#else
#define FTR_TRAMPOLINES_COUNT 0
#endif

/* ---- Events ---- */

/*
 * A position is bits 3 to 34 of a stack address. For the __cyg hooks that address is the function's
 * own stack pointer. For the other hooks it is the word below the caller's stack pointer, which on
 * x86-64 is the return slot.
 */
#define FTR_POSITION_SHIFT 3

static inline uint32_t ftr_position(uintptr_t stack)
{
	return (uint32_t)(stack >> FTR_POSITION_SHIFT);
}

/* An event's tag is twice a site's index, plus one for an exit; or else it is one of these. */
/* This tag and the next mark the calls of a probe, which measures the hooks' cost. */
#define FTR_TAG_PROBE 0x40000000U
#define FTR_TAG_FORK 0x80000000U /* the position is a token that the child's stream will name */
#define FTR_TAG_THREAD_END 0x80000001U
/* The position is the number of ticks that the runtime has just spent. */
#define FTR_TAG_OVERHEAD 0x80000003U
#define FTR_TAG_FILLER 0x80000002U
#define FTR_TAG_SYNTHETIC 0x80000010U /* the position is a site and an ftr_synthetic_manner */
/* These four are only for FTR_STEPS_COUNT. */
#define FTR_TAG_CPU_TIME 0x80000020U /* the position is the thread's, in microseconds; or 0 */
#define FTR_TAG_COUNT_BLOCK 0x80000021U /* the position is the block that the thread has taken */
#define FTR_TAG_COUNT_BATCH 0x80000022U /* the position is the tag of an entry that is counted */
#define FTR_TAG_UNHOOKED 0x80000023U /* likewise */
#define FTR_TAG_REGION 0x20000000U /* plus twice a site's index, plus one for its end */
/*
 * The text's length is added to this tag. Filler slots follow, which hold the text in all but their
 * tags. The mark's tag is stored after the fillers.
 */
#define FTR_TAG_MARK 0xa0000000U
#define FTR_MAX_MARK_LENGTH 511
/*
 * A count is added to this tag: that many slots hold captured bytes in all but their tags, and
 * their event follows in the same chunk. The slots after the first are fillers. This tag is stored
 * after everything else.
 */
#define FTR_TAG_VALUES 0xc0000000U
#define FTR_PAYLOAD_PER_SLOT 12

static inline size_t ftr_payload_slots(size_t size)
{
	return (size + FTR_PAYLOAD_PER_SLOT - 1) / FTR_PAYLOAD_PER_SLOT;
}

/* Where a captured byte lies, from the start of the first slot. */
static inline size_t ftr_payload_place(size_t offset)
{
	return offset + (offset + sizeof(uint32_t)) / FTR_PAYLOAD_PER_SLOT * sizeof(uint32_t);
}

/* One slot of a chunk. Free slots are zero. The owning thread stores the tag last (release). */
struct ftr_event {
	uint64_t time;
	uint32_t tag;
	uint32_t position;
};

enum ftr_clock {
	FTR_CLOCK_COUNTER = 1, /* the CPU's counter, in its own ticks */
	FTR_CLOCK_MONOTONIC, /* nanoseconds */
};

/* ---- Chunks ---- */

/*
 * A chunk is a buffer that one thread fills with events, and a stream is one thread's chain of
 * chunks. Chunks are numbered through both pools, the small ones first.
 */
#define FTR_SMALL_CHUNKS 32768
#define FTR_SMALL_EVENTS 128
#define FTR_LARGE_CHUNKS 1024
#define FTR_LARGE_EVENTS 8192
#define FTR_CHUNKS (FTR_SMALL_CHUNKS + FTR_LARGE_CHUNKS)
#define FTR_NO_CHUNK UINT32_MAX

enum ftr_pool_size {
	FTR_POOL_SMALL,
	FTR_POOL_LARGE,
	FTR_POOLS
};

struct ftr_pool {
	uint32_t wanted; /* set by a waiting thread, cleared by the recorder */
	/* Set by the recorder if live threads hold all chunks, so waiting is useless. */
	uint32_t exhausted;
	/* A futex that the recorder increments when it frees chunks or sets exhausted. */
	uint32_t answers;
};

enum ftr_chunk_kind {
	FTR_CHUNK_FIRST = 1, /* begins a thread's stream */
	FTR_CHUNK_NOTICE, /* holds a struct ftr_notice */
};

#define FTR_THREAD_NAME_SIZE 16

/* A chunk's header. The thread that took the chunk writes it, and the recorder zeroes it. */
struct ftr_chunk {
	uint32_t kind; /* stored (release) after the rest; stays 0 in a stream's later chunks */
	/* One more than the next chunk's number; storing it (release) closes this chunk. */
	uint32_t next;
	uint64_t taken_at;
	uint64_t waited; /* ticks before taken_at, spent waiting for the recorder */
	/* The remaining fields are set only for FTR_CHUNK_FIRST. */
	uint32_t stream;
	uint32_t process;
	int32_t pid;
	int32_t tid;
	uint32_t fork_stream; /* the stream whose open calls this one inherits, or 0 */
	uint32_t fork_token;
	/* Not 0 if pid and tid are of another namespace than the recorder's: its inode, or 1. */
	uint32_t foreign_pids;
	char name[FTR_THREAD_NAME_SIZE];
};

enum ftr_notice_kind {
	FTR_NOTICE_STARTED = 1, /* id: parent's pid; value: executable's module; text: arguments */
	FTR_NOTICE_FORKED, /* id: parent's pid; value: the process that it is a copy of */
	FTR_NOTICE_EXITING,
	FTR_NOTICE_EXEC, /* text: the program */
	FTR_NOTICE_EXEC_FAILED,
	/* id: the child's pid, or 0 if it cannot be traced; text: its program */
	FTR_NOTICE_SPAWNED,
	FTR_NOTICE_THREAD_NAME, /* id: tid; text: the name */
	FTR_NOTICE_ISOLATED, /* text: a library that is loaded so as not to see the hooks */
	FTR_NOTICE_UNAPPLIED, /* value: a module whose plan failed; id: enum ftr_plan_failure */
	FTR_NOTICE_TRAMPOLINE_AREA, /* text: a struct ftr_span of trampolines; only if is_sampled */
	FTR_NOTICE_WARNING, /* text: for the user */
	FTR_NOTICE_SNAPSHOT,
	/* Tracing ends in this process. id: the forbidden system call, or -1 */
	FTR_NOTICE_SANDBOXED,
	FTR_NOTICE_SANDBOX_FAILED, /* the filter was not installed, so tracing goes on */
	FTR_NOTICE_KILLED, /* id: a child that was waited for; value: the signal that ended it */
	FTR_NOTICE_ACTIONS, /* value: a site whose entry in synthetic_actions is awaited */
};

struct ftr_span {
	uint64_t start, size;
};

enum ftr_plan_failure {
	FTR_FAILED_NO_ROOM = 1,
	FTR_FAILED_PROTECTED,
	FTR_FAILED_CHANGED,
	FTR_FAILED_RUNNING,
	FTR_FAILED_SHADOW_STACK,
	FTR_FAILED_UNANSWERED,
	FTR_PLAN_FAILURES
};

/* A message from the runtime about a process, which here means one program image in one pid. */
struct ftr_notice {
	uint64_t time;
	uint32_t kind;
	uint32_t process; /* 0 from a forked child that has made no traced call */
	int32_t pid;
	int32_t id;
	uint32_t value;
	uint32_t foreign_pids;
	uint32_t text_length;
	char text[FTR_SMALL_EVENTS * sizeof(struct ftr_event) - 36];
};

union ftr_small_chunk {
	struct ftr_event events[FTR_SMALL_EVENTS];
	struct ftr_notice notice;
};

/* ---- The segment ---- */

#define FTR_COST_SAMPLES 4096
#define FTR_CALLS_PER_SAMPLE 16

/*
 * The ticks that FTR_CALLS_PER_SAMPLE calls of an empty function took: in all, and between each
 * call's entry and exit hooks.
 */
struct ftr_cost_sample {
	uint64_t time;
	uint32_t kind; /* enum ftr_site_kind */
	uint32_t whole, inside;
	uint32_t number; /* stored last (release) */
};

/*
 * A trigger has fired, which turns tracing on or off, or ends it. The recorder drains threads out
 * of step, so it must learn of this apart from the streams.
 */
struct ftr_trigger {
	uint64_t time;
	uint32_t stream_and_flag; /* the stream's id << FTR_ACTION_BITS | an enum ftr_action_flag */
	uint32_t number; /* stored last (release) */
};

#define FTR_RAISED_LIMITS 64

/*
 * A limit on address space that was raised for the runtime, and the limit that the program asked
 * for.
 */
struct ftr_raised_limit {
	uint64_t real; /* stored last (release) */
	uint64_t asked;
};

enum ftr_loss {
	FTR_LOSS_NO_CHUNK,
	FTR_LOSS_NO_SITE,
	FTR_LOSSES
};

#define FTR_CACHE_LINE 64

/* The smallest page that a kernel may use, and the largest. */
#define FTR_PAGE 4096
#if defined(__aarch64__)
#define FTR_LARGEST_PAGE 65536
#else
#define FTR_LARGEST_PAGE 4096
#endif

/* The head of the segment. Most of it is never touched, and only touched pages use memory. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps the writers apart */
struct ftr_shared {
	/* The recorder sets these before the program starts. */
	uint64_t nonce;
	uint32_t version;
	uint32_t clock;
	uint64_t pid_namespace; /* inode number */
	uint32_t uid;
	uint32_t planning;
	uint32_t has_actions; /* each file with traced code needs its plan */
	uint8_t is_sampled;
	uint8_t keeps_returns; /* no return address is to be changed */
	uint8_t is_attached; /* the program was running already, so it waits for no stalled recorder
			      */
	uint8_t rebinds_hooks; /* a runtime that is loaded late takes over the hooks from libc */

	/* The recorder sets these control words at any time. */
	uint32_t stopped;
	uint32_t finished; /* set by a trigger: hooks record no more, but notices go on */
	uint32_t toggles; /* threads change it too; see toggles.h */
	/* Hooks may return at once while tracing is off, since no trigger needs them. */
	uint32_t hooks_may_skip;
	/* The recorder holds this robust mutex, so the kernel marks it if the recorder dies. */
	pthread_mutex_t lifeline;
	int32_t recorder_pid;
	/* There are no robust mutexes, so threads watch recorder_pid instead. */
	uint32_t lacks_lifeline;
	uint32_t stepping; /* set before the program starts */
	uint32_t last_step; /* how many there are; stored (release) after each new one */
	/* The recorder's CPU time when a thread found that it was not running. */
	uint64_t stalled_at;
	struct ftr_synthetic_options synthetic; /* set before the program starts */

	/* Futexes. */
	_Alignas(FTR_CACHE_LINE) uint32_t doorbell; /* incremented to wake the recorder */
	/* The recorder is not polling, so ring the doorbell for every chunk. */
	uint32_t needs_wakeup;
	/* The recorder increments this when it sets a module's state or plan. */
	uint32_t module_answers;
	struct ftr_pool pools[FTR_POOLS];

	/* The runtime increments these counters. Ids start at 1. */
	_Alignas(FTR_CACHE_LINE) uint32_t last_process;
	uint32_t last_stream;
	uint32_t last_fork;
	uint32_t last_module;
	uint32_t last_site;
	uint32_t region_names;
	uint32_t last_cost_sample;
	uint32_t last_trigger;
	uint32_t last_raised_limit;
	uint32_t triggered_off; /* a trigger has turned tracing off; only changes are announced */
	uint32_t path_bytes;
	uint64_t name_bytes;
	uint64_t lost_calls[FTR_LOSSES];
	/* Incremented (release) after each close, so that a broken chain shows. */
	uint64_t closed_chunks;

	/*
	 * A bit for each free chunk. The recorder sets it (release) and a thread clears it
	 * (acquire).
	 */
	_Alignas(FTR_CACHE_LINE) uint64_t free_chunks[FTR_CHUNKS / 64];
	uint64_t free_counts[FTR_COUNT_BLOCKS / 64]; /* likewise, for each block of counts */
	/*
	 * A thread sets a bit (release) for a first chunk, a closed chunk or a notice. The recorder
	 * clears it.
	 */
	uint64_t posted_chunks[FTR_CHUNKS / 64];
	/* A thread sets a bit for a module whose state, or whose plan, it waits for. */
	uint64_t posted_modules[FTR_MAX_MODULES / 64];
	uint64_t posted_plans[FTR_MAX_MODULES / 64];

	struct ftr_chunk chunks[FTR_CHUNKS];
	struct ftr_module modules[FTR_MAX_MODULES];
	struct ftr_cost_sample cost_samples[FTR_COST_SAMPLES]; /* a ring, by number */
	struct ftr_raised_limit raised_limits[FTR_RAISED_LIMITS]; /* a ring, by number */
	/*
	 * For a synthetic site, FTR_ACTIONS_ANSWERED and its enum ftr_synthetic_action bits. The
	 * recorder sets an entry when FTR_NOTICE_ACTIONS asks for it.
	 */
	uint8_t synthetic_actions[FTR_MAX_SITES];
	_Alignas(FTR_PAGE) uint32_t site_buckets[1 << FTR_SITE_BUCKET_BITS];
};

static inline bool ftr_recorder_has_died(const struct ftr_shared *segment)
{
	return __atomic_load_n(&segment->lifeline.__data.__lock, __ATOMIC_RELAXED) &
	       FUTEX_OWNER_DIED;
}

static inline bool ftr_session_is_over(const struct ftr_shared *segment)
{
	return __atomic_load_n(&segment->stopped, __ATOMIC_RELAXED) ||
	       ftr_recorder_has_died(segment);
}

/* The rest of the segment, at its largest. Each length is a power of two. */
struct ftr_tables {
	char paths[4 << 20];
	char names[32 << 20]; /* each synthetic function's name, file and module, terminated */
	uint64_t plans[8 << 20]; /* written by the recorder; no plan begins at index 0 */
	struct ftr_trigger triggers[1 << 19]; /* a ring, by number */
	uint64_t toggle_times[1 << 19]; /* a ring, by the count of earlier toggles */
	struct ftr_step steps[1 << 18]; /* the recorder appends them */
	struct ftr_count counts[FTR_COUNT_BLOCKS][FTR_MAX_COUNTS];
	struct ftr_site sites[FTR_MAX_SITES];
	union ftr_small_chunk small[FTR_SMALL_CHUNKS];
	struct ftr_event large[FTR_LARGE_CHUNKS][FTR_LARGE_EVENTS];
};

/*
 * How many times each table has been halved, to fit under a limit on address space. The runtime and
 * the recorder each have their own copy, which the program cannot reach through the segment.
 */
extern unsigned ftr_halvings __attribute__((visibility("hidden")));
#define FTR_MAX_HALVINGS 4

/* The last page is spare, since the recorder reads one event ahead. */
static inline size_t ftr_segment_size(unsigned halvings)
{
	return sizeof(struct ftr_shared) + (sizeof(struct ftr_tables) >> halvings) + FTR_PAGE;
}

#define FTR_WHOLE(table) (((struct ftr_tables *)0)->table)
#define FTR_LENGTH(table) \
	((uint32_t)(sizeof(FTR_WHOLE(table)) / sizeof(FTR_WHOLE(table)[0])) >> ftr_halvings)
#define FTR_TABLE(segment, table)                                 \
	((typeof(&FTR_WHOLE(table)[0]))((char *)((segment) + 1) + \
					(offsetof(struct ftr_tables, table) >> ftr_halvings)))
/* The index wraps round, so no value leads out of the table. */
#define FTR_ENTRY(segment, table, index) \
	FTR_TABLE(segment, table)[(index) & (FTR_LENGTH(table) - 1)]

_Static_assert(sizeof(struct ftr_notice) == FTR_SMALL_EVENTS * sizeof(struct ftr_event),
	       "a notice fills a small chunk");

static inline enum ftr_pool_size ftr_chunk_pool(uint32_t chunk)
{
	return chunk < FTR_SMALL_CHUNKS ? FTR_POOL_SMALL : FTR_POOL_LARGE;
}

static inline uint32_t ftr_pool_first(enum ftr_pool_size pool)
{
	return pool == FTR_POOL_SMALL ? 0 : FTR_SMALL_CHUNKS;
}

static inline uint32_t ftr_pool_chunks(enum ftr_pool_size pool)
{
	return pool == FTR_POOL_SMALL ? FTR_LENGTH(small) : FTR_LENGTH(large);
}

static inline uint32_t ftr_chunk_capacity(uint32_t chunk)
{
	return chunk < FTR_SMALL_CHUNKS ? FTR_SMALL_EVENTS : FTR_LARGE_EVENTS;
}

static inline struct ftr_event *ftr_chunk_events(struct ftr_shared *shared, uint32_t chunk)
{
	return chunk < FTR_SMALL_CHUNKS ? FTR_ENTRY(shared, small, chunk).events :
					  FTR_ENTRY(shared, large, chunk - FTR_SMALL_CHUNKS);
}
